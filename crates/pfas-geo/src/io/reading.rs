//! One read of a band onto a grid, a block of cells at a time.

use rayon::prelude::*;

use super::band::Decoder;
use super::patch::Patch;
use super::placer::{BLOCK, Placer};
use super::resample::Resample;
use crate::{Error, Result, Window};

/// The most pixels fetched at once, unless one cell covers more.
const MAX_PIXELS: usize = 1 << 21;
/// A read of up to this many cells stays on the calling thread.
const SMALL_READ: usize = 1 << 17;
/// How far, in pixels, a D8 file's cells may be from a grid's. The NAD83 and WGS 84 versions of one
/// 30 m grid are within it.
const D8_TOLERANCE: f64 = 0.1;

/// One read in progress.
pub(super) struct Reading<'a, F> {
    pub placer: Placer<'a>,
    pub decoder: Decoder<F>,
    pub aligned_only: bool,
}

impl<T: Resample, F: Fn(f64) -> Option<T> + Copy + Sync> Reading<'_, F> {
    /// Fills the grid's cells, and says whether any of them met the file.
    pub fn fill(&self, mut out: &mut [T]) -> Result<bool> {
        let (window, is_small) = (self.placer.grid.frame_window(), out.len() <= SMALL_READ);
        let mut strips = Vec::new();
        for row in block_starts(window.row_range()) {
            let Some(strip) = (Window {
                row,
                rows: BLOCK,
                ..window
            })
            .intersection(window) else {
                continue;
            };
            let (cells, rest) = out.split_at_mut(strip.rows * strip.cols);
            strips.push((row, strip, cells));
            out = rest;
        }
        let fill = |(row, strip, out): (isize, Window, &mut [T])| {
            block_starts(strip.col_range()).try_fold(false, |met, col| {
                let patches = self.placer.patches(Window::new(row, col, BLOCK, BLOCK))?;
                Ok(self.fill_patches(&patches, out, strip)? | met)
            })
        };
        let results: Vec<Result<bool>> = if is_small {
            strips.into_iter().map(fill).collect()
        } else {
            strips.into_par_iter().map(fill).collect()
        };
        results
            .into_iter()
            .try_fold(false, |met, result| Ok(result? | met))
    }

    /// Fetches the pixels under some patches, in halves if they are many, and resamples them.
    fn fill_patches(&self, patches: &[Patch], out: &mut [T], strip: Window) -> Result<bool> {
        let band = self.placer.band;
        let Some(pixels) = patches
            .iter()
            .filter_map(|patch| patch.footprint(band.pixels))
            .reduce(hull)
        else {
            return Ok(false);
        };
        if self.aligned_only && !patches.iter().all(|patch| patch.is_aligned(D8_TOLERANCE)) {
            return Err(Error::NotAligned {
                grid: self.placer.grid.root().to_string(),
            });
        }
        if pixels.rows * pixels.cols > MAX_PIXELS {
            let halves = match patches {
                [patch] => &halves(patch)[..],
                several => several,
            };
            if halves.len() > 1 {
                let (first, second) = halves.split_at(halves.len() / 2);
                return Ok(self.fill_patches(first, out, strip)?
                    | self.fill_patches(second, out, strip)?);
            }
        }
        let tile = band.read(pixels, &self.decoder)?;
        patches
            .iter()
            .for_each(|patch| tile.resample(patch, out, strip));
        Ok(true)
    }
}

/// The first row or column of each block that a range meets.
fn block_starts(range: std::ops::Range<isize>) -> impl Iterator<Item = isize> {
    (range.start - range.start.rem_euclid(BLOCK as isize)..range.end).step_by(BLOCK)
}

/// The smallest window that holds two others.
fn hull(a: Window, b: Window) -> Window {
    let (row, col) = (a.row.min(b.row), a.col.min(b.col));
    let (south, east) = (
        a.row_range().end.max(b.row_range().end),
        a.col_range().end.max(b.col_range().end),
    );
    Window::new(row, col, south.abs_diff(row), east.abs_diff(col))
}

/// A patch cut across its longer side; nothing if it is one cell.
fn halves(patch: &Patch) -> Vec<Patch> {
    let Window {
        row,
        col,
        rows,
        cols,
    } = patch.cells;
    let (mut first, mut second) = (*patch, *patch);
    if rows > 1 && rows >= cols {
        first.cells.rows = rows / 2;
        second.cells = Window::new(row + (rows / 2) as isize, col, rows - rows / 2, cols);
    } else if cols > 1 {
        first.cells.cols = cols / 2;
        second.cells = Window::new(row, col + (cols / 2) as isize, rows, cols - cols / 2);
    } else {
        return Vec::new();
    }
    vec![first, second]
}
