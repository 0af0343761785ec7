//! Steepest descent by distance on the ground.

use rayon::prelude::*;

use super::{Direction, Flow};
use crate::{Raster, Result};

/// Each cell's steepest way down, or [`Flow::Sink`] if no neighbour is lower. Missing neighbours
/// draw no flow.
pub(super) fn steepest(dem: &Raster<f32>) -> Result<Raster<Flow>> {
    let grid = dem.grid();
    let cols = grid.cols();
    let mut flows = Raster::filled(grid.clone(), Flow::Missing)?;
    let rows = flows
        .as_mut_slice()
        .par_chunks_mut(cols)
        .enumerate()
        .with_min_len(32);
    rows.for_each_init(
        || (vec![0.0f32; cols], vec![0u32; cols]),
        |(slopes, choices), (row, flows)| {
            let line = |row: usize| &dem.as_slice()[row * cols..][..cols];
            let (here, size) = (line(row), grid.cell_metres(row));
            slopes.fill(0.0);
            choices.fill(8);
            for direction in Direction::BY_PRECEDENCE {
                let (down, across) = direction.offset();
                let Some(next) = row
                    .checked_add_signed(down)
                    .filter(|&next| next < grid.rows())
                else {
                    continue;
                };
                let (from, to) = (usize::from(across < 0), usize::from(across > 0));
                // At most 1, so that no slope overflows.
                let weight = (size.height.min(size.width) / direction.length(size)) as f32;
                let pairs = here[from..].iter().zip(&line(next)[to..]);
                for ((z, other), (best, choice)) in
                    pairs.zip(slopes[from..].iter_mut().zip(&mut choices[from..]))
                {
                    let slope = (z - other) * weight;
                    let steeper = (slope > *best) & other.is_finite();
                    *best = if steeper { slope } else { *best };
                    *choice = if steeper {
                        direction.index() as u32
                    } else {
                        *choice
                    };
                }
            }
            for ((flow, z), &choice) in flows.iter_mut().zip(here).zip(choices.iter()) {
                if z.is_finite() {
                    *flow = Direction::ALL
                        .get(choice as usize)
                        .map_or(Flow::Sink, |&d| Flow::To(d));
                }
            }
        },
    );
    Ok(flows)
}
