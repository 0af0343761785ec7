//! Reading a laboratory's file of a million results. `peers/lab.py` writes the file.

mod common;

use std::path::Path;

use ndarray::Array2;
use pfas_chem::{Analyte, LabFile, LabOptions, Measurement};

fn main() {
    for name in ["lab_read", "lab_read_shuffled"] {
        common::case(
            name,
            |folder| {
                let path = folder.join("results.csv");
                move || LabFile::read(&path, &LabOptions::default()).expect("a readable file")
            },
            save,
        );
    }
}

/// Writes a row a sample, in order of name. A non-detect is minus its limit.
fn save(folder: &Path, mut file: LabFile) {
    file.samples.sort_by(|a, b| a.id.cmp(&b.id));
    let mut table = Array2::from_elem((file.samples.len(), Analyte::all().len()), f64::NAN);
    for (row, sample) in file.samples.iter().enumerate() {
        for reading in sample.readings() {
            table[[row, reading.analyte.index()]] = match reading.measurement {
                Measurement::Detected(value) => value,
                Measurement::BelowLimit(Some(limit)) => -limit,
                _ => f64::NAN,
            };
        }
    }
    common::arrays::save(folder, "ours", table.view());
}
