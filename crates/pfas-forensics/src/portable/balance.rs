//! Factors that even out how readily each source type is called at a new site.
//!
//! A model fits a type with few samples or sites tightly, and so seldom calls it elsewhere, however
//! the training rows are weighted. The factors make each type's mean probability, at sites left
//! out, its share of a population in which types count as the root of their number of samples.

use ndarray::{Array1, Array2, Axis};

use super::training::Training;

/// So few numbers need no more folds than this.
pub(super) const FOLDS: usize = 3;
/// No factor is above this, or below its reciprocal.
const LIMIT: f64 = 4.0;
/// Added to probabilities, so that none is zero.
const FLOOR: f64 = 1e-4;
const STEPS: usize = 60;

/// A factor for each column of `held_out`, which has each training row's probabilities with its
/// site left out. A type of one site cannot be judged so, and gets 1.
pub(super) fn factors(training: &Training, held_out: &Array2<f64>) -> Vec<f64> {
    let mut shares = Array1::zeros(held_out.ncols());
    for (label, sites) in training.sites_by_label() {
        if sites.len() > 1 {
            shares[label] = sites.values().sum::<f64>().sqrt();
        }
    }
    let judged = Vec::from_iter((0..shares.len()).filter(|&label| shares[label] > 0.0));
    let mut all = vec![1.0; shares.len()];
    if judged.len() < 2 {
        return all;
    }
    let mut weights = Array1::from(training.weights()) * shares.select(Axis(0), &training.labels);
    weights /= weights.sum();
    let shares = shares.select(Axis(0), &judged) / shares.sum();
    let held_out = held_out.select(Axis(1), &judged) + FLOOR;

    // Iterative scaling, which fits the intercepts of a multinomial model.
    let mut factors = Array1::<f64>::ones(judged.len());
    for _ in 0..STEPS {
        factors = &shares / (&weights / held_out.dot(&factors)).dot(&held_out);
        let middle = shares.dot(&factors.mapv(f64::ln)).exp();
        factors.mapv_inplace(|factor| (factor / middle).clamp(LIMIT.recip(), LIMIT));
    }
    for (label, factor) in judged.into_iter().zip(factors) {
        all[label] = factor;
    }
    all
}

pub(super) fn fits(factors: &[f64], type_count: usize) -> bool {
    let is_sound = |factor| (LIMIT.recip()..=LIMIT).contains(factor);
    factors.len() == type_count && factors.iter().all(is_sound)
}

/// Scales probabilities, as (row, type), and makes each row sum to 1 again.
pub(super) fn apply(factors: &[f64], probabilities: Array2<f64>) -> Array2<f64> {
    let scaled = probabilities * ndarray::aview1(factors);
    &scaled / scaled.sum_axis(Axis(1)).insert_axis(Axis(1))
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use ndarray::array;

    use super::*;

    fn training(labels: &[usize], sites: &[usize]) -> Training {
        Training {
            rows: (0..labels.len()).collect(),
            sites: sites.to_vec(),
            beta: Vec::new(),
            labels: labels.to_vec(),
        }
    }

    #[test]
    fn a_type_that_is_seldom_called_is_raised_to_its_share() {
        let held_out = array![[0.9, 0.1], [0.8, 0.2], [0.6, 0.4], [0.55, 0.45]];
        let factors = factors(&training(&[0, 0, 1, 1], &[0, 1, 2, 3]), &held_out);
        let balanced = apply(&factors, held_out);
        assert_abs_diff_eq!(balanced.column(1).sum(), 2.0, epsilon = 1e-3);
        assert_eq!(
            balanced.column(1).mapv(|p| p > 0.5),
            array![false, false, true, true]
        );
    }

    #[test]
    fn factors_are_bounded_and_a_type_of_one_site_has_none() {
        let held_out = Array2::from_shape_fn((6, 3), |(_, label)| f64::from(label == 0));
        let labels = [0, 0, 1, 1, 2, 2];
        let with = |sites: [usize; 6]| factors(&training(&labels, &sites), &held_out);
        assert_eq!(with([0, 1, 2, 3, 4, 4]), [0.25, 4.0, 1.0]);
        assert_eq!(with([0, 1, 2, 2, 4, 4]), [1.0; 3]);
    }
}
