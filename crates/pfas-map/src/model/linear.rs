//! Linear scores on standardised features. They learn little, and so carry far: to watersheds
//! unlike any that was sampled.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use ndarray::{ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

/// Standard scores are cut off here, so that one rare kind of facility cannot decide alone.
const CLIP: f64 = 3.0;
/// The ridge penalty, for each unit of weight.
const PENALTY: f64 = 0.3;

/// A sum of terms, one for each channel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Linear {
    pub terms: Vec<Term>,
    intercept: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Term {
    mean: f64,
    /// One over the standard deviation, or 0 for a channel that does not vary.
    scale: f64,
    weight: f64,
}

impl Term {
    fn of(column: ArrayView1<'_, f32>, weight: f64) -> Self {
        let known: Vec<_> = column
            .iter()
            .filter(|value| value.is_finite())
            .map(|&value| f64::from(value))
            .collect();
        let count = known.len().max(1) as f64;
        let mean = known.iter().sum::<f64>() / count;
        let sd = (known
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f64>()
            / count)
            .sqrt();
        Self {
            mean,
            scale: if sd > 1e-9 { 1.0 / sd } else { 0.0 },
            weight,
        }
    }

    /// The standard score. A missing value counts as the mean.
    fn score(&self, value: f32) -> f64 {
        if value.is_finite() {
            ((f64::from(value) - self.mean) * self.scale).clamp(-CLIP, CLIP)
        } else {
            0.0
        }
    }
}

impl Linear {
    /// Source pressure: the mean standard score of the channels that point to sources, each taken
    /// with its sign. It needs no label.
    pub fn pressure(features: ArrayView2<'_, f32>, signs: &[f64]) -> Self {
        let count = signs.iter().map(|sign| sign.abs()).sum::<f64>().max(1.0);
        let terms = features
            .columns()
            .into_iter()
            .zip(signs)
            .map(|(column, sign)| Term::of(column, sign / count));
        Self {
            terms: terms.collect(),
            intercept: 0.0,
        }
    }

    /// Weighted ridge regression on the channels in `used`, drawn towards a multiple of the
    /// [pressure](Self::pressure) and not towards zero.
    pub fn ridge(
        features: ArrayView2<'_, f32>,
        signs: &[f64],
        used: &[usize],
        targets: &[f64],
        weights: &[f64],
    ) -> Self {
        let mut line = Self::pressure(features, signs);
        let (pressure, count) = (line.predict(features), used.len());
        let design = Mat::from_fn(targets.len(), count + 2, |row, column| {
            let value = match used.get(column) {
                Some(&channel) => line.terms[channel].score(features[(row, channel)]),
                None if column == count => pressure[row],
                None => 1.0,
            };
            value * weights[row].sqrt()
        });
        let mut normal = design.transpose() * &design;
        let total: f64 = weights.iter().sum();
        // The pressure and the intercept get only enough of a penalty to keep the system solvable.
        (0..count + 2)
            .for_each(|i| normal[(i, i)] += total * if i < count { PENALTY } else { 1e-6 });
        let right = design.transpose()
            * Mat::from_fn(targets.len(), 1, |row, _| {
                targets[row] * weights[row].sqrt()
            });
        let solution = normal.lblt(Side::Lower).solve(right);

        line.terms
            .iter_mut()
            .for_each(|term| term.weight *= solution[(count, 0)]);
        used.iter()
            .enumerate()
            .for_each(|(i, &channel)| line.terms[channel].weight += solution[(i, 0)]);
        line.intercept = solution[(count + 1, 0)];
        line
    }

    pub fn predict(&self, features: ArrayView2<'_, f32>) -> Vec<f64> {
        let sum = |row: ArrayView1<'_, f32>| {
            row.iter()
                .zip(&self.terms)
                .map(|(&value, term)| term.weight * term.score(value))
                .sum::<f64>()
        };
        features
            .rows()
            .into_iter()
            .map(|row| self.intercept + sum(row))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn pressure_is_the_mean_signed_standard_score() {
        let line = Linear::pressure(
            array![[1.0, 30.0, 5.0], [3.0, 10.0, 9.0]].view(),
            &[1.0, -1.0, 0.0],
        );
        assert_eq!(
            line.predict(array![[3.0, 10.0, 0.0], [100.0, f32::NAN, 0.0]].view()),
            [1.0, 1.5]
        );
    }

    #[test]
    fn ridge_shrinks_only_what_the_pressure_does_not_explain() {
        let features = array![[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];
        let targets: Vec<_> = features
            .rows()
            .into_iter()
            .map(|x| 5.0 + f64::from(2.0 * x[0] + 1.3 * x[1]))
            .collect();
        let line = Linear::ridge(features.view(), &[1.0, 0.0], &[0, 1], &targets, &[1.0; 4]);
        assert!((line.terms[0].weight - 2.0).abs() < 1e-4 && (line.intercept - 5.0).abs() < 1e-4);
        assert!((line.terms[1].weight - 1.3 / (1.0 + PENALTY)).abs() < 1e-4);
    }
}
