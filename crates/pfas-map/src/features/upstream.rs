//! The load that reaches each cell from the facilities upstream of it.

use std::collections::BTreeMap;

use pfas_geo::hydrology::FlowGrid;
use pfas_geo::{Cell, Grid, Window};

use crate::FacilityGroup;

/// A path is followed for this many decay lengths, where under 1% of its load is left.
const REACH: f64 = 5.0;

/// `ln(1 + 10 Σ exp(-flow distance / length))` by cell and group, for the few cells that have any.
#[derive(Debug)]
pub struct Upstream(Vec<(Cell, usize, f32)>);

impl Upstream {
    pub fn new(grid: &Grid, flow: &FlowGrid, groups: &[FacilityGroup], length_m: f64) -> Self {
        let mut loads = BTreeMap::<_, f64>::new();
        for (index, group) in groups.iter().enumerate() {
            for start in group
                .members
                .iter()
                .filter_map(|member| grid.cell_of(member.point))
            {
                let path = flow.trace(start).map(|step| (step.cell, step.total_metres));
                for (cell, metres) in [(start, 0.0)]
                    .into_iter()
                    .chain(path)
                    .take_while(|step| step.1 <= REACH * length_m)
                {
                    *loads.entry((cell, index)).or_default() += (-metres / length_m).exp();
                }
            }
        }
        Self(
            loads
                .into_iter()
                .map(|((cell, group), load)| (cell, group, (10.0 * load).ln_1p() as f32))
                .collect(),
        )
    }

    /// The (column in the window, group, value) of each load in one row of a window.
    pub fn in_row(&self, window: Window, row: usize) -> impl Iterator<Item = (usize, usize, f32)> {
        let first_from = |col: isize| {
            let key = (window.row + row as isize, col);
            self.0
                .partition_point(|&((row, col), ..)| (row as isize, col as isize) < key)
        };
        let loads = &self.0[first_from(window.col)..first_from(window.col + window.cols as isize)];
        loads.iter().map(move |&((_, col), group, load)| {
            ((col as isize - window.col) as usize, group, load)
        })
    }
}
