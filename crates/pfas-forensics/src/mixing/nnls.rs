//! Non-negative least squares by Lawson and Hanson's active sets.

use nalgebra::{DMatrix, DVector};

/// Columns and targets here sum to 1, so tolerances can be absolute.
const TOLERANCE: f64 = 1e-11;

/// The `x` with no negative element that brings `a × x` closest to `b`.
pub(crate) fn nnls(a: &DMatrix<f64>, b: &DVector<f64>) -> DVector<f64> {
    let mut x = DVector::zeros(a.ncols());
    let mut free: Vec<usize> = Vec::new();
    for _ in 0..3 * a.ncols() {
        let pull = a.tr_mul(&(b - a * &x));
        let held =
            (0..a.ncols()).filter(|column| !free.contains(column) && pull[*column] > TOLERANCE);
        let Some(entering) = held.max_by(|&i, &j| pull[i].total_cmp(&pull[j])) else {
            break;
        };
        free.push(entering);
        loop {
            let columns = a.select_columns(&free);
            let Some(normal) = columns.tr_mul(&columns).cholesky() else {
                return x;
            };
            let target = normal.solve(&columns.tr_mul(b));
            // Move towards the unconstrained answer until a share reaches zero.
            let stops = free
                .iter()
                .zip(&target)
                .filter(|(_, to)| **to < 0.0)
                .map(|(&column, to)| x[column] / (x[column] - to));
            let step = stops.fold(1.0, f64::min);
            for (&column, to) in free.iter().zip(&target) {
                let moved = x[column] + step * (to - x[column]);
                x[column] = if moved > TOLERANCE { moved } else { 0.0 };
            }
            let before = free.len();
            free.retain(|&column| x[column] > 0.0);
            if free.len() == before || free.is_empty() {
                break;
            }
        }
    }
    x
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::stream;

    /// The problem is convex, so the Karush-Kuhn-Tucker conditions prove an answer optimal.
    #[test]
    fn answers_are_optimal_even_with_equal_or_surplus_columns() {
        let mut rng = stream(0, 0);
        for case in 0..500 {
            let (rows, columns) = (rng.random_range(1..12), rng.random_range(2..12));
            let mut a = DMatrix::from_fn(rows, columns, |_, _| rng.random::<f64>().powi(3));
            if case % 3 == 0 {
                a.set_column(0, &a.column(1).into_owned());
            }
            let b = DVector::from_fn(rows, |_, _| rng.random::<f64>());
            let x = nnls(&a, &b);
            for (share, pull) in x.iter().zip(&a.tr_mul(&(&b - &a * &x))) {
                assert!(
                    *share >= 0.0 && *pull < 1e-7 && (share * pull).abs() < 1e-6,
                    "case {case}"
                );
            }
        }
    }
}
