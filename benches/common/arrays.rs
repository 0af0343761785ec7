//! Tables of numbers shared with the peers: the row and column counts, then the values by row.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ndarray::{Array2, ArrayView2};

/// Reads what the harness's `save` wrote from an array of the same element type.
pub fn load<T: Pod>(folder: &Path, name: &str) -> Array2<T> {
    let mut file = File::open(folder.join(name)).expect("an input that the harness prepared");
    let mut shape = [0_usize; 2];
    file.read_exact(cast_slice_mut(&mut shape))
        .expect("a shape");
    let mut values = vec![T::zeroed(); shape[0] * shape[1]];
    file.read_exact(cast_slice_mut(&mut values))
        .expect("the values");
    Array2::from_shape_vec(shape, values).expect("as many values as the shape")
}

/// Writes an array for the harness's `load`.
pub fn save<T: Pod>(folder: &Path, name: &str, array: ArrayView2<'_, T>) {
    let shape = [array.nrows(), array.ncols()];
    let values: Vec<T> = array.iter().copied().collect();
    let bytes = [cast_slice::<_, u8>(&shape), cast_slice(&values)].concat();
    fs::write(folder.join(name), bytes).expect("a writable folder");
}
