//! Saving and loading.

use std::fs;
use std::path::Path;

use approx::assert_abs_diff_eq;
use pfas_forensics::{Classifier, Recipe, synthetic};

use crate::{quick, sample};

/// The default recipe on 54 synthetic samples, in format version 1. Users hold such files, so
/// never replace it.
const FIXTURE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/fixtures/synthetic_v1.classifier"
);

fn unknown() -> [pfas_chem::Sample; 1] {
    [sample(
        "SYNTHETIC",
        &[
            ("PFHxA", 20.0),
            ("PFOA", 9.0),
            ("PFBS", 10.0),
            ("PFHxS", 50.0),
            ("PFOS", 100.0),
        ],
    )]
}

#[test]
fn a_file_of_version_1_still_gives_its_results() {
    let classifier = Classifier::load(FIXTURE).unwrap();
    let result = classifier.classify(&unknown()).unwrap().remove(0);
    assert!(classifier.library().is_synthetic());
    assert_eq!(result.class(), Some("SYNTHETIC_military_(A)"));
    assert_abs_diff_eq!(result.p_afff.unwrap(), 0.984_555_6, epsilon = 1e-6);
    assert_abs_diff_eq!(
        result.probabilities[..],
        [0.018_115_7, 0.024_796_4, 0.957_087_8],
        epsilon = 1e-6
    );
    assert!(result.cautions[0].contains("from only 3 sites"));
}

#[test]
fn a_loaded_classifier_gives_identical_results() {
    let folder = tempfile::tempdir().unwrap();
    let (path, unknowns) = (folder.path().join("saved"), synthetic::unknowns(0));
    for recipe in [Recipe::Default, Recipe::Paper] {
        let fitted = quick()
            .trees(10)
            .recipe(recipe)
            .fit(&synthetic::library(0))
            .unwrap();
        fitted.save(&path).unwrap();
        assert_eq!(
            Classifier::load(&path)
                .unwrap()
                .classify(&unknowns)
                .unwrap(),
            fitted.classify(&unknowns).unwrap()
        );
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

fn load(path: &Path, bytes: &[u8]) -> Result<Classifier, String> {
    fs::write(path, bytes).unwrap();
    Classifier::load(path).map_err(|error| error.to_string())
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let fault = |bytes: &[u8]| load(&folder.path().join("saved"), bytes).unwrap_err();
    let good = fs::read(FIXTURE).unwrap();
    let with = |at: usize, bytes: &[u8]| [&good[..at], bytes, &good[at + bytes.len()..]].concat();
    assert!(
        fault(b"").contains("not a saved classifier")
            && fault(b"sample_id,PFOS\n").contains("not a saved classifier")
    );
    for length in [8, 23, 24, good.len() - 1] {
        assert!(fault(&good[..length]).contains("cut short"));
    }
    assert!(fault(&with(8, &[2])).contains("format version 2"));
    assert!(fault(&with(16, &(1u64 << 30).to_le_bytes())).contains("cut short"));
    for bytes in [
        with(16, &[255; 8]),
        with(500, &[!good[500]]),
        [&good[..], &[0]].concat(),
    ] {
        assert!(fault(&bytes).contains("damaged"));
    }
}

#[test]
fn damage_that_the_checksum_misses_causes_no_panic() {
    let folder = tempfile::tempdir().unwrap();
    let good = fs::read(FIXTURE).unwrap();
    let mut refused = 0;
    for at in (24..200).chain((200..good.len()).step_by(11)) {
        let mut bytes = good.clone();
        bytes[at] = [255, 0, 127][at % 3];
        let checksum = crc32fast::hash(&bytes[24..]);
        bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
        match load(&folder.path().join("saved"), &bytes) {
            Ok(classifier) => assert!(
                classifier
                    .classify(&unknown())
                    .iter()
                    .all(|results| results.len() == 1)
            ),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 100);
}
