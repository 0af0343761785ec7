//! Fits the forest to a CSV file and prints its time, for comparison with other programs.
//!
//! `forest_fit FILE TREES`. The file has no header; each row is a class number, then features.

use std::error::Error;
use std::time::Instant;

use pfas_forensics::forest::{ClassWeight, ForestParams};
use pfas_forensics::ndarray::Array2;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, trees] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: forest_fit FILE TREES".into());
    };
    let (mut labels, mut values) = (Vec::new(), Vec::new());
    for row in csv::ReaderBuilder::new()
        .has_headers(false)
        .from_path(file)?
        .deserialize()
    {
        let (label, features): (usize, Vec<f32>) = row?;
        labels.push(label);
        values.extend(features);
    }
    let records =
        Array2::from_shape_vec((labels.len(), values.len() / labels.len().max(1)), values)?;

    let params = ForestParams::new()
        .trees(trees.parse()?)
        .class_weight(ClassWeight::Balanced);
    let start = Instant::now();
    let forest = params.grow(records.view(), &labels, None)?;
    println!("{} trees in {:.2?}", forest.tree_count(), start.elapsed());
    Ok(())
}
