use approx::assert_abs_diff_eq;
use pfas_eval::*;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{assert_refused, scored, seeded};

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn the_ranking_survives((labels, scores) in scored()) {
        let calibrator = Calibrator::fit(&labels, &scores)?;
        let calibrated: Vec<f64> = scores.iter().map(|&s| calibrator.probability(s)).collect();
        prop_assert_eq!(auc(&labels, &calibrated)?, auc(&labels, &scores)?);
        prop_assert_eq!(serde_json::from_str::<Calibrator>(&serde_json::to_string(&calibrator)?)?, calibrator);
    }

    #[test]
    fn units_of_scores_and_weights_do_not_matter((labels, scores) in scored(), power in -100..100) {
        let scale = 10f64.powi(power);
        let moved: Vec<f64> = scores.iter().map(|s| (s - 40.0) * scale).collect();
        let plain = Calibrator::fit(&labels, &scores)?;
        let scaled = Calibrator::fit_weighted(&labels, &moved, &vec![scale; labels.len()])?;
        for (&a, &b) in scores.iter().zip(&moved) {
            assert_abs_diff_eq!(plain.probability(a), scaled.probability(b), epsilon = 1e-6);
        }
    }

    #[test]
    fn a_weight_of_zero_leaves_a_sample_out((mut labels, mut scores) in scored()) {
        let without = Calibrator::fit(&labels, &scores)?;
        let mut weights = vec![1.0; labels.len()];
        labels.push(false);
        scores.push(1e9);
        weights.push(0.0);
        prop_assert_eq!(Calibrator::fit_weighted(&labels, &scores, &weights)?, without);
    }

    #[test]
    fn any_finite_input_gives_probabilities(
        samples in prop::collection::vec((any::<f64>(), any::<f64>()), 2..8),
    ) {
        let labels: Vec<bool> = (0..samples.len()).map(|i| i % 2 == 0).collect();
        let (scores, weights): (Vec<f64>, Vec<f64>) =
            samples.into_iter().map(|(s, w)| (s, w.abs().max(f64::MIN_POSITIVE))).unzip();
        let calibrator = Calibrator::fit_weighted(&labels, &scores, &weights)?;
        prop_assert!(scores.iter().all(|&s| (0.0..=1.0).contains(&calibrator.probability(s))));
    }
}

#[test]
fn a_known_curve_is_recovered() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let truth = Calibrator::new(2.0, -1.0).unwrap();
    let scores: Vec<f64> = (0..50_000).map(|_| rng.random_range(-3.0..3.0)).collect();
    let labels: Vec<bool> = scores
        .iter()
        .map(|&s| rng.random_bool(truth.probability(s)))
        .collect();
    let fitted = Calibrator::fit(&labels, &scores).unwrap();
    assert_abs_diff_eq!(fitted.slope(), 2.0, epsilon = 0.06);
    assert_abs_diff_eq!(fitted.intercept(), -1.0, epsilon = 0.06);
}

#[test]
fn separable_scores_reach_the_smoothed_targets() {
    let labels = [false, false, true, true, true];
    let fitted = Calibrator::fit(&labels, &labels.map(f64::from)).unwrap();
    assert_abs_diff_eq!(fitted.probability(0.0), 1.0 / 4.0, epsilon = 1e-7);
    assert_abs_diff_eq!(fitted.probability(1.0), 4.0 / 5.0, epsilon = 1e-7);
}

#[test]
fn one_far_score_does_not_flatten_the_rest() {
    let labels: Vec<bool> = (0..1000).map(|i| i >= 500).collect();
    let mut scores: Vec<f64> = (0..1000).map(|i| f64::from(i - 500) / 100.0).collect();
    scores[999] = 1000.0;
    let fitted = Calibrator::fit(&labels, &scores).unwrap();
    assert!(
        fitted.probability(-2.0) < 0.05 && fitted.probability(2.0) > 0.95,
        "{fitted:?}"
    );
}

#[test]
fn constant_or_backwards_scores_give_the_base_rate() {
    let labels: Vec<bool> = (0..1000).map(|i| i < 800).collect();
    let constant = Calibrator::fit(&labels, &[0.1; 1000]).unwrap();
    assert_eq!(constant.slope(), 0.0);
    assert_abs_diff_eq!(constant.probability(7.0), 0.8, epsilon = 1e-4);

    let rising: Vec<f64> = (0..1000).map(f64::from).collect();
    let backwards = Calibrator::fit(&labels, &rising).unwrap();
    let (low, high) = (backwards.probability(0.0), backwards.probability(999.0));
    assert!(0.798 < low && low < high && high < 0.802, "{low} {high}");
}

#[test]
fn bad_input_is_refused_also_on_loading() {
    let fit = |weights: &[f64]| Calibrator::fit_weighted(&[false, true], &[0.0, 1.0], weights);
    assert_refused(fit(&[1.0, -1.0]), "weight at index 1");
    assert_refused(fit(&[1.0, 0.0]), "both classes");
    assert_refused(fit(&[1.0]), "weights");
    assert_refused(Calibrator::new(f64::NAN, 0.0), "slope");
    assert_refused(Calibrator::new(1.0, f64::INFINITY), "intercept");
    for text in [
        r#"{"slope":-1,"intercept":0}"#,
        r#"{"slope":1}"#,
        r#"{"slope":1,"intercept":0,"x":1}"#,
    ] {
        assert!(serde_json::from_str::<Calibrator>(text).is_err(), "{text}");
    }
}
