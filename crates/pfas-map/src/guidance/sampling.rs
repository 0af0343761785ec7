//! Where to sample next.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use pfas_geo::distance::PointSet;
use pfas_geo::geo::Coord;
use pfas_geo::{Cell, Raster};

use super::distance;
use crate::study::Guidance;
use crate::{Landscape, Prediction, Result};

/// A shortlist keeps one cell from each of about this many blocks of the grid.
const BLOCKS: usize = 1 << 16;
/// Members whose standard deviation is this large count as wholly at odds.
const FULL_SPREAD: f32 = 0.25;

/// A proposed sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pick {
    /// Its index among the candidates.
    pub candidate: usize,
    /// Its place, in the grid's coordinates.
    pub point: Coord,
    /// The model's answer there.
    pub prediction: Prediction,
    /// The distance to the nearest sample or earlier pick; infinite if there is none.
    pub apart_m: f64,
    /// From 0 to 1. It never rises down the list.
    pub priority: f64,
}

/// Ranks places to sample by risk, doubt and distance from other samples.
///
/// A place's priority is `(w risk + (1 - w) doubt) (1 - exp(-distance / spacing))`, where `w` is
/// `guidance.risk_weight`. Doubt is the mean of `4 risk (1 - risk)` and the members' spread as a
/// share of 0.25, which counts in full outside the area of applicability. Each pick then counts as
/// a sample, so the list spreads out, and any top part of it is a plan for a smaller budget.
#[derive(Debug)]
pub struct Planner<'a> {
    landscape: &'a Landscape,
    sampled: PointSet,
    spacing_m: f64,
    risk_weight: f64,
    budget: usize,
}

impl<'a> Planner<'a> {
    /// A planner for a landscape that has been sampled at these points.
    ///
    /// # Errors
    /// A setting is out of range, or a point is not finite.
    pub fn new(
        landscape: &'a Landscape,
        settings: &Guidance,
        sampled: impl IntoIterator<Item = Coord>,
    ) -> Result<Self> {
        settings.check(landscape.study())?;
        let sampled = PointSet::new(landscape.grid().crs(), sampled)?;
        let usual_m = (4.0 * landscape.study().grid.cell_m).max(1_000.0);
        Ok(Self {
            landscape,
            sampled,
            spacing_m: settings.spacing_m.unwrap_or(usual_m),
            risk_weight: settings.risk_weight,
            budget: settings.budget,
        })
    }

    /// The best candidates that the budget allows, in order. A place that is already sampled is never picked.
    pub fn pick(&self, candidates: &[(Coord, Prediction)]) -> Vec<Pick> {
        let open = candidates.iter().enumerate();
        let mut open =
            Vec::from_iter(open.map(|(i, &(point, prediction))| self.assess(i, point, prediction)));
        let mut picks = Vec::new();
        while picks.len() < self.budget {
            let better = |a: &&Pick, b: &&Pick| {
                a.priority
                    .total_cmp(&b.priority)
                    .then(b.candidate.cmp(&a.candidate))
            };
            let Some(&best) = open
                .iter()
                .filter(|pick| pick.priority > 0.0)
                .max_by(better)
            else {
                break;
            };
            picks.push(best);
            for other in &mut open {
                let apart_m = distance(other.point, best.point);
                if apart_m < other.apart_m {
                    (other.apart_m, other.priority) =
                        (apart_m, self.priority(other.prediction, apart_m));
                }
            }
        }
        picks
    }

    /// Starts to gather candidates from a whole map.
    pub fn shortlist(self) -> Shortlist<'a> {
        Shortlist {
            block: (self.landscape.grid().cell_count() / BLOCKS).isqrt() + 1,
            planner: self,
            best: Mutex::default(),
        }
    }

    fn assess(&self, candidate: usize, point: Coord, prediction: Prediction) -> Pick {
        let apart_m = self
            .sampled
            .nearest(point)
            .map_or(f64::INFINITY, |nearest| nearest.1);
        Pick {
            candidate,
            point,
            prediction,
            apart_m,
            priority: self.priority(prediction, apart_m),
        }
    }

    fn priority(&self, prediction: Prediction, apart_m: f64) -> f64 {
        let (risk, weight) = (f64::from(prediction.risk), self.risk_weight);
        let spread = if prediction.applicable {
            (prediction.uncertainty / FULL_SPREAD).min(1.0)
        } else {
            1.0
        };
        let doubt = (4.0 * risk * (1.0 - risk) + f64::from(spread)) / 2.0;
        (weight * risk + (1.0 - weight) * doubt) * -(-apart_m / self.spacing_m).exp_m1()
    }
}

/// The best cell to sample in each block of a map, so that memory does not grow with the region.
#[derive(Debug)]
pub struct Shortlist<'a> {
    planner: Planner<'a>,
    /// The side of a block, in cells.
    block: usize,
    best: Mutex<BTreeMap<Cell, Pick>>,
}

impl Shortlist<'_> {
    /// Takes in a chunk from [`Predictor::region`](crate::Predictor::region), from any thread.
    /// The order of the chunks changes nothing.
    ///
    /// # Errors
    /// The chunk is of another grid.
    pub fn add(&self, chunk: &Raster<Option<Prediction>>) -> Result<()> {
        let grid = self.planner.landscape.grid();
        let (window, mut own) = (grid.window_of(chunk.grid())?, BTreeMap::new());
        for ((row, col), prediction) in chunk.view().indexed_iter() {
            let Some(prediction) = *prediction else {
                continue;
            };
            let (row, col) = (
                row.saturating_add_signed(window.row),
                col.saturating_add_signed(window.col),
            );
            let pick =
                self.planner
                    .assess(row * grid.cols() + col, grid.centre((row, col)), prediction);
            keep_best(&mut own, (row / self.block, col / self.block), pick);
        }
        let mut best = self.best.lock().unwrap_or_else(PoisonError::into_inner);
        own.into_iter()
            .for_each(|(block, pick)| keep_best(&mut best, block, pick));
        Ok(())
    }

    /// The best places that the budget allows, in order.
    pub fn picks(self) -> Vec<Pick> {
        let best = self
            .best
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let candidates = Vec::from_iter(best.values().map(|pick| (pick.point, pick.prediction)));
        self.planner.pick(&candidates)
    }
}

fn keep_best(best: &mut BTreeMap<Cell, Pick>, block: Cell, pick: Pick) {
    let kept = best.entry(block).or_insert(pick);
    if (pick.priority, kept.candidate) > (kept.priority, pick.candidate) {
        *kept = pick;
    }
}
