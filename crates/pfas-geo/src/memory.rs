//! Allocation of a value a cell that fails with an error, not an abort.

use crate::{Error, Grid, Result};

/// An empty vector with room for `cells` values.
pub(crate) fn reserved<T>(cells: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    if cells > Grid::MAX_CELLS_IN_MEMORY || values.try_reserve_exact(cells).is_err() {
        return Err(Error::Memory { cells });
    }
    Ok(values)
}

pub(crate) fn filled<T: Clone>(cells: usize, value: T) -> Result<Vec<T>> {
    let mut values = reserved(cells)?;
    values.resize(cells, value);
    Ok(values)
}

/// Unlike [`filled`], leaves the pages untouched, so the threads that write them also fault them in.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(cells: usize) -> Result<Vec<T>> {
    if cells > Grid::MAX_CELLS_IN_MEMORY {
        return Err(Error::Memory { cells });
    }
    bytemuck::allocation::try_zeroed_vec(cells).map_err(|()| Error::Memory { cells })
}
