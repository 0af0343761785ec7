//! Agreement between two predictions of the same cells.

use crate::error::{Result, check_length};

/// The share of cells that two overlapping patches call alike (Eq. 6 of the FOCUS paper).
///
/// Pass the calls for the valid cells of the overlap, in the same order. This measures stability
/// and not skill: a constant model scores 1.
///
/// # Errors
/// If the slices are empty or differ in length.
pub fn overlap_agreement<T: Eq>(first: &[T], second: &[T]) -> Result<f64> {
    check_length("calls in the second patch", second.len(), first.len())?;
    let alike = first.iter().zip(second).filter(|(a, b)| a == b).count();
    Ok(alike as f64 / first.len() as f64)
}
