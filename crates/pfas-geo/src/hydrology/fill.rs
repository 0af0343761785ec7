//! Priority-Flood (Barnes and others 2014). As in Zhou and others (2016), cells on slopes and in
//! depressions pass through plain queues, and only those that may be a spill point are sorted.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::Direction;
use crate::{Raster, Result, memory};

/// Raises each depression to the level at which it spills, and no higher: filled areas are exactly
/// flat. Cells on the edge or beside a missing cell are outlets, and are never raised.
/// Values that are not finite come back as NaN.
///
/// # Errors
/// [`Error::Memory`](crate::Error::Memory).
pub fn fill_depressions(dem: &Raster<f32>) -> Result<Raster<f32>> {
    let (rows, cols) = dem.grid().shape();
    // A border of missing cells gives every real cell eight neighbours.
    let width = cols + 2;
    let mut levels = memory::filled((rows + 2) * width, f32::NAN)?;
    for (padded, row) in levels
        .chunks_mut(width)
        .skip(1)
        .zip(dem.as_slice().chunks(cols))
    {
        for (level, &z) in padded[1..].iter_mut().zip(row) {
            *level = if z.is_finite() { z } else { f32::NAN };
        }
    }
    flood(&mut levels, width)?;
    for row in 0..rows {
        let start = (row + 1) * width + 1;
        levels.copy_within(start..start + cols, row * cols);
    }
    levels.truncate(rows * cols);
    Ok(Raster::from_vec(dem.grid().clone(), levels))
}

fn flood(levels: &mut [f32], width: usize) -> Result<()> {
    let strides = Direction::ALL.map(|direction| direction.stride(width));
    let around = |i: usize| strides.map(|stride| i.wrapping_add(stride));
    // Whether a cell's level is still unknown.
    let mut open = memory::reserved(levels.len())?;
    open.extend(levels.iter().map(|z| !z.is_nan()));

    // Cells of known level that may have a lower open neighbour.
    let mut rim = BinaryHeap::new();
    for missing in (0..levels.len()).filter(|&i| levels[i].is_nan()) {
        for i in around(missing) {
            if open.get(i) == Some(&true) {
                open[i] = false;
                rim.push(ranked(levels[i], i));
            }
        }
    }

    let (mut lake, mut slope, mut ledges) = (Vec::new(), VecDeque::new(), Vec::new());
    while let Some(Reverse(lowest)) = rim.pop() {
        lake.push(lowest as u32);
        let level = levels[lowest as u32 as usize];
        while let Some(cell) = lake.pop() {
            for i in around(cell as usize) {
                if std::mem::take(&mut open[i]) {
                    if levels[i] <= level {
                        levels[i] = level;
                        lake.push(i as u32);
                    } else {
                        slope.push_back(i as u32);
                    }
                }
            }
        }
        // A cell no lower than a drained neighbour is drained as it stands.
        while let Some(cell) = slope.pop_front() {
            let (level, mut overhangs) = (levels[cell as usize], false);
            for i in around(cell as usize) {
                if open[i] && levels[i] >= level {
                    open[i] = false;
                    slope.push_back(i as u32);
                }
                overhangs |= open[i];
            }
            if overhangs {
                ledges.push(cell);
            }
        }
        for cell in ledges.drain(..).map(|cell| cell as usize) {
            if around(cell).iter().any(|&i| open[i]) {
                rim.push(ranked(levels[cell], cell));
            }
        }
    }
    Ok(())
}

/// A heap entry, lowest level first: the level's bits in sorting order, then the position.
fn ranked(level: f32, position: usize) -> Reverse<u64> {
    let bits = level.to_bits();
    let ordered = if level.is_sign_negative() {
        !bits
    } else {
        bits | 1 << 31
    };
    Reverse(u64::from(ordered) << 32 | position as u64)
}
