//! The separable transform of Felzenszwalb and Huttenlocher: distances along each column, then the
//! lower envelope of one parabola a column along each row.

use ndarray::{ArrayView2, ArrayViewMut2, Axis, Zip};
use rayon::prelude::*;

use super::CELLS_PER_TASK;
use crate::error::positive;
use crate::{CellSize, Grid, Raster, Result, memory};

/// The distance in metres from each cell's centre to the centre of the nearest `true` cell: 0 on
/// such a cell, and infinite if there is none. Linear in time, and needs no array but its result.
///
/// Only the mask's own cells count. For a window of a larger mask use [`to_mask_within`].
///
/// # Errors
/// The grid is not in metres, or [`Error::Memory`](crate::Error::Memory).
pub fn to_mask(sources: &Raster<bool>) -> Result<Raster<f32>> {
    let grid = sources.grid();
    grid.crs().require_metres()?;
    let mut distances = Raster::from_vec(grid.clone(), memory::zeroed(grid.cell_count())?);
    let (rows, cols) = grid.shape();

    let strip = cols
        .div_ceil(rayon::current_num_threads())
        .max(CELLS_PER_TASK / rows)
        .max(64);
    let (input, mut output) = (sources.view(), distances.view_mut());
    let strips = input
        .axis_chunks_iter(Axis(1), strip)
        .zip(output.axis_chunks_iter_mut(Axis(1), strip));
    strips
        .collect::<Vec<_>>()
        .into_par_iter()
        .for_each(|(input, output)| along_columns(input, output));

    let band = (CELLS_PER_TASK / cols).max(1) * cols;
    distances
        .as_mut_slice()
        .par_chunks_mut(band)
        .for_each(|band| {
            let mut envelope = Vec::new();
            band.chunks_mut(cols)
                .for_each(|row| along_row(row, grid.cell_size(), &mut envelope));
        });
    Ok(distances)
}

/// As [`to_mask`] for a window of a larger mask, counting sources outside the window, with
/// distances capped at `max_metres`.
///
/// `sources` is called once, with `grid` widened by the cap, and gives the mask on that grid.
///
/// # Errors
/// Those of `sources` and of [`to_mask`]; a cap that is not above 0; a mask on another grid.
pub fn to_mask_within(
    grid: &Grid,
    max_metres: f64,
    sources: impl FnOnce(&Grid) -> Result<Raster<bool>>,
) -> Result<Raster<f32>> {
    grid.crs().require_metres()?;
    let size = grid.cell_size();
    let margin = positive("the greatest distance", max_metres)? / size.height.min(size.width);
    let widened = grid.sub_grid(grid.whole().padded(margin.ceil() as usize))?;
    let mask = sources(&widened)?;
    widened.require_same(mask.grid())?;
    let distances = to_mask(&mask)?.crop(widened.window_of(grid)?, f32::INFINITY)?;
    Ok(distances.map(|distance| distance.min(max_metres as f32)))
}

/// Writes the number of rows to the nearest source in the same column, which `f32` holds exactly.
fn along_columns(sources: ArrayView2<bool>, mut steps: ArrayViewMut2<f32>) {
    let mut run = ndarray::Array1::from_elem(sources.ncols(), f32::INFINITY);
    for (sources, steps) in sources.rows().into_iter().zip(steps.rows_mut()) {
        Zip::from(&mut run)
            .and(sources)
            .and(steps)
            .for_each(|run, &source, step| {
                *run = if source { 0.0 } else { *run + 1.0 };
                *step = *run;
            });
    }
    for steps in steps.axis_iter_mut(Axis(0)).rev() {
        Zip::from(&mut run).and(steps).for_each(|run, step| {
            *run = if *step < *run + 1.0 {
                *step
            } else {
                *run + 1.0
            };
            *step = *run;
        });
    }
}

/// The squared distance to one column's nearest source, in cell widths: `(x - col)^2 + rise`.
#[derive(Clone, Copy)]
struct Parabola {
    col: f64,
    rise: f64,
    /// Its value at x = 0.
    intercept: f64,
}

/// Replaces one row of [`along_columns`] by distances in metres.
fn along_row(row: &mut [f32], size: CellSize, envelope: &mut Vec<Parabola>) {
    // A source hides all that lies beyond it, so each gap between sources is solved alone.
    let mut start = 0;
    while let Some(skipped) = row[start..].iter().position(|&steps| steps != 0.0) {
        let first = start + skipped;
        start = row[first..]
            .iter()
            .position(|&steps| steps == 0.0)
            .map_or(row.len(), |n| first + n);
        let with_ends = first.saturating_sub(1)..row.len().min(start + 1);
        along_gap(&mut row[with_ends], size, envelope);
    }
}

fn along_gap(cells: &mut [f32], size: CellSize, envelope: &mut Vec<Parabola>) {
    let aspect = size.height / size.width;
    envelope.clear();
    for (col, &steps) in (0..)
        .zip(cells.iter())
        .filter(|(_, steps)| steps.is_finite())
    {
        let (col, rise) = (f64::from(col), (f64::from(steps) * aspect).powi(2));
        let new = Parabola {
            col,
            rise,
            intercept: col * col + rise,
        };
        // The last parabola is hidden if the new one undercuts it before it undercuts its forerunner.
        while let [.., a, b] = envelope[..]
            && (new.intercept - b.intercept) * (b.col - a.col)
                <= (b.intercept - a.intercept) * (col - b.col)
        {
            envelope.pop();
        }
        envelope.push(new);
    }
    let (width_squared, mut start) = (size.width * size.width, 0);
    for (i, parabola) in envelope.iter().enumerate() {
        let end = envelope.get(i + 1).map_or(cells.len(), |next| {
            let crossing =
                (next.intercept - parabola.intercept) / (2.0 * (next.col - parabola.col));
            ((crossing + 1.0) as u32 as usize).clamp(start, cells.len())
        });
        for (col, cell) in (start as i32..).zip(&mut cells[start..end]) {
            *cell =
                (((f64::from(col) - parabola.col).powi(2) + parabola.rise) * width_squared) as f32;
        }
        start = end;
    }
    cells.iter_mut().for_each(|cell| *cell = cell.sqrt());
}
