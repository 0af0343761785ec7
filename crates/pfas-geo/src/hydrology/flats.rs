//! Drains flats towards their outlets and away from higher ground (Garbrecht and Martz 1997, in the
//! linear-time form of Barnes and others 2014). It counts steps, and changes no elevation.

use super::{Direction, Flow};
use crate::{Raster, Result, memory};

/// Gives a direction to every sink that a level path joins to a cell that drains.
pub(super) fn resolve(dem: &Raster<f32>, flows: &mut Raster<Flow>) -> Result<()> {
    let (rows, cols) = dem.grid().shape();
    let (z, flows) = (dem.as_slice(), flows.as_mut_slice());
    let strides = Direction::BY_PRECEDENCE.map(|direction| direction.stride(cols));
    let around = |i: usize| strides.map(|stride| i.wrapping_add(stride));

    // Sinks on the edge or beside a missing cell are outlets; the rest are flat. Two flat cells
    // that touch are level, since neither has a lower neighbour.
    let mut is_flat: Vec<bool> = memory::zeroed(z.len())?;
    let mut flat = Vec::new();
    for row in 1..rows - 1 {
        for i in row * cols + 1..(row + 1) * cols - 1 {
            if flows[i] == Flow::Sink && around(i).iter().all(|&n| z[n].is_finite()) {
                is_flat[i] = true;
                flat.push(i as u32);
            }
        }
    }
    let (mut beside_outlet, mut beside_higher) = (Vec::new(), Vec::new());
    for &cell in &flat {
        let i = cell as usize;
        if let Some(way) = around(i).iter().position(|&n| !is_flat[n] && z[n] <= z[i]) {
            flows[i] = Flow::To(Direction::BY_PRECEDENCE[way]);
            beside_outlet.push(cell);
        }
        if around(i).iter().any(|&n| z[n] > z[i]) {
            beside_higher.push(cell);
        }
    }

    // Steps through flat cells from the nearest of `front`, counted from 1; 0 if none is reached.
    let steps_from = |mut front: Vec<u32>| -> Result<Vec<u32>> {
        let mut steps: Vec<u32> = memory::zeroed(z.len())?;
        front.iter().for_each(|&cell| steps[cell as usize] = 1);
        let mut next = Vec::new();
        while !front.is_empty() {
            for i in front.drain(..).map(|cell| cell as usize) {
                for n in around(i) {
                    if is_flat[n] & (steps[n] == 0) {
                        steps[n] = steps[i] + 1;
                        next.push(n as u32);
                    }
                }
            }
            std::mem::swap(&mut front, &mut next);
        }
        Ok(steps)
    };
    let (to_outlet, to_higher) =
        rayon::join(|| steps_from(beside_outlet), || steps_from(beside_higher));
    let (to_outlet, to_higher) = (to_outlet?, to_higher?);

    // A step towards the outlet lowers this by at least 1, so following it down cannot circle.
    let height = |i: usize| {
        if is_flat[i] {
            2 * i64::from(to_outlet[i]) - i64::from(to_higher[i])
        } else {
            i64::MAX
        }
    };
    for i in flat
        .into_iter()
        .map(|cell| cell as usize)
        .filter(|&i| to_outlet[i] > 1)
    {
        let ways = Direction::BY_PRECEDENCE.into_iter().zip(around(i));
        flows[i] = ways
            .min_by_key(|&(_, n)| height(n))
            .map_or(Flow::Sink, |(way, _)| Flow::To(way));
    }
    Ok(())
}
