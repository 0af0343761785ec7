//! Says what kind of source each PFAS sample resembles.
//!
//! ```text
//! cargo run --release --example classify -- --out out/demo
//! cargo run --release --example classify -- wells.csv --library library.csv --out out/wells
//! ```
//!
//! The manual is docs/classify.md.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};
use pfas_chem::{LabFile, LabOptions, Unit};
use pfas_forensics::{
    Classifier, ClassifierParams, Library, Mixer, Recipe, Report, Validation, synthetic,
};

/// Says what kind of source each PFAS sample resembles. With no files, runs a synthetic demonstration.
#[derive(Parser)]
struct Args {
    /// A laboratory file of the samples to classify
    unknowns: Option<PathBuf>,
    /// Samples of known source: a labelled laboratory file, or a .toml manifest of several
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    /// A classifier made by --save, in place of --library
    #[arg(long, value_name = "FILE", requires = "unknowns", conflicts_with_all = ["library", "recipe", "trees", "validate"])]
    model: Option<PathBuf>,
    /// `default`, or `paper` for Kibbey et al. as published
    #[arg(long)]
    recipe: Option<Recipe>,
    /// The folder for results.csv, report.html and the other tables
    #[arg(long, default_value = "out/classify")]
    out: PathBuf,
    /// Save the fitted classifier
    #[arg(long, value_name = "FILE", requires = "library")]
    save: Option<PathBuf>,
    /// Score the library at sites left out
    #[arg(long)]
    validate: bool,
    /// Samples of the suspected sources, for mixing shares [default: the library's source types]
    #[arg(long, value_name = "FILE", requires = "unknowns")]
    sources: Option<PathBuf>,
    /// The unit of any file that states none, such as ng/L
    #[arg(long, value_name = "UNIT")]
    units: Option<Unit>,
    /// The sheet of UNKNOWNS, if it is a workbook
    #[arg(long, value_name = "NAME", requires = "unknowns")]
    sheet: Option<String>,
    /// A TOML file that names the columns, analytes or qualifiers of UNKNOWNS
    #[arg(long, value_name = "FILE", requires = "unknowns")]
    mapping: Option<PathBuf>,
    /// Trees in a forest [default: 500; for the paper's recipe, 1,000 in each of ten]
    #[arg(long)]
    trees: Option<usize>,
    /// The seed of everything random
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> ExitCode {
    match run(&Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &Args) -> Result<()> {
    check(args)?;
    let options = LabOptions {
        units: args.units,
        ..LabOptions::default()
    };
    let demonstration = args.library.is_none() && args.model.is_none();
    let (samples, mut notes) = match &args.unknowns {
        Some(path) => {
            let mut options = args
                .mapping
                .as_ref()
                .map_or(Ok(LabOptions::default()), LabOptions::read)?;
            options.units = args.units.or(options.units);
            options.sheet = args.sheet.clone().or(options.sheet);
            let file = LabFile::read(path, &options)?;
            let notes = file.summary();
            (file.samples, notes)
        }
        None if demonstration => (
            synthetic::unknowns(args.seed),
            vec!["synthetic demonstration: the library and the samples are generated".into()],
        ),
        None => (Vec::new(), Vec::new()),
    };
    let mut mixer = None;
    if let Some(path) = &args.sources {
        let file = LabFile::read(path, &options)?;
        notes.extend(file.summary());
        let sources = Library::of_sources(file.samples)?;
        notes.extend_from_slice(sources.notes());
        mixer = Some(Mixer::new(&sources)?);
    }
    tell(&notes);

    let mut validation = None;
    let classifier = if let Some(path) = &args.model {
        Classifier::load(path)?
    } else {
        let library = match &args.library {
            Some(path) => Library::read(path, &options)?,
            None => synthetic::library(args.seed),
        };
        tell(library.notes());
        let params = ClassifierParams::new()
            .recipe(args.recipe.unwrap_or_default())
            .seed(args.seed);
        let params = args.trees.map_or(params, |trees| params.trees(trees));
        if args.validate {
            let scored = validation.insert(params.validate(&library, progress("validating")?)?);
            scored.write(&args.out)?;
            for (name, score) in scored.scores() {
                println!(
                    "{name:<34}{:.3}  ({:.3} to {:.3})",
                    score.estimate, score.low, score.high
                );
            }
            if !scored.in_one_fold.is_empty() {
                eprintln!(
                    "these types lie in one fold, so their F1 is 0; each needs more sites, named in a `site` column: {}",
                    scored.in_one_fold.join(", ")
                );
            }
            println!("wrote {}", args.out.join("validation.html").display());
        }
        if samples.is_empty() && args.save.is_none() {
            return Ok(());
        }
        params.fit_with_progress(&library, progress("fitting")?)?
    };
    tell(&classifier.notes());

    if !samples.is_empty() {
        // The paper's recipe can classify against a library whose sources share too few analytes to unmix.
        let own_types = || {
            Mixer::new(classifier.library())
                .inspect_err(|fault| eprintln!("no mixing shares: {fault}"))
                .ok()
        };
        let mixer = mixer.or_else(own_types).map(|mixer| mixer.seed(args.seed));
        let report = Report::new(&classifier, &samples, mixer.as_ref())?
            .notes(notes)
            .validation(validation.as_ref());
        report.write(&args.out)?;
        let rejected = report
            .results()
            .iter()
            .filter(|result| result.rejected())
            .count();
        let kind = if classifier.library().is_synthetic() {
            "synthetic samples"
        } else {
            "samples"
        };
        println!(
            "classified {} {kind}, and rejected {rejected}",
            samples.len()
        );
        println!(
            "wrote {} and {}",
            args.out.join("results.csv").display(),
            args.out.join("report.html").display()
        );
    }
    if let Some(path) = &args.save {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        classifier.save(path)?;
        println!("saved {}", path.display());
    }
    Ok(())
}

fn check(args: &Args) -> Result<()> {
    if args.unknowns.is_some() && args.library.is_none() && args.model.is_none() {
        bail!(
            "real samples need a real library: give --library FILE, or --model FILE for a saved classifier. \
             The built-in library is synthetic. docs/classify.md shows how to build one from public data"
        );
    }
    let idle =
        args.library.is_some() && args.unknowns.is_none() && !args.validate && args.save.is_none();
    ensure!(
        !idle,
        "nothing to do with the library: give a file of unknowns, --validate or --save FILE"
    );

    let outputs = Report::FILES
        .iter()
        .chain(&Validation::FILES)
        .map(|name| args.out.join(name));
    let full = |path: &Path| std::path::absolute(path).ok();
    if let Some(save) = &args.save {
        ensure!(
            outputs.clone().all(|path| full(&path) != full(save)),
            "{} is one of the files of results; choose another --save",
            save.display()
        );
    }
    let inputs = [
        &args.unknowns,
        &args.library,
        &args.model,
        &args.sources,
        &args.mapping,
    ];
    let real = |path: &Path| path.canonicalize().ok();
    for output in outputs
        .chain(args.save.clone())
        .filter_map(|path| real(&path))
    {
        let is_input = inputs
            .into_iter()
            .flatten()
            .any(|input| real(input).as_ref() == Some(&output));
        ensure!(
            !is_input,
            "{} is an input and would be overwritten; choose another --out or --save",
            output.display()
        );
    }
    Ok(())
}

fn tell(lines: &[String]) {
    lines.iter().for_each(|line| eprintln!("{line}"));
}

/// A bar that shows on a terminal only, and clears itself when the callback is dropped.
fn progress(task: &'static str) -> Result<impl FnMut(usize, usize)> {
    let bar = ProgressBar::new(1)
        .with_style(ProgressStyle::with_template("{msg} {bar:30}")?)
        .with_message(task);
    bar.tick();
    Ok(move |done: usize, all: usize| {
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    })
}
