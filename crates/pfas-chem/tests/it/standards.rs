//! Standards and the hazard index.

use pfas_chem::{Matrix, Measurement, Sample, Standard, Verdict};

use crate::{assert_says, read};

/// Screens PFOS, PFOA, PFHxS, PFNA, HFPO-DA and PFBS, in ng/L.
fn assess(standard: &str, cells: &str) -> pfas_chem::HazardIndex {
    let file = read(&format!(
        "Sample,Unit,PFOS,PFOA,PFHxS,PFNA,GenX,PFBS\nA,ng/L,{cells}"
    ));
    Standard::named(standard)
        .unwrap()
        .assess(&file.samples[0])
        .unwrap()
}

#[test]
fn the_bounds_decide_the_verdict() {
    for (cells, low, high, verdict) in [
        ("2,<1,5,<1,<1,200", 1.1, 1.55, Verdict::Above),
        ("4,<1,<1,<1,<1,<200", 1.0, 1.65, Verdict::Above),
        ("1,<1,<1,<1,<1,<200", 0.25, 0.9, Verdict::Below),
        ("1,<4,<1,<1,<1,<200", 0.25, 1.65, Verdict::Indeterminate),
        (
            "1,ND,<1,<1,<1,<200",
            0.25,
            f64::INFINITY,
            Verdict::Indeterminate,
        ),
        (
            ">1,<1,<1,<1,<1,<200",
            0.25,
            f64::INFINITY,
            Verdict::Indeterminate,
        ),
        ("1,,<1,<1,<1,<200", 0.25, 0.65, Verdict::Indeterminate),
    ] {
        let index = assess("epa-2024-screening", cells);
        assert_eq!(
            (index.low, index.high, index.verdict),
            (low, high, verdict),
            "{cells}"
        );
    }
}

#[test]
fn labels_follow_the_low_bound() {
    for (pfos, label, ternary, uncertain) in [
        ("1", false, 0, false),
        ("<8", false, 0, true),
        ("4000", true, 1, false),
        ("4004", true, 2, false),
    ] {
        let index = assess("epa-2024-screening", &format!("{pfos},,,,,"));
        assert_eq!(
            (
                index.label(),
                index.ternary_label(),
                index.is_uncertain_negative()
            ),
            (label, ternary, uncertain),
            "{pfos}"
        );
    }
}

#[test]
fn the_rules_own_index_rounds_and_needs_a_mixture() {
    assert_eq!(
        assess("epa-2024-index", "900,900,7,7,<0.1,<1").verdict,
        Verdict::Below
    );
    assert_eq!(
        assess("epa-2024-index", "1,1,8,7,<0.1,<1").verdict,
        Verdict::Above
    );
    assert!(!assess("epa-2024-index", "1,1,80,<1,<1,<1").label());
}

#[test]
fn single_limits_are_not_summed() {
    assert_eq!(
        assess("michigan-rule-57", "12,170,210,30,,1").verdict,
        Verdict::Below
    );
    assert_eq!(
        assess("michigan-rule-57", "12.1,1,1,1,,1").verdict,
        Verdict::Above
    );
    let eu = assess("eu-2020-sum", "30,30,30,30,900,1");
    assert_eq!(
        (eu.low, eu.verdict, eu.not_analysed.len()),
        (1.21, Verdict::Above, 15)
    );
}

#[test]
fn a_standard_applies_only_to_its_matrix_and_analytes() {
    let standard = Standard::named("focus-fish").unwrap();
    let assess = |matrix, analyte: &str| {
        let mut sample = Sample::new("A", matrix);
        sample
            .set(analyte.parse().unwrap(), Measurement::Detected(0.056))
            .unwrap();
        standard.assess(&sample)
    };
    assert!(assess(Matrix::Tissue, "PFOS").unwrap().label());
    for matrix in [Matrix::Water, Matrix::Soil, Matrix::DryTissue] {
        assert_says(assess(matrix, "PFOS").unwrap_err(), &["is for tissue"]);
    }
    assert_says(
        assess(Matrix::Tissue, "PFOA").unwrap_err(),
        &["none of the standard's analytes"],
    );
    assert!(
        Sample::new("A", Matrix::Water)
            .set("PFOS".parse().unwrap(), Measurement::Detected(f64::NAN))
            .is_err()
    );
}

#[test]
fn a_users_standard_is_checked() {
    assert!(
        Standard::bundled()
            .all(|standard| !standard.date().is_empty() && !standard.source().is_empty())
    );
    assert_says(Standard::named("epa").unwrap_err(), &["epa-2024-index"]);
    for (rest, cause) in [
        ("unit = 'ng/L'\nthresholds = { PFOS = nan }", "positive"),
        ("unit = 'ng/L'\nthresholds = { PFOS = 0 }", "positive"),
        ("unit = 'ng/L'\nthresholds = { PFOZ = 1 }", "PFOZ"),
        (
            "unit = 'ng/L'\nthresholds = { GenX = 1, HFPO-DA = 2 }",
            "two thresholds",
        ),
        ("unit = 'ng/L'\nthresholds = {}", "at least 1"),
        ("unit = 'ng/g'\nthresholds = { PFOS = 1 }", "does not suit"),
        ("thresholds = { PFOS = 1 }", "unit"),
    ] {
        assert_says(
            Standard::from_toml(&format!(
                "name = 'own'\ndate = 2025\nsource = 'plan'\nmatrix = 'water'\n{rest}"
            ))
            .unwrap_err(),
            &[cause],
        );
    }
}
