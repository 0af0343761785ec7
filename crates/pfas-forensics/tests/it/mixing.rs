//! Mixing shares and ratios, where the answer is known exactly.

use approx::assert_abs_diff_eq;
use pfas_chem::Measurement;
use pfas_forensics::{Library, Mixer, Mixture, Ratio, ratios};

use crate::sample;

fn unmix(values: &[f64]) -> Option<Mixture> {
    let named = |id, values: &[f64]| {
        sample(
            id,
            &["PFOS", "PFHxS", "PFOA", "PFBA", "PFNA"]
                .into_iter()
                .zip(values.iter().copied())
                .collect::<Vec<_>>(),
        )
    };
    let sources = [
        named("a", &[6.0, 3.0, 1.0, 0.0, 0.0]),
        named("b", &[100.0, 0.0, 700.0, 200.0, 0.0]),
    ];
    Mixer::new(&Library::of_sources(sources).unwrap())
        .unwrap()
        .unmix(&[named("blend", values)])
        .unwrap()
        .remove(0)
}

fn estimates(mixture: &Mixture) -> [f64; 3] {
    [mixture.shares[0], mixture.shares[1], mixture.unexplained].map(|share| share.estimate)
}

#[test]
fn an_exact_blend_is_recovered_by_mass() {
    let mixture = unmix(&[25.0, 9.0, 52.0, 14.0, 0.0]).unwrap();
    assert_abs_diff_eq!(estimates(&mixture)[..], [0.3, 0.7, 0.0], epsilon = 1e-9);
    let share = mixture.shares[0];
    assert!((0.1..0.28).contains(&share.low) && (0.32..0.5).contains(&share.high));
}

#[test]
fn a_foreign_analyte_is_unexplained() {
    assert_abs_diff_eq!(
        estimates(&unmix(&[25.0, 9.0, 52.0, 14.0, 100.0]).unwrap())[..],
        [0.15, 0.35, 0.5],
        epsilon = 1e-9
    );
}

#[test]
fn an_analyte_not_analysed_is_left_out_and_two_detects_are_too_few() {
    assert_abs_diff_eq!(
        estimates(&unmix(&[25.0, 9.0, 52.0]).unwrap())[..],
        [30.0 / 86.0, 56.0 / 86.0, 0.0],
        epsilon = 1e-9
    );
    assert_eq!(unmix(&[6.0, 3.0, 0.0, 0.0, 0.0]), None);
}

#[test]
fn a_ratio_with_a_non_detect_is_a_bound() {
    let mut sample = sample(
        "a",
        &[
            ("PFOS", 10.0),
            ("PFHxS", 4.0),
            ("PFHxA", 7.0),
            ("PFBS", 0.0),
        ],
    );
    sample
        .set("PFOA".parse().unwrap(), Measurement::BelowLimit(Some(2.0)))
        .unwrap();
    use Ratio::{GreaterThan, LessThan, Unknown, Value};
    assert_eq!(
        ratios(&sample),
        [
            Value(2.5),
            LessThan(0.2),
            GreaterThan(3.5),
            Unknown,
            Unknown,
            Unknown,
            Value(0.5)
        ]
    );
    assert_eq!(
        [LessThan(0.2), Value(123.45), Unknown].map(|ratio| ratio.to_string()),
        ["<0.200", "123", ""]
    );
}
