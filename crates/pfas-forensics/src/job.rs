//! The whole job, from files to a folder of results.

use std::path::{Path, PathBuf};

use pfas_chem::{LabFile, LabOptions, Unit};

use crate::{Classifier, ClassifierParams, Library, Mixer, Recipe, Report, Validation, synthetic};

/// What to classify, against what, and where the results go. With no files it is a synthetic
/// demonstration.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// A laboratory file of the samples to classify.
    pub unknowns: Option<PathBuf>,
    /// Samples of known source, as [`Library::read`] takes them.
    pub library: Option<PathBuf>,
    /// A saved classifier, which takes the place of the library and its settings.
    pub model: Option<PathBuf>,
    /// The recipe, if not the default.
    pub recipe: Option<Recipe>,
    /// The folder for results.
    pub out: PathBuf,
    /// Where to save the classifier.
    pub save: Option<PathBuf>,
    /// Whether to score the library at sites left out.
    pub validate: bool,
    /// Samples of the suspected sources, for mixing shares. By default, the library's types.
    pub sources: Option<PathBuf>,
    /// The unit of any file that states none.
    pub units: Option<Unit>,
    /// The sheet of the unknowns.
    pub sheet: Option<String>,
    /// A mapping file for the unknowns.
    pub mapping: Option<PathBuf>,
    /// The trees in a forest, if not the recipe's.
    pub trees: Option<usize>,
    /// The seed of everything random.
    pub seed: u64,
}

/// What a running [`Job`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// A line on the inputs, or a caution.
    Note(&'a str),
    /// A line of results: a score, a count or a file that was written.
    Outcome(&'a str),
    /// A task, with its steps done and its steps in all.
    Progress(&'static str, usize, usize),
}

/// Why a [`Job`] was refused or failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JobError {
    /// There are unknowns, and nothing real to compare them with.
    #[error(
        "real samples need a real library: give --library FILE, or --model FILE for a saved classifier. \
         The built-in library is synthetic. docs/classify.md shows how to build one from public data"
    )]
    NoLibrary,
    /// There is a library, and no use for it.
    #[error("nothing to do with the library: give a file of unknowns, --validate or --save FILE")]
    Idle,
    /// The classifier would replace a file of results.
    #[error("{} is one of the files of results; choose another --save", .0.display())]
    SaveOverResults(PathBuf),
    /// An output would replace an input.
    #[error("{} is an input and would be overwritten; choose another --out or --save", .0.display())]
    OverInput(PathBuf),
    /// The classifier's folder could not be made.
    #[error(transparent)]
    Folder(std::io::Error),
    /// A laboratory or mapping file was refused.
    #[error(transparent)]
    Chem(#[from] pfas_chem::Error),
    /// A step of the job failed.
    #[error(transparent)]
    Step(#[from] crate::Error),
}

impl Job {
    /// Runs the job, and tells `listener` what happens.
    ///
    /// # Errors
    /// Unknowns with no library, an output that would replace an input, or a step that fails.
    pub fn run(&self, listener: impl Fn(Event<'_>)) -> Result<(), JobError> {
        self.check()?;
        let listener = &listener;
        let noted = |line: String| listener(Event::Note(&line));
        let said = |line: String| listener(Event::Outcome(&line));
        let tell = |lines: &[String]| lines.iter().for_each(|line| listener(Event::Note(line)));
        let progress = |task| move |done, all| listener(Event::Progress(task, done, all));
        let options = LabOptions {
            units: self.units,
            ..LabOptions::default()
        };
        let demonstration = self.library.is_none() && self.model.is_none();
        let (samples, mut notes) = match &self.unknowns {
            Some(path) => {
                let mut options = self
                    .mapping
                    .as_ref()
                    .map_or(Ok(LabOptions::default()), LabOptions::read)?;
                options.units = self.units.or(options.units);
                options.sheet = self.sheet.clone().or(options.sheet);
                let file = LabFile::read(path, &options)?;
                let notes = file.summary();
                (file.samples, notes)
            }
            None if demonstration => (
                synthetic::unknowns(self.seed),
                vec!["synthetic demonstration: the library and the samples are generated".into()],
            ),
            None => (Vec::new(), Vec::new()),
        };
        let mut mixer = None;
        if let Some(path) = &self.sources {
            let file = LabFile::read(path, &options)?;
            notes.extend(file.summary());
            let sources = Library::of_sources(file.samples)?;
            notes.extend_from_slice(sources.notes());
            mixer = Some(Mixer::new(&sources)?);
        }
        tell(&notes);

        let mut validation = None;
        let classifier = if let Some(path) = &self.model {
            Classifier::load(path)?
        } else {
            let library = match &self.library {
                Some(path) => Library::read(path, &options)?,
                None => synthetic::library(self.seed),
            };
            tell(library.notes());
            let params = ClassifierParams::new()
                .recipe(self.recipe.unwrap_or_default())
                .seed(self.seed);
            let params = self.trees.map_or(params, |trees| params.trees(trees));
            if self.validate {
                let scored = validation.insert(params.validate(&library, progress("validating"))?);
                scored.write(&self.out)?;
                for (name, score) in scored.scores() {
                    said(format!(
                        "{name:<34}{:.3}  ({:.3} to {:.3})",
                        score.estimate, score.low, score.high
                    ));
                }
                if !scored.in_one_fold.is_empty() {
                    noted(format!(
                        "these types lie in one fold, so their F1 is 0; each needs more sites, named in a `site` column: {}",
                        scored.in_one_fold.join(", ")
                    ));
                }
                said(format!(
                    "wrote {}",
                    self.out.join("validation.html").display()
                ));
            }
            if samples.is_empty() && self.save.is_none() {
                return Ok(());
            }
            params.fit_with_progress(&library, progress("fitting"))?
        };
        tell(&classifier.notes());

        if !samples.is_empty() {
            // The paper's recipe can classify against a library whose sources share too few analytes to unmix.
            let own_types = || {
                Mixer::new(classifier.library())
                    .inspect_err(|fault| noted(format!("no mixing shares: {fault}")))
                    .ok()
            };
            let mixer = mixer.or_else(own_types).map(|mixer| mixer.seed(self.seed));
            let report = Report::new(&classifier, &samples, mixer.as_ref())?
                .notes(notes)
                .validation(validation.as_ref());
            report.write(&self.out)?;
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
            said(format!(
                "classified {} {kind}, and rejected {rejected}",
                samples.len()
            ));
            said(format!(
                "wrote {} and {}",
                self.out.join("results.csv").display(),
                self.out.join("report.html").display()
            ));
        }
        if let Some(path) = &self.save {
            path.parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .map_err(JobError::Folder)?;
            classifier.save(path)?;
            said(format!("saved {}", path.display()));
        }
        Ok(())
    }

    fn check(&self) -> Result<(), JobError> {
        if self.unknowns.is_some() && self.library.is_none() && self.model.is_none() {
            return Err(JobError::NoLibrary);
        }
        if self.library.is_some()
            && self.unknowns.is_none()
            && !self.validate
            && self.save.is_none()
        {
            return Err(JobError::Idle);
        }

        let outputs = Report::FILES
            .iter()
            .chain(&Validation::FILES)
            .map(|name| self.out.join(name));
        let full = |path: &Path| std::path::absolute(path).ok();
        if let Some(save) = &self.save
            && outputs.clone().any(|path| full(&path) == full(save))
        {
            return Err(JobError::SaveOverResults(save.clone()));
        }
        let inputs = [
            &self.unknowns,
            &self.library,
            &self.model,
            &self.sources,
            &self.mapping,
        ];
        let real = |path: &Path| path.canonicalize().ok();
        for output in outputs
            .chain(self.save.clone())
            .filter_map(|path| real(&path))
        {
            let is_input = inputs
                .into_iter()
                .flatten()
                .any(|input| real(input).as_ref() == Some(&output));
            if is_input {
                return Err(JobError::OverInput(output));
            }
        }
        Ok(())
    }
}
