//! Prints the CPU seconds of the forest and of autoclassification, for comparison with other
//! programs: `forest_fit LIBRARY TREES`. The forest's classes are the library's sites, and its
//! features their fingerprints. benches/peers/forest_fit.py makes the library and runs this.

use std::error::Error;

use cpu_time::ProcessTime;
use pfas_chem::{LabFile, LabOptions};
use pfas_forensics::forest::{ClassWeight, ForestParams};
use pfas_forensics::ndarray::{Array2, s};
use pfas_forensics::{Fingerprint, Library, autoclassify};

/// The number of unknowns in the paper.
const FEW: usize = 252;

fn timed<T>(case: &str, work: impl FnOnce() -> T) -> T {
    let start = ProcessTime::now();
    let result = work();
    println!("{case} {:.4}", start.elapsed().as_secs_f64());
    result
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, trees] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: forest_fit LIBRARY TREES".into());
    };
    let options = LabOptions {
        units: Some("ng/L".parse()?),
        ..LabOptions::default()
    };
    let library = Library::read(file, &options)?;
    let labels = timed("autoclassify", || autoclassify(&library));
    println!(
        "afff_samples {}",
        labels
            .afff
            .iter()
            .filter(|&&label| label == Some(true))
            .count()
    );

    let (mut sites, mut values) = (Vec::new(), Vec::new());
    for sample in LabFile::read(file, &options)?.samples {
        sites.push(
            sample
                .attribute("site")
                .ok_or("a sample has no site")?
                .to_owned(),
        );
        let fingerprint = Fingerprint::new(&sample, library.analytes());
        values.extend(
            fingerprint
                .values()
                .iter()
                .map(|value| value.unwrap_or(0.0) as f32),
        );
    }
    let records = Array2::from_shape_vec((sites.len(), library.analytes().len()), values)?;
    drop(library);

    let params = ForestParams::new()
        .trees(trees.parse()?)
        .class_weight(ClassWeight::Balanced);
    let forest = timed("forest_fit", || params.grow(records.view(), &sites, None))?;
    timed("forest_predict_few", || {
        forest.probabilities(records.slice(s![..FEW.min(sites.len()), ..]))
    })?;
    timed("forest_predict_all", || {
        forest.probabilities(records.view())
    })?;
    Ok(())
}
