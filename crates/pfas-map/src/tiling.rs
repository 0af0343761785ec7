//! Seamless prediction from overlapping patches.
//!
//! Patches start every half patch on a lattice fixed to the grid, so each cell lies in exactly four.
//! Their outputs are blended with weights that fall to nothing at a patch's edge. The map, single
//! points and held-out samples are all scored this way, and so agree.

use ndarray::{Array2, ArrayView3, s};
use pfas_geo::{Cell, Window};

use crate::Result;
use crate::terrain::paths;

/// Cells in one batch of patches.
const BATCH_CELLS: usize = 1 << 14;
/// The least side of a chunk: the window whose features are made at once.
const CHUNK_CELLS: usize = 256;

/// The lattice of patches of one even size.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub patch: usize,
}

impl Tiling {
    pub fn stride(self) -> usize {
        self.patch / 2
    }

    /// The window of the four patches that hold a cell, a patch and a half wide.
    pub fn neighbourhood(self, (row, col): Cell) -> Window {
        self.around([[row as isize, col as isize]].into_iter())
    }

    /// The window of all the patches that hold any of some cells, which may lie off the grid.
    pub fn around(self, cells: impl Iterator<Item = [isize; 2]> + Clone) -> Window {
        let [(row, rows), (col, cols)] = [0, 1].map(|axis| {
            let along = cells.clone().map(|cell| cell[axis]);
            let (least, most) = (along.clone().min().unwrap_or(0), along.max().unwrap_or(0));
            let first = least - least.rem_euclid(self.stride() as isize);
            (first, most.abs_diff(first) + 1)
        });
        self.surround(Window::new(row, col, rows, cols))
    }

    pub fn chunk_side(self) -> usize {
        CHUNK_CELLS
            .max(4 * self.patch)
            .next_multiple_of(self.stride())
    }

    /// The chunks of a window that starts at one, with those that lie together in turn.
    pub fn chunks(self, window: Window) -> Vec<Window> {
        let side = self.chunk_side();
        let squares = ndarray::indices((window.rows.div_ceil(side), window.cols.div_ceil(side)));
        let chunk = |(row, col): Cell| {
            let (down, across) = ((row * side) as isize, (col * side) as isize);
            Window::new(window.row + down, window.col + across, side, side).intersection(window)
        };
        let mut chunks = Vec::from_iter(squares.into_iter().filter_map(chunk));
        chunks.sort_by_key(|chunk| paths::order(chunk.row, chunk.col));
        chunks
    }

    /// The window of all the patches that hold a cell of a chunk.
    pub fn surround(self, chunk: Window) -> Window {
        let stride = self.stride();
        Window {
            rows: chunk.rows.next_multiple_of(stride),
            cols: chunk.cols.next_multiple_of(stride),
            ..chunk
        }
        .padded(stride)
    }

    /// The blended outputs (cell, output) at `cells` of a [surround](Self::surround)'s features.
    /// `run` sees only patches that hold one of the cells.
    pub fn blend(
        self,
        features: ArrayView3<'_, f32>,
        cells: &[Cell],
        outputs: usize,
        run: impl Fn(&[ArrayView3<'_, f32>], &[pfas_net::Cell]) -> Result<Array2<f32>>,
    ) -> Result<Array2<f32>> {
        let (patch, stride) = (self.patch, self.stride());
        let across = features.dim().1 / stride - 1;
        let mut members = vec![Vec::new(); (features.dim().0 / stride - 1) * across];
        for (index, &(row, col)) in cells.iter().enumerate() {
            for (up, left) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                members[(row / stride - up) * across + col / stride - left].push(index);
            }
        }
        let wanted: Vec<_> = members
            .iter()
            .enumerate()
            .filter(|(_, members)| !members.is_empty())
            .collect();
        let weight = |at: usize| (at.min(patch - 1 - at) as f32 + 0.5) / stride as f32;

        let mut blended = Array2::zeros((cells.len(), outputs));
        for batch in wanted.chunks((BATCH_CELLS / (patch * patch)).max(1)) {
            let (mut views, mut asked, mut owners) = (Vec::new(), Vec::new(), Vec::new());
            for &(tile, members) in batch {
                let (top, left) = (tile / across * stride, tile % across * stride);
                let place = |&i: &usize| pfas_net::Cell {
                    patch: views.len(),
                    row: cells[i].0 - top,
                    column: cells[i].1 - left,
                };
                asked.extend(members.iter().map(place));
                owners.extend_from_slice(members);
                views.push(features.slice(s![top..top + patch, left..left + patch, ..]));
            }
            for ((values, cell), &owner) in run(&views, &asked)?
                .rows()
                .into_iter()
                .zip(&asked)
                .zip(&owners)
            {
                blended
                    .row_mut(owner)
                    .scaled_add(weight(cell.row) * weight(cell.column), &values);
            }
        }
        Ok(blended)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array3;

    use super::*;

    #[test]
    fn an_identity_model_rebuilds_its_input() {
        let value = |row: isize, col: isize| ((row * 31 + col * 17).rem_euclid(101)) as f32;
        for (shape, patch) in [
            ((300, 517), 256),
            ((100, 100), 256),
            ((300, 517), 16),
            ((70, 300), 12),
        ] {
            let (tiling, mut seen) = (Tiling { patch }, 0);
            for chunk in tiling.chunks(Window::new(0, 0, shape.0, shape.1)) {
                let window = tiling.surround(chunk);
                let at = |row: usize, col: usize| {
                    value(window.row + row as isize, window.col + col as isize)
                };
                let features =
                    Array3::from_shape_fn((window.rows, window.cols, 1), |(row, col, _)| {
                        at(row, col)
                    });
                let inside = ndarray::indices((chunk.rows, chunk.cols)).into_iter();
                let cells: Vec<_> = inside
                    .map(|(row, col)| (row + patch / 2, col + patch / 2))
                    .collect();
                let identity = |views: &[ArrayView3<'_, f32>], cells: &[pfas_net::Cell]| {
                    Ok(Array2::from_shape_fn((cells.len(), 1), |(i, _)| {
                        views[cells[i].patch][(cells[i].row, cells[i].column, 0)]
                    }))
                };
                let blended = tiling.blend(features.view(), &cells, 1, identity).unwrap();
                assert!(
                    cells
                        .iter()
                        .zip(&blended)
                        .all(|(&(row, col), got)| (at(row, col) - got).abs() < 1e-4)
                );
                seen += cells.len();
            }
            assert_eq!(seen, shape.0 * shape.1);
        }
    }

    #[test]
    fn only_patches_with_a_wanted_cell_are_run() {
        let patches = std::cell::Cell::new(0);
        let count = |views: &[ArrayView3<'_, f32>], cells: &[pfas_net::Cell]| {
            patches.set(patches.get() + views.len());
            Ok(Array2::zeros((cells.len(), 1)))
        };
        Tiling { patch: 16 }
            .blend(
                Array3::zeros((272, 272, 1)).view(),
                &[(100, 100), (101, 99)],
                1,
                count,
            )
            .unwrap();
        assert_eq!(patches.get(), 4);
    }
}
