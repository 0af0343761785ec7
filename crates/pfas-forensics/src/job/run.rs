//! The steps of a job.

use std::io;
use std::path::Path;

use pfas_chem::{LabFile, LabOptions, Sample};

use super::{Event, Job, JobError};
use crate::{Classifier, ClassifierParams, Library, Mixer, Report, Validation, synthetic};

type Result<T> = std::result::Result<T, JobError>;

/// A job that has passed its checks, and who is told of it.
pub(super) struct Run<'a> {
    pub job: &'a Job,
    pub listener: &'a dyn Fn(Event<'_>),
}

/// What is to be classified.
struct Unknowns {
    samples: Vec<Sample>,
    /// Of the suspected sources, if there are any.
    mixer: Option<Mixer>,
    notes: Vec<String>,
}

impl Run<'_> {
    pub fn all(&self) -> Result<()> {
        let unknowns = self.unknowns()?;
        self.note(&unknowns.notes);
        let mut validation = None;
        let classifier = if let Some(path) = &self.job.model {
            Classifier::load(path)?
        } else {
            let library = self.library()?;
            if self.job.validate {
                validation = Some(self.validate(&library)?);
            }
            if unknowns.samples.is_empty() && self.job.save.is_none() {
                return Ok(());
            }
            self.params()
                .fit_with_progress(&library, self.progress("fitting"))?
        };
        self.note(&classifier.notes());
        if !unknowns.samples.is_empty() {
            self.report(&classifier, unknowns, validation.as_ref())?;
        }
        let save = self.job.save.as_ref();
        save.map_or(Ok(()), |path| self.save(&classifier, path))
    }

    fn unknowns(&self) -> Result<Unknowns> {
        let job = self.job;
        let (samples, mut notes) = match &job.unknowns {
            Some(path) => {
                let mapped = job.mapping.as_ref().map(LabOptions::read).transpose()?;
                let mut options = mapped.unwrap_or_default();
                options.units = job.units.or(options.units);
                options.sheet = job.sheet.clone().or(options.sheet);
                let file = LabFile::read(path, &options)?;
                let notes = file.summary();
                (file.samples, notes)
            }
            None if job.library.is_none() && job.model.is_none() => (
                synthetic::unknowns(job.seed),
                vec!["synthetic demonstration: the library and the samples are generated".into()],
            ),
            None => (Vec::new(), Vec::new()),
        };
        let mut mixer = None;
        if let Some(path) = &job.sources {
            let file = LabFile::read(path, &self.options())?;
            notes.extend(file.summary());
            let sources = Library::of_sources(file.samples)?;
            notes.extend_from_slice(sources.notes());
            mixer = Some(Mixer::new(&sources)?);
        }
        Ok(Unknowns {
            samples,
            mixer,
            notes,
        })
    }

    fn library(&self) -> Result<Library> {
        let library = match &self.job.library {
            Some(path) => Library::read(path, &self.options())?,
            None => synthetic::library(self.job.seed),
        };
        self.note(library.notes());
        Ok(library)
    }

    fn validate(&self, library: &Library) -> Result<Validation> {
        let validation = self
            .params()
            .validate(library, self.progress("validating"))?;
        validation.write(&self.job.out)?;
        for (name, score) in validation.scores() {
            self.say(format!(
                "{name:<34}{:.3}  ({:.3} to {:.3})",
                score.estimate, score.low, score.high
            ));
        }
        if !validation.in_one_fold.is_empty() {
            self.note(&[format!(
                "these types lie in one fold, so their F1 is 0; each needs more sites, named in a `site` column: {}",
                validation.in_one_fold.join(", ")
            )]);
        }
        let page = self.job.out.join("validation.html");
        self.say(format!("wrote {}", page.display()));
        Ok(validation)
    }

    fn report(
        &self,
        classifier: &Classifier,
        unknowns: Unknowns,
        validation: Option<&Validation>,
    ) -> Result<()> {
        // The paper's recipe can classify against a library whose sources share too few analytes to unmix.
        let own_types = || {
            Mixer::new(classifier.library())
                .inspect_err(|fault| self.note(&[format!("no mixing shares: {fault}")]))
                .ok()
        };
        let mixer = unknowns.mixer.or_else(own_types);
        let mixer = mixer.map(|mixer| mixer.seed(self.job.seed));
        let report = Report::new(classifier, &unknowns.samples, mixer.as_ref())?
            .notes(unknowns.notes)
            .validation(validation);
        report.write(&self.job.out)?;

        let (results, library) = (report.results(), classifier.library());
        let rejected = results.iter().filter(|result| result.rejected()).count();
        let kind = if library.is_synthetic() {
            "synthetic samples"
        } else {
            "samples"
        };
        let count = results.len();
        self.say(format!(
            "classified {count} {kind}, and rejected {rejected}"
        ));
        let [table, page] = ["results.csv", "report.html"].map(|name| self.job.out.join(name));
        self.say(format!("wrote {} and {}", table.display(), page.display()));
        Ok(())
    }

    fn save(&self, classifier: &Classifier, path: &Path) -> Result<()> {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder).map_err(|cause| {
                let message = format!("{}: {cause}", folder.display());
                JobError::Folder(io::Error::new(cause.kind(), message))
            })?;
        }
        classifier.save(path)?;
        self.say(format!("saved {}", path.display()));
        Ok(())
    }

    /// For the library and the sources.
    fn options(&self) -> LabOptions {
        LabOptions {
            units: self.job.units,
            ..LabOptions::default()
        }
    }

    fn params(&self) -> ClassifierParams {
        let params = ClassifierParams::new()
            .recipe(self.job.recipe.unwrap_or_default())
            .seed(self.job.seed);
        self.job.trees.map_or(params, |trees| params.trees(trees))
    }

    fn note(&self, lines: &[String]) {
        for line in lines {
            (self.listener)(Event::Note(line));
        }
    }

    fn say(&self, line: String) {
        (self.listener)(Event::Outcome(&line));
    }

    fn progress(&self, task: &'static str) -> impl Fn(usize, usize) {
        move |done, all| (self.listener)(Event::Progress(task, done, all))
    }
}
