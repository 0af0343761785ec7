use approx::assert_abs_diff_eq;
use pfas_eval::*;
use proptest::prelude::*;

use crate::{assert_refused, scored, seeded};

/// The scores at every distinct cut, from the lowest up.
fn every_cut(labels: &[bool], scores: &[f64]) -> Vec<BinaryScores> {
    let mut cuts = [scores, &[f64::INFINITY]].concat();
    cuts.sort_by(f64::total_cmp);
    let score = |&cut: &f64| BinaryScores::at_threshold(labels, scores, cut).unwrap();
    cuts.iter().map(score).collect()
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn the_choice_is_the_lowest_best_cut((labels, scores) in scored()) {
        let cuts = every_cut(&labels, &scores);
        let best = cuts.iter().map(|cut| cut.macro_f1).fold(0.0, f64::max);
        let expected = cuts.iter().find(|cut| cut.macro_f1 > best - 1e-12).unwrap();
        let threshold = macro_f1_threshold(&labels, &scores)?;
        prop_assert_eq!(&BinaryScores::at_threshold(&labels, &scores, threshold.value)?, expected);
        prop_assert_eq!(threshold.recall, expected.positive.recall);
        assert_abs_diff_eq!(threshold.macro_f1, best, epsilon = 1e-15);
    }

    #[test]
    fn a_required_recall_gets_the_highest_cut_that_meets_it((labels, scores) in scored(), tenths in 1..=10) {
        let recall = f64::from(tenths) / 10.0;
        let cuts = every_cut(&labels, &scores);
        let expected = cuts.iter().rfind(|cut| cut.positive.recall >= recall).unwrap();
        let threshold = recall_threshold(&labels, &scores, recall)?;
        prop_assert_eq!(&BinaryScores::at_threshold(&labels, &scores, threshold.value)?, expected);
    }

    #[test]
    fn the_order_of_samples_does_not_matter((mut labels, mut scores) in scored()) {
        let before = macro_f1_threshold(&labels, &scores)?;
        labels.reverse();
        scores.reverse();
        prop_assert_eq!(macro_f1_threshold(&labels, &scores)?, before);
    }
}

#[test]
fn macro_f1_resists_the_constant_that_class_one_f1_prefers() {
    let labels: Vec<bool> = (0..200).map(|i| i % 10 != 5).collect();
    let useless: Vec<f64> = (0..200).map(f64::from).collect();
    let cuts = every_cut(&labels, &useless);
    assert!(
        cuts.iter()
            .all(|cut| cut.positive.f1 <= cuts[0].positive.f1)
    );
    assert!(macro_f1_threshold(&labels, &useless).unwrap().recall < 1.0);
}

#[test]
fn neighbouring_and_extreme_floats_are_separated() {
    for scores in [
        [1.0, 1f64.next_up()],
        [f64::MIN, f64::MAX],
        [f64::MAX.next_down(), f64::MAX],
    ] {
        let threshold = macro_f1_threshold(&[false, true], &scores).unwrap();
        assert_eq!(scores.map(|score| threshold.call(score)), [false, true]);
    }
}

#[test]
fn constant_scores_give_the_commoner_call() {
    let call = |labels: &[bool]| {
        macro_f1_threshold(labels, &vec![0.3; labels.len()])
            .unwrap()
            .call(0.3)
    };
    assert!(call(&[true, true, false]));
    assert!(!call(&[true, false, false]));
    assert!(call(&[true, false]));
}

#[test]
fn bad_input_is_refused() {
    assert_refused(macro_f1_threshold(&[true], &[0.5]), "both classes");
    for recall in [0.0, 1.1, f64::NAN] {
        assert_refused(
            recall_threshold(&[false, true], &[0.1, 0.9], recall),
            "recall",
        );
    }
}
