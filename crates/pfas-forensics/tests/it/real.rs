//! Accuracy on the real library, at sites left out by its own folds.

use pfas_chem::{Analyte, LabFile, Matrix, Measurement, Sample};
use pfas_forensics::{ClassifierParams, Library, Mixer, Recipe, Validation};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{data, in_ng_per_litre};

fn validate(params: ClassifierParams) -> Validation {
    params
        .validate(
            &Library::read(data("forensics/library.csv"), &in_ng_per_litre()).unwrap(),
            |_, _| {},
        )
        .unwrap()
}

#[test]
#[ignore = "needs PFAS_DATA"]
fn the_papers_recipe_scores_as_it_does_in_scikit_learn() {
    let ours = validate(ClassifierParams::new().recipe(Recipe::Paper).trees(50));
    for (score, theirs) in [
        (ours.auc, 0.776),
        (ours.balanced_accuracy, 0.676),
        (ours.macro_f1, 0.438),
        (ours.rejected_inverted, 0.28),
    ] {
        approx::assert_abs_diff_eq!(score.unwrap().estimate, theirs, epsilon = 0.015);
    }
}

#[test]
#[ignore = "needs PFAS_DATA"]
fn the_default_beats_it() {
    let ours = validate(ClassifierParams::new());
    assert!(ours.auc.unwrap().estimate >= 0.90 && ours.balanced_accuracy.unwrap().estimate >= 0.82);
    assert!(ours.calibration_error.unwrap() < 0.07);
    assert!(ours.macro_f1.unwrap().estimate >= 0.50);
    assert!(ours.rejected_real.unwrap().estimate <= 0.05);
    assert!(
        ours.rejected_inverted.unwrap().estimate >= 0.95
            && ours.rejected_noise.unwrap().estimate >= 0.99
    );
}

/// Each blend is of two real samples, with 20% scatter, and is unmixed against those and a third.
#[test]
#[ignore = "needs PFAS_DATA"]
fn blends_of_real_samples_are_recovered() {
    let file = LabFile::read(data("forensics/library.csv"), &in_ng_per_litre()).unwrap();
    let analytes: Vec<Analyte> =
        "PFBA PFPeA PFHxA PFHpA PFOA PFNA PFDA PFBS PFPeS PFHxS PFHpS PFOS 6:2FTS 8:2FTS"
            .split(' ')
            .map(|name| name.parse().unwrap())
            .collect();
    let composition = |sample: &Sample| {
        let values: Vec<_> = analytes
            .iter()
            .map(|&analyte| sample.get(analyte).detected().unwrap_or(0.0))
            .collect();
        let usable = analytes
            .iter()
            .all(|&analyte| sample.get(analyte).is_analysed())
            && values.iter().filter(|&&value| value > 0.0).count() >= 5;
        usable.then(|| {
            values
                .iter()
                .map(|value| value / values.iter().sum::<f64>())
                .collect::<Vec<_>>()
        })
    };
    let pools = ["airport", "landfill", "metal_plating"].map(|kind| {
        file.samples
            .iter()
            .filter(|sample| sample.attribute("source_type") == Some(kind))
            .filter_map(composition)
            .collect::<Vec<_>>()
    });
    let sample = |id: usize, values: &[f64]| {
        let mut sample = Sample::new(id.to_string(), Matrix::Water);
        analytes.iter().zip(values).for_each(|(&analyte, &value)| {
            sample.set(analyte, Measurement::Detected(value)).unwrap()
        });
        sample
    };

    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let (mut error, mut covered, mut general_error, mut general_covered) = (0.0, 0.0, 0.0, 0.0);
    let general =
        Mixer::new(&Library::read(data("forensics/library.csv"), &in_ng_per_litre()).unwrap())
            .unwrap();
    const BLENDS: f64 = 200.0;
    for _ in 0..BLENDS as usize {
        let sources = pools.each_ref().map(|pool| pool.choose(&mut rng).unwrap());
        let truth = rng.random_range(0.1..0.9);
        let mixed = sources[0]
            .iter()
            .zip(sources[2])
            .map(|(a, b)| truth * a + (1.0 - truth) * b);
        let blend = [sample(
            9,
            &mixed
                .map(|value| value * rng.random_range(0.8..1.2))
                .collect::<Vec<_>>(),
        )];
        let own =
            Mixer::new(&Library::of_sources((0..3).map(|id| sample(id, sources[id]))).unwrap())
                .unwrap();
        for (mixer, error, covered) in [
            (&own, &mut error, &mut covered),
            (&general, &mut general_error, &mut general_covered),
        ] {
            let airport = mixer.unmix(&blend).unwrap().remove(0).unwrap().shares[0];
            *error += (airport.estimate - truth).abs() / BLENDS;
            *covered += f64::from((airport.low..=airport.high).contains(&truth)) / BLENDS;
        }
    }
    println!(
        "own sources: error {error:.3}, covered {covered:.3}; library's types: error {general_error:.3}, covered {general_covered:.3}"
    );
    assert!(error < 0.08 && covered >= 0.9);
    assert!(general_covered >= 0.8);
}
