use approx::assert_abs_diff_eq;
use pfas_eval::*;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{assert_refused, scored, seeded};

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn auc_counts_every_pair((labels, scores) in scored()) {
        let of = |class: bool| (0..labels.len()).filter(|&i| labels[i] == class).map(|i| scores[i]).collect::<Vec<_>>();
        let (positives, negatives) = (of(true), of(false));
        let wins: f64 = (positives.iter())
            .flat_map(|p| negatives.iter().map(move |n| f64::from(p > n) + f64::from(p == n) / 2.0))
            .sum();
        prop_assert_eq!(auc(&labels, &scores)?, wins / (positives.len() * negatives.len()) as f64);
    }

    #[test]
    fn the_constant_scores_its_prevalence((labels, _) in scored()) {
        let baseline = BinaryScores::always_positive(&labels)?;
        let share = labels.iter().filter(|&&label| label).count() as f64 / labels.len() as f64;
        prop_assert_eq!((baseline.prevalence, baseline.accuracy, baseline.auc), (share, share, 0.5));
        assert_abs_diff_eq!(baseline.macro_f1, share / (1.0 + share), epsilon = 1e-15);
    }

    #[test]
    fn macro_f1_is_at_most_the_mean_of_precision_and_recall(
        pairs in prop::collection::vec((0..4usize, 0..4usize), 1..50),
    ) {
        let (truth, predicted): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let mean = ConfusionMatrix::new(&truth, &predicted, 4)?.macro_average();
        prop_assert!(mean.f1 <= (mean.precision + mean.recall) / 2.0 + 1e-15);
        prop_assert!(mean.iou <= mean.f1);
    }

    #[test]
    fn a_summary_holds_each_score_and_survives_json((labels, scores) in scored()) {
        let summary = BinaryScores::at_threshold(&labels, &scores, 0.5)?;
        let calls: Vec<bool> = scores.iter().map(|&s| s >= 0.5).collect();
        let matrix = ConfusionMatrix::binary(&labels, &calls)?;
        prop_assert_eq!(summary.macro_recall, matrix.balanced_accuracy());
        prop_assert_eq!(summary.brier, Some(brier(&labels, &scores)?));
        prop_assert_eq!(summary.brier_skill, Some(brier_skill(&labels, &scores)?));
        prop_assert_eq!(summary.ece, Some(expected_calibration_error(&labels, &scores, 10)?));
        prop_assert_eq!(&summary.confusion, &matrix);
        prop_assert_eq!(serde_json::from_str::<BinaryScores>(&serde_json::to_string(&summary)?)?, summary);
    }
}

#[test]
fn the_constant_on_the_papers_class_balance() {
    let labels: Vec<bool> = (0..866).map(|i| i < 775).collect();
    let s = BinaryScores::always_positive(&labels).unwrap();
    let ours = [
        s.accuracy,
        s.positive.f1,
        s.macro_f1,
        s.macro_iou,
        s.macro_precision,
        s.macro_recall,
    ];
    let expected = [0.8949, 0.9445, 0.4723, 0.4475, 0.4475, 0.5];
    assert_abs_diff_eq!(ours[..], expected[..], epsilon = 5e-5);
}

#[test]
fn rows_are_true_classes_and_columns_are_calls() {
    let matrix = ConfusionMatrix::from_rows(vec![vec![8, 1], vec![11, 45]]).unwrap();
    let [negative, positive] = matrix.per_class()[..] else {
        panic!()
    };
    assert_eq!(
        (negative.precision, negative.recall, negative.iou),
        (8.0 / 19.0, 8.0 / 9.0, 0.4)
    );
    assert_eq!(
        (positive.precision, positive.recall, positive.support),
        (45.0 / 46.0, 45.0 / 56.0, 56)
    );
    assert_eq!(matrix.accuracy(), 53.0 / 65.0);
    let one_miss = ConfusionMatrix::binary(&[true], &[false]).unwrap();
    assert_eq!(serde_json::to_string(&one_miss).unwrap(), "[[0,0],[1,0]]");
}

#[test]
fn ece_flatters_a_constant_and_blames_a_calibrated_model() {
    let labels: Vec<bool> = (0..60).map(|i| i < 45).collect();
    assert_eq!(
        expected_calibration_error(&labels, &[0.75; 60], 10),
        Ok(0.0)
    );
    assert_eq!(brier_skill(&labels, &[0.75; 60]), Ok(0.0));

    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut calibrated = || {
        let probabilities: Vec<f64> = (0..60).map(|_| rng.random::<f64>().powf(0.25)).collect();
        let labels: Vec<bool> = probabilities.iter().map(|&p| rng.random_bool(p)).collect();
        expected_calibration_error(&labels, &probabilities, 10).unwrap()
    };
    let mean = (0..500).map(|_| calibrated()).sum::<f64>() / 500.0;
    assert!((0.07..0.11).contains(&mean), "{mean}");
}

#[test]
fn agreement_is_the_share_of_equal_calls() {
    assert_eq!(overlap_agreement(&[0, 1, 2, 2], &[0, 2, 2, 2]), Ok(0.75));
    assert_eq!(overlap_agreement(&[true; 9], &[true; 9]), Ok(1.0));
}

#[test]
fn scores_that_are_not_probabilities_are_still_ranked() {
    let summary = BinaryScores::at_threshold(&[false, true], &[-0.1, 1.2], 0.5).unwrap();
    assert_eq!(
        (summary.auc, summary.brier, summary.brier_skill, summary.ece),
        (1.0, None, None, None)
    );
    assert_eq!(auc(&[false, true], &[-0.0, 0.0]), Ok(0.5));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let both = [false, true];
    assert_refused(auc(&[], &[]), "no samples");
    assert_refused(auc(&both, &[0.1]), "1 scores, but 2");
    assert_refused(auc(&both, &[0.1, f64::NAN]), "index 1 is NaN");
    assert_refused(
        auc(&[true, true], &[0.1, 0.2]),
        "all 2 samples are positive",
    );
    assert_refused(brier_skill(&[false], &[0.1]), "negative");
    assert_refused(brier(&both, &[0.1, 1.5]), "1.5");
    assert_refused(expected_calibration_error(&both, &[0.1, 0.5], 0), "bins");
    assert_refused(
        BinaryScores::at_threshold(&both, &[0.1, 0.5], f64::NAN),
        "threshold",
    );
    assert_refused(BinaryScores::new(&both, &[0.1, 0.5], &[true]), "calls");
    assert_refused(
        ConfusionMatrix::new(&[0, 1], &[0, 2], 2),
        "predicted class at index 1",
    );
    assert_refused(ConfusionMatrix::new(&[0], &[0], usize::MAX), "4096");
    assert_refused(overlap_agreement::<u8>(&[], &[]), "no samples");
    for rows in [
        "[]",
        "[[0]]",
        "[[1,2],[3]]",
        "[[18446744073709551615,1],[1,1]]",
    ] {
        assert!(
            serde_json::from_str::<ConfusionMatrix>(rows).is_err(),
            "{rows}"
        );
    }
}
