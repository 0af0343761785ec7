//! Times the reading of a laboratory file, and prints figures that another reader can be checked by.
//!
//! ```text
//! cargo run --release -p pfas-chem --example lab_read -- results.csv
//! ```

use std::time::Instant;

use pfas_chem::{LabFile, LabOptions, Sample};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os()
        .nth(1)
        .ok_or("give the path of a laboratory file")?;
    let start = Instant::now();
    let file = LabFile::read(path, &LabOptions::default())?;
    let seconds = start.elapsed().as_secs_f64();
    let readings = file.samples.iter().flat_map(Sample::readings);
    let detected: f64 = readings
        .filter_map(|reading| reading.measurement.detected())
        .sum();
    println!("seconds,samples,results,sum_detected");
    println!(
        "{seconds},{},{},{detected}",
        file.samples.len(),
        file.used()
    );
    Ok(())
}
