//! Exact Euclidean distances in metres, from each cell's centre to the nearest source.
//!
//! Cells need not be square. With no source the distance is infinite. Grids in degrees or feet
//! are refused. Results are exact to the rounding of `f32`.
//!
//! ```
//! use pfas_geo::{Crs, Grid, distance::PointSet};
//!
//! let grid = Grid::new(Crs::local(), (0.0, 30.0), 30.0, (1, 2))?;
//! // This outfall is west of the grid, and counts all the same.
//! let outfalls = PointSet::new(grid.crs(), [(-85.0, 15.0)])?;
//! assert_eq!(outfalls.distances(&grid)?.as_slice(), [100.0, 130.0]);
//! # Ok::<(), pfas_geo::Error>(())
//! ```

mod mask;
mod points;

pub use mask::{to_mask, to_mask_within};
pub use points::PointSet;

/// Work is split between threads in pieces of about this many cells, so a window stays on one.
const CELLS_PER_TASK: usize = 1 << 17;
