//! Checks on parameters and arguments, and the stored form.

use pfas_loss::{FocusLoss, NoiseModel};
use proptest::prelude::*;

use crate::{any_loss, assert_refused, focal, seeded};

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn parameters_survive_json(loss in any_loss(3)) {
        prop_assert_eq!(serde_json::from_str::<FocusLoss>(&serde_json::to_string(&loss)?)?, loss);
    }
}

#[test]
fn loading_fills_in_defaults_and_checks_the_rest() {
    let load = serde_json::from_str::<FocusLoss>;
    assert_eq!(load("{}").unwrap(), focal(2.0));
    let stored =
        r#"{"noise": {"model": "asymmetric", "false_positive": 0, "false_negative": 0.3}}"#;
    assert_eq!(
        load(stored).unwrap().noise(),
        Some(&NoiseModel::asymmetric(0.0, 0.3).unwrap())
    );
    for (text, words) in [
        (r#"{"gama": 1}"#, "unknown field"),
        (r#"{"gamma": -1}"#, "gamma is -1"),
        (r#"{"class_weights": [1]}"#, "two classes"),
        (
            r#"{"noise": {"model": "symmetric", "rate": 1}}"#,
            "noise rate",
        ),
        (
            r#"{"noise": {"model": "symmetric", "rate": 0, "x": 1}}"#,
            "unknown field",
        ),
        (
            r#"{"class_weights": [1, 1], "noise": {"model": "symmetric", "rate": 0.5}}"#,
            "noise rate",
        ),
    ] {
        let message = load(text).unwrap_err().to_string();
        assert!(message.contains(words), "{text}: {message}");
    }
}

#[test]
fn bad_parameters_are_refused() {
    for bad in [-0.1, f64::NAN, f64::INFINITY] {
        assert_refused(FocusLoss::new(bad), "gamma");
        assert_refused(focal(2.0).with_class_weights([1.0, bad]), "class weight");
        assert_refused(NoiseModel::symmetric(bad), "noise rate");
        assert_refused(NoiseModel::asymmetric(0.0, bad), "false negative");
    }
    let matrix =
        |rows: &[&[f64]]| NoiseModel::matrix(rows.iter().map(|row| row.to_vec()).collect());
    assert_refused(NoiseModel::asymmetric(0.3, 0.7), "less than 1");
    assert_refused(matrix(&[]), "two classes");
    assert_refused(matrix(&[&[1.0, 0.0], &[1.0]]), "a row");
    assert_refused(matrix(&[&[0.9, 0.2], &[0.1, 0.8]]), "sum");
    assert_refused(matrix(&[&[0.4, 0.6], &[0.6, 0.4]]), "too strong");
}

#[test]
fn bad_arguments_are_refused() {
    let (loss, noise) = (focal(2.0), NoiseModel::asymmetric(0.0, 0.2).unwrap());
    assert_refused(loss.binary(f64::NAN, true, 1.0), "logit");
    assert_refused(loss.binary_gradient(0.0, true, 1.1), "confidence");
    assert_refused(loss.value(&[], 0, 1.0), "two classes");
    assert_refused(loss.value(&[0.0; 2], 2, 1.0), "label 2");
    assert_refused(loss.correct_binary(1.2, [1.0, 1.0]), "score");
    assert_refused(loss.correct_binary(0.5, [0.0, 1.0]), "confidence");
    assert_refused(loss.correct(&[0.5, 0.6], &[1.0; 2]), "sum");
    assert_refused(loss.correct(&[0.5, 0.5], &[1.0; 3]), "3 classes");
    assert_refused(noise.bound(true, 0.0), "anchor");
    assert_refused(noise.posterior(&[1.0, 0.0], 1), "chance of the label");
    assert_refused(noise.negative_log_likelihood(&[1.0, 0.0], 2), "label 2");
    let weighted = loss.clone().with_class_weights([1.0, 2.0]).unwrap();
    assert_refused(weighted.value(&[0.0; 3], 2, 1.0), "class weights");
    assert_refused(
        loss.with_noise(noise).unwrap().value(&[0.0; 3], 2, 1.0),
        "noise model",
    );
}

#[test]
fn public_types_have_the_usual_traits() {
    fn plain<T: std::fmt::Debug + Clone + Send + Sync + serde::Serialize>() {}
    fn error<T: std::error::Error + Send + Sync>() {}
    plain::<(FocusLoss, NoiseModel, pfas_loss::Bound)>();
    error::<pfas_loss::Error>();
}
