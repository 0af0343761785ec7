//! Weighted multinomial logistic regression on a Gaussian kernel, in Nyström's approximation.

use nalgebra::DMatrix;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use wide::f64x8;

use crate::fingerprint::ssd;
use crate::random::stream;
use crate::{Error, Result};

const LANDMARKS: usize = 300;
/// The kernel is exp(-GAMMA × squared distance).
const GAMMA: f64 = 0.2;
/// Half of this, times the function's squared norm, is added to the summed loss.
const PENALTY: f64 = 0.1;
/// Keeps the system solvable when landmarks coincide.
const JITTER: f64 = 1e-6;
/// How many points enter the bound at a time.
const BATCH: usize = 512;
const MAX_STEPS: usize = 300;
/// Fitting ends when a step promises to lower the mean loss by less than this.
const TOLERANCE: f64 = 1e-8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct KernelLogistic {
    landmarks: Vec<Vec<f64>>,
    /// For each class, one a landmark and then the intercept.
    coefficients: Vec<Vec<f64>>,
}

impl KernelLogistic {
    /// Accelerated descent, preconditioned by Böhning's bound on the Hessian. The bound does not
    /// change between steps, so it is factorised once and no line search is needed.
    pub fn fit(
        points: &[Vec<f64>],
        classes: &[usize],
        class_count: usize,
        weights: &[f64],
        seed: u64,
    ) -> Result<Self> {
        let mut landmarks: Vec<_> = points.iter().collect();
        landmarks.shuffle(&mut stream(seed, usize::MAX));
        let mut model = Self {
            landmarks: landmarks.into_iter().take(LANDMARKS).cloned().collect(),
            coefficients: Vec::new(),
        };
        let size = model.landmarks.len() + 1;

        // A column a point.
        let basis = DMatrix::from_iterator(
            size,
            points.len(),
            points.iter().flat_map(|point| model.basis(point)),
        );
        let penalty = DMatrix::from_fn(size, size, |a, b| {
            let pair = model.landmarks.get(a).zip(model.landmarks.get(b));
            pair.map_or(0.0, |(a, b)| PENALTY * kernel(a, b)) + JITTER * f64::from(a == b)
        });
        let mut bound = penalty.clone();
        for (weights, first) in weights.chunks(BATCH).zip((0..).step_by(BATCH)) {
            let batch = basis.columns(first, weights.len());
            let weighted = DMatrix::from_fn(weights.len(), size, |point, term| {
                weights[point] * batch[(term, point)]
            });
            bound.gemm(0.5, &batch, &weighted, 1.0);
        }
        let bound = bound.cholesky();
        let bound = bound.ok_or_else(|| {
            Error::Library("the library's fingerprints are too alike to fit a model to".into())
        })?;

        // A column a class.
        let mut current = DMatrix::zeros(size, class_count);
        let (mut ahead, mut run) = (current.clone(), 0.0);
        for _ in 0..MAX_STEPS {
            let mut gradient = &penalty * &ahead;
            add_loss_gradient(&mut gradient, &ahead, &basis, classes, weights);
            let step = bound.solve(&gradient);
            let next = &ahead - &step;
            let moved = &next - &current;
            // Momentum starts again when it points uphill.
            run = if gradient.dot(&moved) > 0.0 {
                0.0
            } else {
                run + 1.0
            };
            ahead = &next + moved * (run / (run + 3.0));
            current = next;
            if gradient.dot(&step) < TOLERANCE * points.len() as f64 {
                break;
            }
        }
        model.coefficients = current
            .column_iter()
            .map(|class| class.iter().copied().collect())
            .collect();
        Ok(model)
    }

    pub fn fits(&self, width: usize, class_count: usize) -> bool {
        let sound = |row: &Vec<f64>, length: usize| {
            row.len() == length && row.iter().all(|value| value.abs() < 1e100)
        };
        self.coefficients.len() == class_count
            && self.landmarks.iter().all(|row| sound(row, width))
            && self
                .coefficients
                .iter()
                .all(|row| sound(row, self.landmarks.len() + 1))
    }

    pub fn probabilities(&self, point: &[f64]) -> Vec<f64> {
        let basis: Vec<_> = self.basis(point).collect();
        let mut scores: Vec<f64> = self
            .coefficients
            .iter()
            .map(|row| row.iter().zip(&basis).map(|(a, b)| a * b).sum())
            .collect();
        softmax(&mut scores);
        scores
    }

    fn basis(&self, point: &[f64]) -> impl Iterator<Item = f64> {
        self.landmarks
            .iter()
            .map(move |landmark| kernel(point, landmark))
            .chain([1.0])
    }
}

/// One pass over `basis`, which may be far larger than the cache. Two matrix products would each
/// copy it first, and with so few classes that takes several times as long as the arithmetic.
fn add_loss_gradient(
    gradient: &mut DMatrix<f64>,
    coefficients: &DMatrix<f64>,
    basis: &DMatrix<f64>,
    classes: &[usize],
    weights: &[f64],
) {
    let size = basis.nrows();
    let mut errors = vec![0.0; coefficients.ncols()];
    for ((point, &class), weight) in basis.as_slice().chunks(size).zip(classes).zip(weights) {
        for (score, own) in errors.iter_mut().zip(coefficients.as_slice().chunks(size)) {
            *score = dot(own, point);
        }
        softmax(&mut errors);
        errors[class] -= 1.0;
        for (sums, error) in gradient.as_mut_slice().chunks_mut(size).zip(&errors) {
            let factor = weight * error;
            for (sum, term) in sums.iter_mut().zip(point) {
                *sum += factor * term;
            }
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks(), b.as_chunks());
    let mut sums = f64x8::ZERO;
    for (&a, &b) in a.iter().zip(b) {
        sums += f64x8::from_array(a) * f64x8::from_array(b);
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b);
    sums.reduce_add() + rest.sum::<f64>()
}

fn kernel(a: &[f64], b: &[f64]) -> f64 {
    (-GAMMA * ssd(a, b)).exp()
}

fn softmax(scores: &mut [f64]) {
    let top = scores.iter().copied().fold(f64::MIN, f64::max);
    scores
        .iter_mut()
        .for_each(|score| *score = (*score - top).exp());
    let sum: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= sum);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_ample_weight_it_gives_each_points_weighted_class_shares() {
        let points = [0.0, 0.0, 0.0, 3.0, 3.0, 3.0].map(|x| vec![x]);
        let weights = [6e3, 3e3, 1e3, 1e3, 1e3, 8e3];
        let model = KernelLogistic::fit(&points, &[0, 1, 2, 0, 1, 2], 3, &weights, 0).unwrap();
        approx::assert_abs_diff_eq!(
            model.probabilities(&[0.0])[..],
            [0.6, 0.3, 0.1],
            epsilon = 1e-3
        );
        approx::assert_abs_diff_eq!(
            model.probabilities(&[3.0])[..],
            [0.1, 0.1, 0.8],
            epsilon = 1e-3
        );
    }
}
