//! Trains on a study's samples and maps its region.

mod common;
#[path = "common/page.rs"]
mod page;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use pfas_map::{Method, Report, Study, synthetic};

/// Map the risk of PFAS in surface water.
///
/// Validates a model on spatially held-out samples, trains it on all of them, and writes risk.tif,
/// the web map index.html, next_samples.csv, model.safetensors and metrics.json, among others. An
/// interrupted run picks up where it stopped.
#[derive(Parser)]
struct Arguments {
    /// The study's TOML file [default: a synthetic watershed, generated in OUT/synthetic]
    study: Option<PathBuf>,
    /// `default` stacks FOCUS networks with forests and kriging; `focus` is one network alone
    #[arg(long, default_value = "default")]
    method: Method,
    #[command(flatten)]
    page: page::Page,
    #[command(flatten)]
    common: common::Common,
}

fn map(
    Arguments {
        study,
        method,
        page,
        common,
    }: Arguments,
) -> pfas_map::Result<Report> {
    let study = match &study {
        Some(path) => Study::read(path, common.data.as_deref())?,
        None => {
            eprintln!("No study given: mapping a SYNTHETIC watershed");
            synthetic::watershed(&common.out.join("synthetic"), 640, 1)?
        }
    };
    let unfinished = common.out.join(".resume-map");
    let report = pfas_map::map(
        &study,
        method,
        &common.out,
        &page.on(common.run()).resume_in(&unfinished),
    )?;
    // The results are in place, so a leftover folder is no reason to fail.
    let _ = std::fs::remove_dir_all(unfinished);
    Ok(report)
}

fn main() -> ExitCode {
    common::finish(map(Arguments::parse()))
}
