//! Eq. 13, its gradient, and why Eq. 4 cannot be meant.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use pfas_loss::FocusLoss;
use proptest::prelude::*;

use crate::{any_loss, focal, gamma, logit, seeded, sigmoid};

fn equation_4(s: f64, label: bool, gamma: f64) -> f64 {
    (1.0 - s).powf(gamma) * -(if label { s } else { 1.0 - s }).ln()
}

/// A loss, logits for its classes and a label.
fn cell(range: f64) -> impl Strategy<Value = (FocusLoss, Vec<f64>, usize)> {
    (2..6usize).prop_flat_map(move |k| (any_loss(k), prop::collection::vec(-range..range, k), 0..k))
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn it_equals_the_plain_formula((loss, logits, label) in cell(5.0), m in 0.0..=1.0) {
        let total: f64 = logits.iter().map(|z| z.exp()).sum();
        let softmax: Vec<f64> = logits.iter().map(|z| z.exp() / total).collect();
        let p = match loss.noise() {
            Some(noise) => noise.observed(&softmax)?[label],
            None => softmax[label],
        };
        let weight = loss.class_weights().map_or(1.0, |weights| weights[label]);
        let expected = weight * m * (1.0 - p).powf(loss.gamma()) * -p.ln();
        assert_relative_eq!(loss.value(&logits, label, m)?, expected, max_relative = 1e-9);
    }

    #[test]
    fn the_labels_are_treated_alike(z in -30.0..30.0, label: bool, m in 0.0..=1.0, gamma in gamma()) {
        prop_assert_eq!(focal(gamma).binary(z, label, m)?, focal(gamma).binary(-z, !label, m)?);
    }

    #[test]
    fn it_falls_strictly_as_the_label_grows_likelier(z in -40.0..40.0, step in 1e-3..5.0, gamma in gamma()) {
        prop_assert!(focal(gamma).binary(z + step, true, 1.0)? < focal(gamma).binary(z, true, 1.0)?);
    }

    #[test]
    fn gamma_zero_is_cross_entropy(s in 0.001..0.999, label: bool) {
        let y = f64::from(label);
        let expected = -y * f64::ln(s) - (1.0 - y) * f64::ln(1.0 - s);
        assert_relative_eq!(FocusLoss::cross_entropy().binary(logit(s), label, 1.0)?, expected, max_relative = 1e-12);
    }

    #[test]
    fn equation_4_is_right_for_positives(s in 0.001..0.999, gamma in gamma()) {
        assert_relative_eq!(focal(gamma).binary(logit(s), true, 1.0)?, equation_4(s, true, gamma), max_relative = 1e-11);
    }

    #[test]
    fn equation_4_rewards_a_confident_false_alarm(gamma in 0.5..6.0, share in 0.01..0.99) {
        let peak = 1.0 - f64::exp(-1.0 / gamma);
        let cost = |s| equation_4(s, false, gamma);
        prop_assert!(cost(peak * share) < cost(peak) && cost(peak + share * (1.0 - peak)) < cost(peak));
        prop_assert!(cost(1.0 - 1e-15) + equation_4(1.0 - 1e-15, true, gamma) < 1e-5);
    }

    #[test]
    fn the_gradient_has_its_closed_form(z in -10.0..10.0, m in 0.0..=1.0, gamma in gamma()) {
        let p = sigmoid(z);
        let expected = m * (1.0 - p).powf(gamma) * (gamma * p * p.ln() - (1.0 - p));
        assert_relative_eq!(focal(gamma).binary_gradient(z, true, m)?, expected, max_relative = 1e-9);
        assert_relative_eq!(focal(gamma).binary_gradient(-z, false, m)?, -expected, max_relative = 1e-9);
    }

    #[test]
    fn the_gradient_equals_finite_differences((loss, logits, label) in cell(6.0), m in 0.0..=1.0) {
        for (class, slope) in loss.gradient(&logits, label, m)?.into_iter().enumerate() {
            let at = |step: f64| {
                let mut moved = logits.clone();
                moved[class] += step;
                loss.value(&moved, label, m).unwrap()
            };
            assert_abs_diff_eq!(slope, (at(1e-5) - at(-1e-5)) / 2e-5, epsilon = 1e-8);
        }
    }

    #[test]
    fn large_logits_give_finite_values((loss, logits, label) in cell(1.0), scale in prop_oneof![Just(1e3), Just(1e300)]) {
        let logits: Vec<f64> = logits.iter().map(|z| z.signum() * scale).collect();
        let value = loss.value(&logits, label, 1.0)?;
        prop_assert!(value.is_finite() && value >= 0.0);
        prop_assert!(loss.gradient(&logits, label, 1.0)?.iter().all(|slope| slope.is_finite()));
    }

    #[test]
    fn two_classes_equal_the_binary_case(loss in any_loss(2), logits in [-9.0..9.0, -9.0..9.0], label: bool) {
        let binary = loss.binary(logits[1] - logits[0], label, 0.7)?;
        assert_relative_eq!(loss.value(&logits, label.into(), 0.7)?, binary, max_relative = 1e-10);
    }

    #[test]
    fn renumbering_the_classes_changes_nothing(
        logits in prop::collection::vec(-9.0..9.0, 4),
        order in Just(vec![0, 1, 2, 3]).prop_shuffle(),
        label in 0..4usize,
        gamma in gamma(),
    ) {
        let weights = [0.1, 0.2, 0.3, 0.4];
        let shuffled = |values: &[f64]| order.iter().map(|&k| values[k]).collect::<Vec<f64>>();
        let before = focal(gamma).with_class_weights(weights)?;
        let after = focal(gamma).with_class_weights(shuffled(&weights))?;
        let expected = before.value(&logits, order[label], 0.5)?;
        assert_relative_eq!(after.value(&shuffled(&logits), label, 0.5)?, expected, max_relative = 1e-10);
        let expected = shuffled(&before.gradient(&logits, order[label], 0.5)?);
        assert_abs_diff_eq!(after.gradient(&shuffled(&logits), label, 0.5)?[..], expected[..], epsilon = 1e-12);
    }
}

#[test]
fn equation_4_charges_less_for_the_worse_prediction() {
    let ours = [0.1, 0.9].map(|s| focal(2.0).binary(logit(s), false, 1.0).unwrap());
    assert_relative_eq!(ours[..], [0.00105, 1.8651][..], max_relative = 4e-3);
    let papers = [0.1, 0.9].map(|s| equation_4(s, false, 2.0));
    assert_abs_diff_eq!(papers[..], [0.0853, 0.0230][..], epsilon = 5e-5);
}

#[test]
fn equation_4_has_no_inner_minimum_once_positives_pass_seven_percent() {
    let always_falls = |q: f64| {
        let risk = |i: i32| {
            let s = f64::from(i) / 1e4;
            q * equation_4(s, true, 2.0) + (1.0 - q) * equation_4(s, false, 2.0)
        };
        (1..9999).all(|i| risk(i + 1) < risk(i))
    };
    assert!(always_falls(0.072) && !always_falls(0.070));
}

#[test]
fn far_logits_keep_their_precision() {
    for gamma in [0.0, 0.3, 2.0] {
        let loss = focal(gamma);
        assert_eq!(loss.binary(-1000.0, true, 0.5).unwrap(), 500.0);
        assert_eq!(loss.binary_gradient(-1000.0, true, 0.5).unwrap(), -0.5);
        assert_eq!(loss.binary(1000.0, true, 0.5).unwrap(), 0.0);
        assert_eq!(loss.binary_gradient(1000.0, true, 0.5).unwrap(), 0.0);
        let nearly_right = loss.binary(50.0, true, 1.0).unwrap();
        assert_abs_diff_eq!(nearly_right.ln(), -50.0 * (1.0 + gamma), epsilon = 1e-10);
        for label in 0..2 {
            assert!(
                loss.value(&[f64::MIN, f64::MAX], label, 1.0)
                    .unwrap()
                    .is_finite()
            );
        }
    }
}
