//! The answers of scikit-learn and scipy, as written by `tests/peers/make_answers.py`.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use pfas_eval::*;
use serde::de::DeserializeOwned;
use serde_json::Value;

fn answers<T: DeserializeOwned>(key: &str) -> T {
    get(
        &serde_json::from_str(include_str!("../peers/answers.json")).unwrap(),
        key,
    )
}

fn get<T: DeserializeOwned>(case: &Value, key: &str) -> T {
    T::deserialize(&case[key]).unwrap()
}

#[test]
fn confusion_scores_equal_scikit_learn() {
    for case in answers::<[Value; 4]>("confusion") {
        let [truth, predicted] = ["truth", "predicted"].map(|key| get::<Vec<usize>>(&case, key));
        let matrix = ConfusionMatrix::new(&truth, &predicted, 5).unwrap();
        assert_relative_eq!(matrix.accuracy(), get(&case, "accuracy"));
        assert_relative_eq!(matrix.balanced_accuracy(), get(&case, "balanced_accuracy"));
        let mut expected: Vec<[f64; 4]> = get(&case, "per_class");
        expected.push(get(&case, "macro"));
        let ours = matrix
            .per_class()
            .into_iter()
            .chain([matrix.macro_average()]);
        for (s, theirs) in ours.zip(expected) {
            assert_abs_diff_eq!(
                [s.iou, s.f1, s.precision, s.recall][..],
                theirs[..],
                epsilon = 1e-14
            );
        }
    }
}

#[test]
fn binary_scores_and_calibration_equal_scikit_learn() {
    for case in answers::<[Value; 3]>("binary") {
        let labels: Vec<bool> = get(&case, "labels");
        let [scores, weights] = ["scores", "weights"].map(|key| get::<Vec<f64>>(&case, key));
        for (key, ours) in [
            ("auc", auc(&labels, &scores)),
            ("brier", brier(&labels, &scores)),
            ("brier_skill", brier_skill(&labels, &scores)),
            ("ece", expected_calibration_error(&labels, &scores, 8)),
        ] {
            assert_abs_diff_eq!(ours.unwrap(), get(&case, key), epsilon = 1e-14);
        }
        for (key, ours) in [
            ("platt", Calibrator::fit(&labels, &scores)),
            (
                "weighted_platt",
                Calibrator::fit_weighted(&labels, &scores, &weights),
            ),
        ] {
            let (ours, theirs) = (ours.unwrap(), get::<[f64; 2]>(&case, key));
            assert_abs_diff_eq!(
                [ours.slope(), ours.intercept()][..],
                theirs[..],
                epsilon = 1e-5
            );
        }
    }
}

#[test]
fn wilcoxon_equals_scipy() {
    for case in answers::<[Value; 5]>("wilcoxon") {
        let test = wilcoxon(&get::<Vec<f64>>(&case, "differences")).unwrap();
        let ours = [test.p_two_sided, test.p_greater, test.p_less];
        assert_relative_eq!(
            ours[..],
            get::<[f64; 3]>(&case, "p")[..],
            max_relative = 1e-9
        );
    }
}

#[test]
fn bootstrap_agrees_with_scipy_to_sampling_error() {
    let case: Value = answers("bootstrap");
    let values: Vec<f64> = get(&case, "values");
    let sites: Vec<usize> = (0..values.len()).collect();
    let mean =
        |rows: &[usize]| Some(rows.iter().map(|&i| values[i]).sum::<f64>() / rows.len() as f64);
    let ours = Bootstrap::new(0)
        .resamples(50_000)
        .interval(&sites, mean)
        .unwrap();
    let theirs: [f64; 2] = get(&case, "interval");
    assert_abs_diff_eq!([ours.low, ours.high][..], theirs[..], epsilon = 0.006);
}
