//! What minimises the loss, and the way back to a probability.

use approx::assert_abs_diff_eq;
use pfas_loss::FocusLoss;
use proptest::prelude::*;

use crate::{any_loss, best_score, distribution, focal, gamma, logit, probability, seeded};

fn confidences() -> impl Strategy<Value = [f64; 2]> {
    [0.05..=1.0, 0.05..=1.0]
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn correcting_the_minimiser_gives_the_probability(q in 0.001..0.999, m in confidences(), weights in confidences(), gamma in gamma()) {
        let loss = focal(gamma).with_class_weights(weights)?;
        assert_abs_diff_eq!(loss.correct_binary(best_score(&loss, q, m), m)?, q, epsilon = 1e-12);
    }

    #[test]
    fn the_correction_rises_with_the_score(s in 0.01..0.8, step in 0.001..0.1, m in confidences(), gamma in gamma()) {
        prop_assert!(focal(gamma).correct_binary(s, m)? < focal(gamma).correct_binary(s + step, m)?);
        prop_assert_eq!([focal(gamma).correct_binary(0.0, m)?, focal(gamma).correct_binary(1.0, m)?], [0.0, 1.0]);
    }

    #[test]
    fn cross_entropy_needs_no_correction(s in probability(), m in 0.01..=1.0) {
        assert_abs_diff_eq!(FocusLoss::cross_entropy().correct_binary(s, [m, m])?, s, epsilon = 1e-15);
    }

    #[test]
    fn focusing_keeps_the_side_but_shrinks_the_odds(q in 0.51..0.999, gamma in 0.1..6.0) {
        let s = best_score(&focal(gamma), q, [1.0, 1.0]);
        prop_assert!(0.5 < s && s < q);
    }

    #[test]
    fn confidence_built_from_the_label_shifts_the_odds(q in 0.01..0.99, m in confidences()) {
        let s = best_score(&FocusLoss::cross_entropy(), q, m);
        assert_abs_diff_eq!(logit(s), logit(q) + (m[1] / m[0]).ln(), epsilon = 1e-10);
    }

    #[test]
    fn scores_minimise_the_loss_under_their_corrected_distribution(
        (loss, scores, rival, m) in (2..6usize).prop_flat_map(|k| {
            (any_loss(k), distribution(k), distribution(k), prop::collection::vec(0.05..=1.0, k))
        }),
    ) {
        let q = loss.correct(&scores, &m)?;
        let classes = 0..q.len();
        let [logits, rival] = [scores, rival].map(|p| p.iter().map(|p| p.ln()).collect::<Vec<f64>>());
        for k in classes.clone() {
            let slope: f64 = classes.clone().map(|y| q[y] * loss.gradient(&logits, y, m[y]).unwrap()[k]).sum();
            assert_abs_diff_eq!(slope, 0.0, epsilon = 1e-12);
        }
        let risk = |z: &[f64]| classes.clone().map(|y| q[y] * loss.value(z, y, m[y]).unwrap()).sum::<f64>();
        prop_assert!(risk(&logits) <= risk(&rival) + 1e-12);
    }
}

#[test]
fn the_focal_loss_is_not_proper() {
    let scores = [0.1, 0.7, 0.895].map(|q| best_score(&focal(2.0), q, [1.0, 1.0]));
    assert_abs_diff_eq!(scores[..], [0.306, 0.578, 0.690][..], epsilon = 5e-4);
}

#[test]
fn confidence_built_from_the_label_can_reverse_the_call() {
    let scores = [0.0, 2.0].map(|gamma| best_score(&focal(gamma), 0.7, [0.75, 0.25]));
    assert_abs_diff_eq!(scores[..], [0.4375, 0.4765][..], epsilon = 5e-5);
}

#[test]
fn known_corrections() {
    let loss = focal(2.0);
    assert_abs_diff_eq!(
        loss.correct_binary(0.7, [0.4, 0.4]).unwrap(),
        0.9064375128,
        epsilon = 1e-10
    );
    let q = loss
        .correct(&[0.535169, 0.292693, 0.172139], &[1.0; 3])
        .unwrap();
    assert_abs_diff_eq!(q[..], [0.7, 0.2, 0.1][..], epsilon = 2e-6);
    assert_eq!(
        loss.correct(&[0.0, 1.0, 0.0], &[1.0; 3]).unwrap(),
        [0.0, 1.0, 0.0]
    );
}
