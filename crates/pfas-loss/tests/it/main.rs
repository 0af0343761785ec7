//! Each statement on the `theory` page as a property, and each counterexample there as a test.

mod batch;
mod bounds;
mod correction;
mod definition;
mod noise;
mod params;
#[cfg(feature = "torch")]
mod tensor;

use pfas_loss::{FocusLoss, NoiseModel};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn gamma() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), Just(2.0), 0.0..1.0, 1.0..6.0]
}

/// Inside (0, 1), and often close to an end.
fn probability() -> impl Strategy<Value = f64> {
    prop_oneof![0.001..0.999, (-20.0..20.0).prop_map(sigmoid)]
}

fn distribution(classes: usize) -> impl Strategy<Value = Vec<f64>> {
    prop::collection::vec(0.02..1.0, classes).prop_map(|shares: Vec<f64>| {
        let total: f64 = shares.iter().sum();
        shares.iter().map(|share| share / total).collect()
    })
}

/// `(e0, e1)`: symmetric, one-directional or neither.
fn error_rates() -> impl Strategy<Value = (f64, f64)> {
    prop_oneof![
        (0.0..0.499).prop_map(|rate| (rate, rate)),
        (Just(0.0), 0.0..0.99),
        (0.0..0.99, 0.0..0.99).prop_map(|(e0, share)| (e0, share * (1.0 - e0))),
    ]
}

/// The rows of a noise matrix that keeps at least 60% of labels.
fn noise_rows(classes: usize) -> impl Strategy<Value = Vec<Vec<f64>>> {
    (
        prop::collection::vec(distribution(classes), classes),
        0.0..0.4,
    )
        .prop_map(|(mut rows, rate)| {
            for (class, row) in rows.iter_mut().enumerate() {
                row.iter_mut().for_each(|chance| *chance *= rate);
                row[class] += 1.0 - rate;
            }
            rows
        })
}

/// A loss with any mix of options.
fn any_loss(classes: usize) -> impl Strategy<Value = FocusLoss> {
    let weights = prop::option::of(prop::collection::vec(0.2..2.0, classes));
    let noise = prop::option::of(prop_oneof![
        Just(NoiseModel::symmetric(0.0).unwrap()),
        (0.0..0.45).prop_map(|rate| NoiseModel::symmetric(rate).unwrap()),
        noise_rows(classes).prop_map(|rows| NoiseModel::matrix(rows).unwrap()),
    ]);
    (gamma(), weights, noise).prop_map(|(gamma, weights, noise)| {
        let mut loss = focal(gamma);
        if let Some(weights) = weights {
            loss = loss.with_class_weights(weights).unwrap();
        }
        if let Some(noise) = noise {
            loss = loss.with_noise(noise).unwrap();
        }
        loss
    })
}

fn focal(gamma: f64) -> FocusLoss {
    FocusLoss::new(gamma).unwrap()
}

fn sigmoid(z: f64) -> f64 {
    1.0 / (1.0 + (-z).exp())
}

fn logit(p: f64) -> f64 {
    (p / (1.0 - p)).ln()
}

/// The score that minimises the expected loss when label 1 has probability `q`, by bisection on the
/// gradient. `confidence` is for labels 0 and 1.
fn best_score(loss: &FocusLoss, q: f64, confidence: [f64; 2]) -> f64 {
    let (mut low, mut high) = (-30f64, 30f64);
    for _ in 0..60 {
        let z = low.midpoint(high);
        let slope = q * loss.binary_gradient(z, true, confidence[1]).unwrap()
            + (1.0 - q) * loss.binary_gradient(z, false, confidence[0]).unwrap();
        *(if slope > 0.0 { &mut high } else { &mut low }) = z;
    }
    sigmoid(low)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: pfas_loss::Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
