//! Lists the samples of a laboratory file that exceed a standard, the worst first.
//!
//! ```text
//! cargo run -p pfas-chem --example exceedances -- results.xlsx epa-2024-mcl
//! ```

use std::error::Error;
use std::process::ExitCode;

use pfas_chem::{LabFile, LabOptions, Standard, Verdict};

fn main() -> ExitCode {
    let Err(fault) = run() else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{fault}");
    ExitCode::FAILURE
}

fn run() -> Result<(), Box<dyn Error>> {
    let [path, standard] = &Vec::from_iter(std::env::args_os().skip(1))[..] else {
        let names = Vec::from_iter(Standard::bundled().map(|known| known.name().to_owned()));
        let usage = "usage: exceedances FILE STANDARD\n\n\
            FILE      a laboratory's CSV file or workbook\n\
            STANDARD  a .toml file, or one of";
        return Err(format!("{usage} {}", names.join(", ")).into());
    };
    let standard = Standard::load(standard)?;
    let file = LabFile::read(path, &LabOptions::default())?;
    eprintln!("{}", file.summary().join("\n  "));

    let (mut above, mut below) = (Vec::new(), 0);
    for sample in &file.samples {
        match standard.assess(sample) {
            Ok(index) if index.verdict == Verdict::Above => above.push((index.low, &sample.id)),
            Ok(index) => below += usize::from(index.verdict == Verdict::Below),
            Err(refusal) => eprintln!("{refusal}"),
        }
    }
    above.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (index, id) in &above {
        println!("{index:10.2}  {id}");
    }
    let undecided = file.samples.len() - above.len() - below;
    println!(
        "{}: {} above, {below} below, {undecided} undecided",
        standard.name(),
        above.len()
    );
    Ok(())
}
