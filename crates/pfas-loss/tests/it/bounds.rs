//! Lemmas O.1 and O.2 and Theorem O.3, as corrected.

use std::f64::consts::E;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use pfas_loss::{Bound, NoiseModel};
use proptest::prelude::*;

use crate::{distribution, error_rates, focal, gamma, logit, noise_rows, probability, seeded};

const ROUNDING: f64 = 1e-12;

/// A noise model with an observed label.
#[derive(Debug)]
struct Observation {
    noise: NoiseModel,
    label: bool,
    /// `a` and `d` in `P(label) = a + d p`.
    line: (f64, f64),
}

impl Observation {
    fn new((e0, e1): (f64, f64), label: bool) -> Self {
        Self {
            noise: NoiseModel::asymmetric(e0, e1).unwrap(),
            label,
            line: (if label { e0 } else { e1 }, 1.0 - e0 - e1),
        }
    }

    fn symmetric(rate: f64) -> Self {
        Self::new((rate, rate), true)
    }

    fn g(&self, p: f64) -> f64 {
        let clean = if self.label {
            [1.0 - p, p]
        } else {
            [p, 1.0 - p]
        };
        self.noise
            .negative_log_likelihood(&clean, self.label.into())
            .unwrap()
    }

    fn slope(&self, p: f64) -> f64 {
        -self.line.1 / (self.line.0 + self.line.1 * p)
    }

    fn tangent(&self, anchor: f64, p: f64) -> f64 {
        self.g(anchor) + self.slope(anchor) * (p - anchor)
    }

    fn bound(&self, anchor: f64) -> Bound {
        self.noise.bound(self.label, anchor).unwrap()
    }
}

fn observation() -> impl Strategy<Value = Observation> {
    (error_rates(), any::<bool>()).prop_map(|(rates, label)| Observation::new(rates, label))
}

fn upper(bound: Bound, p: f64) -> f64 {
    bound.offset - bound.weight * p.ln()
}

fn focus(p: f64, confidence: f64, gamma: f64) -> f64 {
    focal(gamma).binary(logit(p), true, confidence).unwrap()
}

proptest! {
    #![proptest_config(seeded(50_000))]

    #[test]
    fn the_likelihood_lies_between_tangent_and_bound(o in observation(), anchor in probability(), p in probability()) {
        prop_assert!(o.tangent(anchor, p) <= o.g(p) + ROUNDING);
        prop_assert!(o.g(p) <= upper(o.bound(anchor), p) + ROUNDING);
    }

    #[test]
    fn the_bound_touches_at_the_anchor(o in observation(), anchor in probability()) {
        let bound = o.bound(anchor);
        assert_abs_diff_eq!(upper(bound, anchor), o.g(anchor), epsilon = ROUNDING);
        assert_relative_eq!(-bound.weight / anchor, o.slope(anchor), max_relative = 1e-10);
    }

    #[test]
    fn the_weight_falls_with_noise_and_rises_with_the_anchor(rate in 0.001..0.499, anchor in probability(), share in 0.01..0.99) {
        let weight = |rate, anchor| Observation::symmetric(rate).bound(anchor).weight;
        let (w, ceiling) = (weight(rate, anchor), (1.0 - 2.0 * rate) / (1.0 - rate));
        prop_assert!(0.0 <= w && w <= ceiling + ROUNDING);
        assert_abs_diff_eq!(weight(rate, 1.0), ceiling, epsilon = ROUNDING);
        prop_assert!(weight(rate * share, anchor) > w && weight(rate, anchor * share) < w);
        prop_assert_eq!(weight(0.0, anchor), 1.0);
    }

    #[test]
    fn the_loss_is_a_bound_when_confidence_reaches_the_weight(
        o in observation(), anchor in probability(), p in probability(), gamma in gamma(), excess in 0.0..1.0,
    ) {
        let bound = o.bound(anchor);
        let offset = bound.focal_offset(gamma)?;
        assert_abs_diff_eq!(offset, bound.offset + bound.weight * gamma.max(1.0) / E, epsilon = ROUNDING);
        for confidence in [bound.weight, bound.weight + excess * (1.0 - bound.weight)] {
            prop_assert!(o.g(p) <= focus(p, confidence, gamma) + offset + ROUNDING);
        }
    }

    #[test]
    fn theorem_o3_holds_with_the_ratio_of_weight_to_confidence(
        o in observation(), anchor in probability(), p in probability(), gamma in gamma(), m in 0.001..=1.0,
    ) {
        let bound = o.bound(anchor);
        prop_assert!(o.g(p) <= bound.weight / m * focus(p, m, gamma) + bound.focal_offset(gamma)? + ROUNDING);
    }

    #[test]
    fn as_the_paper_states_it_any_factor_will_do(rate in 0.001..0.499, p in probability(), a in 0.0..=1.0, gamma in gamma()) {
        prop_assert!(Observation::symmetric(rate).g(p) <= focus(p, a, gamma) - f64::ln(rate) + ROUNDING);
    }

    #[test]
    fn every_confidence_gives_some_bound(rate in 0.001..0.499, m in 0.001..0.999f64, p in probability()) {
        let (o, d): (_, f64) = (Observation::symmetric(rate), 1.0 - 2.0 * rate);
        let bound = |p: f64| -m * p.ln() + m * (m / d).ln() + (1.0 - m) * f64::ln((1.0 - m) / rate);
        prop_assert!(o.g(p) <= bound(p) + ROUNDING);
        let touch = m * rate / (d * (1.0 - m));
        prop_assert_eq!(touch <= 1.0, m <= d / (1.0 - rate));
        if touch <= 1.0 {
            assert_abs_diff_eq!(o.g(touch), bound(touch), epsilon = 1e-10);
        }
    }

    #[test]
    fn the_rescaled_focal_loss_is_a_bound_below_the_anchor(o in observation(), anchor in 0.01..0.99, share in 0.001..1.0, gamma in gamma()) {
        let (bound, p) = (o.bound(anchor), anchor * share);
        prop_assert!(o.g(p) <= focus(p, bound.weight, gamma) / f64::powf(1.0 - anchor, gamma) + bound.offset + ROUNDING);
    }
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn the_posterior_gives_a_touching_bound_for_any_matrix(
        rows in noise_rows(4), anchor in distribution(4), p in distribution(4), label in 0..4usize,
    ) {
        let noise = NoiseModel::matrix(rows.clone())?;
        let r = noise.posterior(&anchor, label)?;
        let bound = |p: &[f64]| -(0..4).map(|z| r[z] * (rows[z][label] * p[z] / r[z]).ln()).sum::<f64>();
        prop_assert!(noise.negative_log_likelihood(&p, label)? <= bound(&p) + ROUNDING);
        assert_abs_diff_eq!(noise.negative_log_likelihood(&anchor, label)?, bound(&anchor), epsilon = ROUNDING);
    }
}

#[test]
fn equation_9_fails_twice() {
    let o = Observation::symmetric(0.2);
    let bound = o.bound(0.6);
    // The tangent is below the likelihood, and differs from the weighted cross-entropy.
    let ours = [
        bound.weight,
        bound.offset,
        o.tangent(0.6, 0.3),
        o.g(0.3),
        upper(bound, 0.3),
    ];
    let expected = [
        0.6428571429,
        0.2514305943,
        0.9012470667,
        0.9675840263,
        1.0254131113,
    ];
    assert_abs_diff_eq!(ours[..], expected[..], epsilon = 1e-10);
}

#[test]
fn confidence_that_only_ranks_like_the_weight_is_no_bound() {
    let o = Observation::symmetric(0.05);
    let bound = o.bound(0.6);
    let m = bound.weight / 4.0;
    assert!(o.g(0.2) > focus(0.2, m, 2.0) + bound.offset + m * 2.0 / E + 0.1);
}

#[test]
fn tempting_constants_fail() {
    let o = Observation::symmetric(0.1);
    let Bound {
        weight: w,
        offset: c,
        ..
    } = o.bound(0.5);
    assert!(o.g(0.5) > focus(0.5, w, 2.0) + c + 0.1);
    assert!(o.g(0.7) > focus(0.7, w, 2.0) / 0.5f64.powi(2) + c + 0.1);
    assert!(o.g(0.5) > focus(0.5, w, 0.5) + c + w * 0.5 / E + 0.01);
}

#[test]
fn matching_value_and_slope_fails_even_locally() {
    let (o, anchor) = (Observation::symmetric(0.0), 0.05);
    let focal_slope = focal(2.0)
        .binary_gradient(logit(anchor), true, 1.0)
        .unwrap()
        / (anchor * (1.0 - anchor));
    let matched = |p| {
        o.g(anchor) + o.slope(anchor) / focal_slope * (focus(p, 1.0, 2.0) - focus(anchor, 1.0, 2.0))
    };
    for p in [0.049, 0.051] {
        assert!(o.g(p) > matched(p) + 1e-6);
    }
}

#[test]
fn lowering_the_focal_bound_can_raise_the_likelihood() {
    // Nine positives in ten, with no noise: 0.9 is the likeliest score, but 0.7 has less loss.
    let risk = |gamma, s: f64| 0.9 * focus(s, 1.0, gamma) + 0.1 * focus(1.0 - s, 1.0, gamma);
    assert!(risk(2.0, 0.7) < risk(2.0, 0.9) && risk(0.0, 0.7) > risk(0.0, 0.9));
}
