//! Reads a laboratory or agency file, and screens its samples against a standard.
//!
//! ```text
//! cargo run --release --example screen -- results.xlsx --standard epa-2024-screening
//! ```
//!
//! The table goes to standard output as CSV, and an account of the file to standard error.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;
use pfas_chem::{LabFile, LabOptions, Matrix, Measurement, Standard, Unit, safe_cell};

/// Lists the PFAS results in a laboratory or agency file, or screens them against a standard.
#[derive(Parser)]
struct Arguments {
    /// A CSV, text or Excel file
    #[arg(required_unless_present = "list_standards")]
    file: Option<PathBuf>,
    /// The sheet of a workbook [default: the one that holds results]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Print a row a sample, screened against this standard: a name or a .toml file
    #[arg(long, value_name = "NAME")]
    standard: Option<PathBuf>,
    /// The unit of results for which the file states none, such as ng/L
    #[arg(long, value_name = "UNIT")]
    units: Option<Unit>,
    /// The matrix of samples for which the file states none: water, tissue or soil
    #[arg(long)]
    matrix: Option<Matrix>,
    /// The column that identifies samples [default: recognised from its header]
    #[arg(long, value_name = "HEADER")]
    id_column: Option<String>,
    /// The encoding of a text file, such as windows-1252 [default: UTF-8]
    #[arg(long)]
    encoding: Option<String>,
    /// A TOML file that names columns, analytes and qualifiers
    #[arg(long, value_name = "FILE")]
    mapping: Option<PathBuf>,
    /// Print the results that were left out, each with its reason
    #[arg(long, conflicts_with = "standard")]
    excluded: bool,
    /// Print the bundled standards
    #[arg(long, exclusive = true)]
    list_standards: bool,
}

type Output = csv::Writer<Vec<u8>>;

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(fault) => {
            eprintln!("error: {fault}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<()> {
    // Nothing is printed until all is known, so a failure leaves no half table.
    let mut output = Output::from_writer(Vec::new());
    if let Some(path) = arguments.file {
        let standard = arguments.standard.map(Standard::load).transpose()?;
        let mapped = arguments
            .mapping
            .map(LabOptions::read)
            .transpose()?
            .unwrap_or_default();
        let options = LabOptions {
            sheet: arguments.sheet.or(mapped.sheet),
            units: arguments.units.or(mapped.units),
            matrix: arguments.matrix.or(mapped.matrix),
            id_column: arguments.id_column.or(mapped.id_column),
            encoding: arguments.encoding.or(mapped.encoding),
            ..mapped
        };
        let file = LabFile::read(path, &options)?;
        eprintln!("{}", file.summary().join("\n  "));
        match standard {
            Some(standard) => write_indices(&file, &standard, &mut output)?,
            None if arguments.excluded => write_exclusions(&file, &mut output)?,
            None => write_results(&file, &mut output)?,
        }
    } else {
        write_standards(&mut output)?;
    }
    match io::stdout().write_all(&output.into_inner()?) {
        Err(fault) if fault.kind() != io::ErrorKind::BrokenPipe => Err(fault.into()),
        _ => Ok(()),
    }
}

fn write_results(file: &LabFile, output: &mut Output) -> Result<()> {
    output.write_record([
        "sample_id",
        "analyte",
        "value",
        "unit",
        "status",
        "detection_limit",
        "reporting_limit",
        "flags",
    ])?;
    for sample in &file.samples {
        let id = safe_cell(&sample.id);
        for reading in sample.readings() {
            let (value, status) = match reading.measurement {
                Measurement::Detected(value) => (Some(value), "detected"),
                Measurement::BelowLimit(limit) => (limit, "not_detected"),
                Measurement::NotAnalysed => continue,
            };
            let flags = Vec::from_iter(reading.flags.names()).join(" ");
            let limits = (reading.detection_limit, reading.reporting_limit);
            output.serialize((
                &id,
                reading.analyte,
                value,
                sample.matrix.unit(),
                status,
                limits,
                flags,
            ))?;
        }
    }
    Ok(())
}

fn write_indices(file: &LabFile, standard: &Standard, output: &mut Output) -> Result<()> {
    output.write_record([
        "sample_id",
        "hazard_index",
        "hazard_index_high",
        "verdict",
        "label",
        "ternary_label",
        "not_analysed",
        "flags",
    ])?;
    let mut refusals = Vec::new();
    for sample in &file.samples {
        let id = safe_cell(&sample.id);
        match standard.assess(sample) {
            Ok(index) => {
                let missing: Vec<_> = index
                    .not_analysed
                    .iter()
                    .map(|analyte| analyte.abbreviation())
                    .collect();
                let readings = standard
                    .thresholds()
                    .filter_map(|(analyte, _)| sample.reading(analyte));
                let flags: Vec<_> = readings
                    .flat_map(|reading| {
                        reading
                            .flags
                            .names()
                            .map(|flag| format!("{}:{flag}", reading.analyte))
                    })
                    .collect();
                let labels = (u8::from(index.label()), index.ternary_label());
                output.serialize((
                    id,
                    index.low,
                    index.high,
                    index.verdict.to_string(),
                    labels,
                    missing.join(" "),
                    flags.join(" "),
                ))?;
            }
            Err(refusal) => {
                output.write_record([&id, "", "", "not_assessed", "", "", "", ""])?;
                refusals.push(refusal);
            }
        }
    }
    match refusals.as_slice() {
        [first, ..] if refusals.len() == file.samples.len() => {
            bail!("no sample could be screened: {first}")
        }
        [first, ..] => eprintln!(
            "{} samples were not assessed; for example, {first}",
            refusals.len()
        ),
        [] => {}
    }
    eprintln!(
        "{} ({}): {}\n  Source: {}. {}",
        standard.name(),
        standard.date(),
        standard.title(),
        standard.source(),
        standard.status()
    );
    Ok(())
}

fn write_exclusions(file: &LabFile, output: &mut Output) -> Result<()> {
    output.write_record(["line", "sample_id", "analyte", "value", "reason"])?;
    for left_out in file.exclusions() {
        let cells = [left_out.sample, left_out.analyte, left_out.value].map(safe_cell);
        output.serialize((left_out.line, cells, left_out.reason.to_string()))?;
    }
    Ok(())
}

fn write_standards(output: &mut Output) -> Result<()> {
    output.write_record(["name", "matrix", "date", "title", "source", "status"])?;
    for standard in Standard::bundled() {
        output.serialize((
            standard.name(),
            standard.matrix(),
            standard.date(),
            standard.title(),
            standard.source(),
            standard.status(),
        ))?;
    }
    Ok(())
}
