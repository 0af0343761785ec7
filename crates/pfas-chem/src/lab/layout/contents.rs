//! What a column's cells say about it, where its header does not.

use std::collections::HashSet;

use crate::lab::marks::{Marks, phrase};
use crate::table::grid::Grid;
use crate::text::{key, mentions};

/// How many rows are looked at to learn what a column holds.
pub(super) const GLANCE: usize = 500;

/// The distinct cells near the top of a column.
pub(super) fn glance(grid: &Grid, header: usize, column: usize) -> HashSet<&str> {
    (header + 1..grid.height())
        .take(GLANCE)
        .map(|row| grid.cell(row, column))
        .filter(|cell| !cell.is_empty())
        .collect()
}

/// Whether a column holds nothing but qualifiers, some of which mark non-detects. To pass such a
/// column over would turn limits into detections.
pub(super) fn holds_flags(grid: &Grid, header: usize, column: usize) -> bool {
    // ND is a state too, and U an unknown sex or an unfiltered sample.
    let title = key(grid.cell(header, column));
    if mentions(&title, "state sex gender filter fraction") || title == "st" {
        return false;
    }
    let rows = (header + 1..grid.height()).step_by((grid.height() / (10 * GLANCE)) | 1);
    let (mut seen, mut censors) = (HashSet::new(), false);
    for cell in rows
        .map(|row| grid.cell(row, column))
        .filter(|cell| seen.insert(*cell))
    {
        let is_code = cell.len() <= 8
            && cell
                .bytes()
                .all(|byte| b"UJBEDHIKQ<>=+-*, ".contains(&byte));
        match phrase(cell) {
            Some(marks) => censors |= marks.has(Marks::NOT_DETECTED),
            None if is_code => censors |= cell.starts_with(['<', 'U']),
            None => return false,
        }
    }
    censors && (seen.len() > 1 || seen.contains("<"))
}
