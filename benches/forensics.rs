//! The forest and autoclassification. `peers/forensics.py` writes the inputs.

mod common;

use std::fs;
use std::path::Path;

use common::arrays;
use ndarray::Array2;
use pfas_chem::{LabOptions, Unit};
use pfas_forensics::forest::{Forest, ForestParams};
use pfas_forensics::{Library, autoclassify};

fn main() {
    common::case("forest_fit", fitting, |folder, forest| {
        save_votes(folder, predicting(folder, forest)());
    });
    for name in ["forest_predict", "forest_predict_252"] {
        common::case(
            name,
            |folder| predicting(folder, fitting(folder)()),
            save_votes,
        );
    }
    common::case(
        "autoclassify",
        |folder| {
            let library = library(folder);
            move || autoclassify(&library)
        },
        |folder, labels| {
            let library = library(folder);
            let samples = library.samples().zip(labels.afff);
            let afff = samples.filter_map(|((id, _), afff)| afff?.then_some(id));
            let ids = Vec::from_iter(afff).join("\n");
            fs::write(folder.join("ours"), ids).expect("a writable folder");
        },
    );
}

fn fitting(folder: &Path) -> impl Fn() -> Forest<u32> + use<> {
    let records = arrays::load(folder, "records");
    let classes = Vec::from_iter(arrays::load::<u32>(folder, "classes"));
    let params = ForestParams::new().trees(1000);
    move || {
        params
            .grow(records.view(), &classes, None)
            .expect("sound inputs")
    }
}

fn predicting(folder: &Path, forest: Forest<u32>) -> impl Fn() -> Array2<f64> + use<> {
    let queries = arrays::load(folder, "queries");
    move || forest.probabilities(queries.view()).expect("sound inputs")
}

fn save_votes(folder: &Path, probabilities: Array2<f64>) {
    arrays::save(folder, "ours", probabilities.view());
}

fn library(folder: &Path) -> Library {
    let options = LabOptions {
        units: Some(Unit::NG_PER_L),
        ..LabOptions::default()
    };
    Library::read(folder.join("library.csv"), &options).expect("a sound library")
}
