//! The published recipe and its parts.

use approx::assert_abs_diff_eq;
use pfas_chem::{Analyte, Table, TableOptions};
use pfas_forensics::{
    Convergence, Fingerprint, Flag, Library, Origin, Recipe, autoclassify, synthetic,
};
use proptest::prelude::*;

use crate::{data, provenance, quick, sample, seeded};

const NAMES: [&str; 4] = ["PFBA", "PFOA", "PFHxS", "PFOS"];

fn four(id: &str, values: &[f64]) -> pfas_chem::Sample {
    sample(
        id,
        &NAMES
            .into_iter()
            .zip(values.iter().copied())
            .collect::<Vec<_>>(),
    )
}

fn fingerprint(values: &[f64]) -> Fingerprint {
    Fingerprint::new(
        &four("a", values),
        &NAMES.map(|name| name.parse::<Analyte>().unwrap()),
    )
}

#[test]
fn a_missing_dominant_analyte_distorts_a_fingerprint() {
    let (whole, part) = (
        fingerprint(&[1.0, 0.5, 0.2, 10.0]),
        fingerprint(&[1.0, 0.5, 0.2]),
    );
    assert_eq!(part.values(), [Some(1.0), Some(0.5), Some(0.2), None]);
    assert_abs_diff_eq!(
        whole.ssd(&part),
        0.81 + 0.2025 + 0.0324 + 1.0,
        epsilon = 1e-12
    );
}

#[test]
fn a_cut_must_be_exceeded() {
    let flags = [0.5, 0.501, 2.0, 2.001, 3.0, 3.001].map(|ssd| Flag::from_ssd_min(Some(ssd)));
    use Flag::{Clear, LowCertainty, Unlike, VeryLowCertainty};
    assert_eq!(
        flags,
        [
            Clear,
            LowCertainty,
            LowCertainty,
            VeryLowCertainty,
            VeryLowCertainty,
            Unlike
        ]
    );
}

#[test]
#[ignore = "needs PFAS_DATA"]
fn every_printed_row_gets_its_printed_flag() {
    let table = Table::read(
        data("reference/kibbey_tables.csv"),
        &TableOptions::default(),
    )
    .unwrap();
    let [ssd, flag] = ["ssd1", "flag"].map(|name| table.require(name).unwrap());
    assert_eq!(table.len(), 188);
    for row in table.rows() {
        assert_eq!(
            Flag::from_ssd_min(row.number(ssd).unwrap()).to_string(),
            row.text(flag)
        );
    }
}

#[test]
fn results_follow_the_papers_definitions() {
    let classifier = quick()
        .trees(10)
        .recipe(Recipe::Paper)
        .fit(&synthetic::library(0))
        .unwrap();
    let classes = classifier.outcomes();
    assert!(
        classes.contains(&"SYNTHETIC_airport_(A)") && !classes.contains(&"SYNTHETIC_airport_(nA)")
    );
    let mut results = classifier.classify(&synthetic::unknowns(0)).unwrap();
    let empty = results.pop().unwrap();
    assert_eq!(
        (empty.flag(), empty.class(), empty.p_afff),
        (Flag::NoDetects, None, None)
    );
    for result in &results {
        let afff = classes
            .iter()
            .zip(&result.probabilities)
            .filter(|(class, _)| class.ends_with("_(A)"));
        assert_abs_diff_eq!(
            result.p_afff.unwrap(),
            afff.map(|(_, p)| p).sum(),
            epsilon = 1e-12
        );
        assert_abs_diff_eq!(
            result.probabilities.iter().sum::<f64>(),
            1.0,
            epsilon = 1e-12
        );
        assert_eq!(
            result.matches[0].probability,
            result.probabilities.iter().copied().reduce(f64::max)
        );
        assert_eq!(
            (result.matches.len(), result.matches[0].nearest.len()),
            (3, 3)
        );
        assert_eq!(result.rejected(), result.flag() == Flag::Unlike);
        for found in &result.matches {
            assert!(found.nearest.is_sorted_by_key(|neighbour| neighbour.ssd));
            assert_eq!(
                found.ssd_min,
                result.fingerprint.ssd(&found.nearest[0].fingerprint)
            );
        }
    }
    assert_eq!(results[0].class(), Some("SYNTHETIC_airport_(A)"));
    assert!(results.iter().any(|result| result.flag() == Flag::Unlike));
}

type Rows = Vec<(usize, [f64; 4])>;

/// Sources 0 and 1 are certain, and always there.
fn library(rows: impl IntoIterator<Item = (usize, (usize, [f64; 4]))>) -> Library {
    let origin = |source| {
        [Origin::Afff, Origin::NonAfff]
            .get(source)
            .copied()
            .unwrap_or(Origin::Mixed)
    };
    let rows = rows.into_iter().map(|(id, (source, values))| {
        (
            four(&id.to_string(), &values),
            provenance(&source.to_string(), origin(source), "site"),
        )
    });
    Library::new(rows).unwrap()
}

fn rows() -> impl Strategy<Value = Rows> {
    prop::collection::vec((0usize..6, prop::array::uniform4(0.01..9.0)), 3..120).prop_map(
        |mut rows| {
            (rows[0].0, rows[1].0) = (0, 1);
            rows
        },
    )
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn fingerprints_peak_at_one_whatever_the_scale(values in prop::array::uniform4(1e-3..1e3), scale in 1e-6..1e6) {
        prop_assert!(fingerprint(&values).values().contains(&Some(1.0)));
        prop_assert!(fingerprint(&values).ssd(&fingerprint(&values.map(|value| value * scale))) < 1e-28);
    }

    #[test]
    fn autoclassification_ignores_row_order_and_ends_at_a_fixed_point(rows in rows()) {
        let forwards = library(rows.iter().copied().enumerate());
        let outcome = autoclassify(&forwards);
        prop_assert_eq!(&outcome, &autoclassify(&library(rows.iter().copied().enumerate().rev())));

        let ordered: Vec<_> = forwards.samples().map(|(id, _)| rows[id.parse::<usize>().unwrap()]).map(|(source, values)| (source, fingerprint(&values))).collect();
        for ((source, own), label) in ordered.iter().zip(&outcome.afff) {
            let others = ordered.iter().zip(&outcome.afff).filter(|((other, _), _)| other != source);
            let mut voters: Vec<_> = others.map(|((_, other), label)| (own.ssd(other).sqrt(), label.unwrap())).collect();
            voters.sort_by(|a, b| a.0.total_cmp(&b.0));
            let lead: f64 = voters.iter().take(15).map(|&(distance, afff)| if afff { 1.0 } else { -1.0 } / distance).sum();
            if *source < 2 {
                prop_assert_eq!(*label, Some(*source == 0));
            } else if matches!(outcome.convergence, Convergence::Converged { .. }) {
                prop_assert_eq!(*label, Some(lead > 0.0));
            }
        }
    }
}
