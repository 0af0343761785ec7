//! The noise models, EM and the forward-corrected loss.

use approx::assert_abs_diff_eq;
use pfas_loss::{FocusLoss, NoiseModel};
use proptest::prelude::*;

use crate::{
    assert_refused, best_score, distribution, error_rates, focal, gamma, logit, probability, seeded,
};

fn expected_likelihood(noise: &NoiseModel, q: f64, s: f64) -> f64 {
    let cost = |label| noise.negative_log_likelihood(&[1.0 - s, s], label).unwrap();
    q * cost(1) + (1.0 - q) * cost(0)
}

/// Minimises cross-entropy with the weights of the bounds that touch at `s`.
fn em_round(noise: &NoiseModel, q: f64, s: f64) -> f64 {
    let positive = q * noise.bound(true, s).unwrap().weight;
    let negative = (1.0 - q) * noise.bound(false, 1.0 - s).unwrap().weight;
    (positive / (positive + negative)).clamp(1e-15, 1.0 - 1e-15)
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn equal_rates_give_equation_2(rate in 0.0..0.499, s in probability()) {
        for noise in [NoiseModel::symmetric(rate)?, NoiseModel::asymmetric(rate, rate)?] {
            assert_abs_diff_eq!(noise.observed(&[1.0 - s, s])?[1], rate + (1.0 - 2.0 * rate) * s, epsilon = 1e-15);
        }
    }

    #[test]
    fn the_inverse_round_trips((e0, e1) in error_rates(), s in probability()) {
        let noise = NoiseModel::asymmetric(e0, e1)?;
        let q = noise.observed(&[1.0 - s, s])?[1];
        assert_abs_diff_eq!(q, e0 + (1.0 - e0 - e1) * s, epsilon = 1e-15);
        assert_abs_diff_eq!(noise.clean_probability(q)?, s, epsilon = 1e-10);
    }

    #[test]
    fn rates_that_sum_to_one_or_more_are_refused(e0 in 0.0..=1.0, share in 0.0..=1.0) {
        assert_refused(NoiseModel::asymmetric(e0, 1.0 - e0 * share), "less than 1");
    }

    #[test]
    fn uniform_noise_has_its_closed_form(clean in (2..7usize).prop_flat_map(distribution), rate in 0.0..1.0) {
        let k = clean.len() as f64;
        let observed = NoiseModel::symmetric(rate)?.observed(&clean);
        prop_assert_eq!(observed.is_ok(), rate < (k - 1.0) / k);
        for (q, p) in observed.into_iter().flatten().zip(clean) {
            assert_abs_diff_eq!(q, rate / (k - 1.0) + (1.0 - k * rate / (k - 1.0)) * p, epsilon = 1e-15);
        }
    }

    #[test]
    fn a_fixed_confidence_does_not_move_the_minimiser(q in 0.01..0.99, m in 0.01..1.0, gamma in gamma()) {
        assert_abs_diff_eq!(best_score(&focal(gamma), q, [m, m]), best_score(&focal(gamma), q, [1.0, 1.0]), epsilon = 1e-12);
    }

    #[test]
    fn forward_correction_is_the_noisy_likelihood((e0, e1) in error_rates(), s in 0.001..0.999, label: bool) {
        let noise = NoiseModel::asymmetric(e0, e1)?;
        let expected = noise.negative_log_likelihood(&[1.0 - s, s], label.into())?;
        assert_abs_diff_eq!(FocusLoss::cross_entropy().with_noise(noise)?.binary(logit(s), label, 1.0)?, expected, epsilon = 1e-12);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn em_and_forward_correction_reach_the_clean_probability(
        rates in prop_oneof![(0.0..0.35).prop_map(|rate| (rate, rate)), (0.0..0.35, 0.0..0.35)],
        q in 0.001..0.999,
        mut s in 0.01..0.99,
    ) {
        let noise = NoiseModel::asymmetric(rates.0, rates.1)?;
        let clean = f64::clamp((q - rates.0) / (1.0 - rates.0 - rates.1), 0.0, 1.0);
        assert_abs_diff_eq!(noise.clean_probability(q)?, clean, epsilon = 1e-12);
        for _ in 0..3000 {
            let next = em_round(&noise, q, s);
            prop_assert!(expected_likelihood(&noise, q, next) <= expected_likelihood(&noise, q, s) + 1e-14);
            s = next;
        }
        // EM slows to a crawl where the minimiser just reaches 0 or 1.
        assert_abs_diff_eq!(s, clean, epsilon = 1e-3);
        let forward = FocusLoss::cross_entropy().with_noise(noise)?;
        assert_abs_diff_eq!(best_score(&forward, q, [1.0, 1.0]), clean, epsilon = 1e-9);
    }
}

#[test]
fn weighted_cross_entropy_learns_the_noise() {
    let noise = NoiseModel::symmetric(0.2).unwrap();
    let q = noise.observed(&[0.1, 0.9]).unwrap()[1];
    assert_abs_diff_eq!(
        best_score(&FocusLoss::cross_entropy(), q, [0.6, 0.6]),
        0.74,
        epsilon = 1e-12
    );
    assert_abs_diff_eq!(
        (0..500).fold(0.5, |s, _| em_round(&noise, q, s)),
        0.9,
        epsilon = 1e-12
    );
}

#[test]
fn no_single_rate_describes_a_detection_limit() {
    // One rate always leaves an even chance even; missed detections do not.
    let even = |noise: NoiseModel| noise.observed(&[0.5, 0.5]).unwrap()[1];
    assert_abs_diff_eq!(even(NoiseModel::symmetric(0.3).unwrap()), 0.5);
    assert_abs_diff_eq!(even(NoiseModel::asymmetric(0.0, 0.3).unwrap()), 0.35);
}
