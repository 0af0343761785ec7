//! The priority queue of the flood. The water only rises, so cells wait unsorted in bands of
//! elevation, and only the band that it has reached is a heap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Cells of known level that may have a lower neighbour whose level is not.
pub(super) struct Rim {
    bands: Vec<Vec<u32>>,
    /// The bands before this one have gone into `heap`.
    next: usize,
    /// A level's bits in sorting order, then the cell's position.
    heap: BinaryHeap<Reverse<u64>>,
    lowest: f64,
    bands_per_unit: f64,
}

impl Rim {
    /// An empty rim for a grid of these levels.
    pub fn new(levels: &[f32]) -> Self {
        // A sample is enough: levels outside its range go to the first band or the last.
        let sample = || levels.iter().step_by(61).map(|&level| f64::from(level));
        let (lowest, highest) = (
            sample().fold(f64::MAX, f64::min),
            sample().fold(f64::MIN, f64::max),
        );
        let bands = (levels.len() / 128).clamp(1, 1 << 16);
        Self {
            bands: vec![Vec::new(); bands],
            next: 0,
            heap: BinaryHeap::new(),
            lowest,
            bands_per_unit: bands as f64 / (highest - lowest).max(1e-6),
        }
    }

    #[inline]
    pub fn push(&mut self, cell: usize, level: f32) {
        let band = (((f64::from(level) - self.lowest) * self.bands_per_unit) as usize)
            .min(self.bands.len() - 1);
        if band < self.next {
            self.heap.push(ranked(cell, level));
        } else {
            self.bands[band].push(cell as u32);
        }
    }

    /// The lowest cell. Those that no longer `matter` may be dropped on the way.
    #[inline]
    pub fn pop(&mut self, levels: &[f32], matters: impl Fn(usize) -> bool) -> Option<usize> {
        while self.heap.is_empty() {
            let band = std::mem::take(self.bands.get_mut(self.next)?);
            self.next += 1;
            let cells = band
                .into_iter()
                .map(|cell| cell as usize)
                .filter(|&cell| matters(cell));
            self.heap
                .extend(cells.map(|cell| ranked(cell, levels[cell])));
        }
        self.heap.pop().map(|Reverse(entry)| entry as u32 as usize)
    }
}

fn ranked(cell: usize, level: f32) -> Reverse<u64> {
    let ordered = if level.is_sign_negative() {
        !level.to_bits()
    } else {
        level.to_bits() | 1 << 31
    };
    Reverse(u64::from(ordered) << 32 | cell as u64)
}
