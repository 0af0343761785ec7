//! Decides whether a sample gets a call. Each test is cut where it rejects a set share of real
//! samples from sites left out, as seen on the analytes that the sample was analysed for.

use super::plausibility::Plausibility;
use crate::panel::View;
use crate::{Classification, Flag, MIN_DETECTS, Rejection, Result};

/// The shares of real samples that each test may reject.
const DISTANT: f64 = 0.005;
const IMPLAUSIBLE: f64 = 0.025;
/// The most library samples whose distances set the cut.
const MAX_DISTANCES: usize = 3000;
/// The fewest of the panel's analytes that a sample must have been analysed for.
const MIN_ANALYTES: usize = 5;

pub(super) struct Gate<'a> {
    view: &'a View<'a>,
    between_sites: Vec<f64>,
    /// With its cut.
    plausibility: Option<(&'a Plausibility, f64)>,
}

impl<'a> Gate<'a> {
    pub fn new(view: &'a View<'a>, plausibility: Option<&'a Plausibility>) -> Result<Self> {
        // A sample that the forests take to be real is kept, however clean the library is.
        let with_cut = |model: &'a Plausibility| {
            model
                .library_scores(view)
                .map(|scores| (model, cut(&scores, IMPLAUSIBLE).max(0.5)))
        };
        Ok(Self {
            view,
            between_sites: view.distances_between_sites(MAX_DISTANCES),
            plausibility: plausibility.map(with_cut).transpose()?,
        })
    }

    /// `queries` are the results' β on the analytes in view.
    pub fn judge(&self, results: &mut [&mut Classification], queries: &[Vec<f64>]) -> Result<()> {
        let implausible = match self.plausibility {
            Some((model, cut)) => model
                .scores(self.view, queries)?
                .iter()
                .map(|&score| score > cut)
                .collect(),
            None => vec![false; queries.len()],
        };
        for ((result, query), implausible) in results.iter_mut().zip(queries).zip(implausible) {
            let (detects, panel) = (
                result.fingerprint.detects(),
                result.fingerprint.values().len(),
            );
            if detects < MIN_DETECTS {
                result.rejections.push(Rejection::TooFewDetects(detects));
                continue;
            }
            if query.len() < MIN_ANALYTES.min(panel) {
                result
                    .rejections
                    .push(Rejection::TooFewAnalytes(query.len()));
                continue;
            }
            let distance = self.view.distance(query, None).unwrap_or(f64::INFINITY);
            let nearer = self
                .between_sites
                .partition_point(|&other| other < distance);
            result.distance_percentile = (!self.between_sites.is_empty())
                .then(|| nearer as f64 / self.between_sites.len() as f64);
            let tests = [
                (
                    distance > cut(&self.between_sites, DISTANT),
                    Rejection::Distant,
                ),
                // A library of a few unlike sites sets a loose cut, so the paper's own stays in force.
                (result.flag() == Flag::Unlike, Rejection::Unlike),
                (implausible, Rejection::Implausible),
            ];
            result.rejections.extend(
                tests
                    .into_iter()
                    .filter_map(|(failed, reason)| failed.then_some(reason)),
            );
        }
        Ok(())
    }
}

/// The value that at most `share` of the `sorted` ones exceed.
fn cut(sorted: &[f64], share: f64) -> f64 {
    let above = (share * sorted.len() as f64) as usize;
    sorted.iter().rev().nth(above).copied().unwrap_or(f64::MAX)
}
