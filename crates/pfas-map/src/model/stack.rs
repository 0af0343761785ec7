//! From several raw scores to one probability and a call.

use pfas_eval::{Calibrator, macro_f1_threshold};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::learning::validation::pick;

/// Rounds of greedy selection, and so the grain of the weights.
const ROUNDS: usize = 10;
const THRESHOLD_RESAMPLES: usize = 101;

/// A weighted mean of each part's calibrated log odds, calibrated again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stack {
    pub parts: Vec<Part>,
    pub calibrator: Calibrator,
    pub threshold: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub calibrator: Calibrator,
    pub weight: f64,
}

impl Stack {
    /// Fits to out-of-fold scores (part, site).
    ///
    /// A few hundred sites pin weights down poorly, so half of the weight is shared equally and
    /// half goes by greedy selection on the log loss. A part with no skill has a flat calibration,
    /// and so no say.
    pub fn fit(labels: &[bool], scores: &[Vec<f64>]) -> Result<Self> {
        let part = |scores: &Vec<f64>| {
            Ok(Part {
                calibrator: Calibrator::fit(labels, scores)?,
                weight: 0.0,
            })
        };
        let mut parts = scores.iter().map(part).collect::<Result<Vec<_>>>()?;
        for _ in 0..ROUNDS {
            let mut best = (f64::INFINITY, 0);
            for candidate in 0..parts.len() {
                let mut trial = parts.clone();
                trial[candidate].weight += 1.0;
                let loss = log_loss(labels, &combine(&trial, scores))?;
                best = if loss < best.0 {
                    (loss, candidate)
                } else {
                    best
                };
            }
            parts[best.1].weight += 1.0;
        }
        parts.iter_mut().for_each(|part| {
            part.weight = (part.weight / ROUNDS as f64 + 1.0 / scores.len() as f64) / 2.0
        });
        let mut stack = Self {
            calibrator: Calibrator::fit(labels, &combine(&parts, scores))?,
            parts,
            threshold: 0.0,
        };
        stack.threshold = threshold(labels, &stack.risks(scores))?;
        Ok(stack)
    }

    /// The probability of each site, from its scores (part, site).
    pub fn risks(&self, scores: &[Vec<f64>]) -> Vec<f64> {
        combine(&self.parts, scores)
            .into_iter()
            .map(|score| self.calibrator.probability(score))
            .collect()
    }
}

fn combine(parts: &[Part], scores: &[Vec<f64>]) -> Vec<f64> {
    let mut sums = vec![0.0; scores.first().map_or(0, Vec::len)];
    for (Part { calibrator, weight }, scores) in parts.iter().zip(scores) {
        let odds = scores
            .iter()
            .map(|score| calibrator.slope() * score + calibrator.intercept());
        sums.iter_mut()
            .zip(odds)
            .for_each(|(sum, odds)| *sum += weight * odds);
    }
    sums
}

fn log_loss(labels: &[bool], scores: &[f64]) -> Result<f64> {
    let calibrator = Calibrator::fit(labels, scores)?;
    let chances = scores.iter().map(|&score| calibrator.probability(score));
    Ok(chances
        .zip(labels)
        .map(|(p, &label)| -(if label { p } else { 1.0 - p }).max(1e-12).ln())
        .sum())
}

/// The cut with the best macro F1 jumps about with single sites, so this is its median over
/// resamples that keep the size of each class.
fn threshold(labels: &[bool], risks: &[f64]) -> Result<f64> {
    let classes = [false, true].map(|class| {
        (0..labels.len())
            .filter(|&i| labels[i] == class)
            .collect::<Vec<_>>()
    });
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut cuts = Vec::new();
    for _ in 0..THRESHOLD_RESAMPLES {
        let like = |&label: &bool| {
            classes[usize::from(label)][rng.random_range(0..classes[usize::from(label)].len())]
        };
        let sites: Vec<_> = labels.iter().map(like).collect();
        cuts.push(macro_f1_threshold(labels, &pick(risks, &sites))?.value);
    }
    cuts.sort_by(f64::total_cmp);
    Ok(cuts[THRESHOLD_RESAMPLES / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_useless_or_backward_part_does_no_harm() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let labels: Vec<bool> = (0..2000).map(|_| rng.random_bool(0.3)).collect();
        let mut scores = |skill: f64| {
            labels
                .iter()
                .map(|&l| skill * f64::from(l) + rng.random::<f64>())
                .collect::<Vec<_>>()
        };
        let parts = [scores(0.5), scores(0.0), scores(-0.5)];
        let stack = Stack::fit(&labels, &parts).unwrap();
        let risks = stack.risks(&parts);
        assert!(
            pfas_eval::auc(&labels, &risks).unwrap()
                > pfas_eval::auc(&labels, &parts[0]).unwrap() - 0.002
        );
        assert!((risks.iter().sum::<f64>() / 2000.0 - 0.3).abs() < 0.02);
        let best = macro_f1_threshold(&labels, &risks).unwrap().macro_f1;
        assert!(
            pfas_eval::BinaryScores::at_threshold(&labels, &risks, stack.threshold)
                .unwrap()
                .macro_f1
                > best - 0.01
        );
    }
}
