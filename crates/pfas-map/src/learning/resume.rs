//! Finished work on disk, named by a digest of all that went into it.

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use ndarray::Array3;
use pfas_geo::Stamp;

use crate::{Error, Landscape, Result, Run, Survey};

/// A folder of results, or nothing. An entry that is missing or damaged is simply made again.
#[derive(Clone)]
pub struct Store {
    folder: Option<PathBuf>,
    inputs: DefaultHasher,
}

impl Store {
    /// The digest of one sample's features, if the run keeps anything.
    pub fn digest(run: &Run, features: &Array3<f32>) -> u64 {
        let mut hasher = DefaultHasher::new();
        if run.resume.is_some() {
            features
                .iter()
                .map(|value| value.to_bits())
                .collect::<Vec<_>>()
                .hash(&mut hasher);
        }
        hasher.finish()
    }

    pub fn new(run: &Run, landscape: &Landscape, survey: &Survey, digests: &[u64]) -> Self {
        let mut inputs = DefaultHasher::new();
        let study = landscape.study();
        (
            env!("CARGO_PKG_VERSION"),
            digests,
            landscape.channel_names(),
        )
            .hash(&mut inputs);
        format!(
            "{:?}",
            (
                &study.region,
                &study.water,
                study
                    .groups
                    .iter()
                    .map(|(name, group)| (
                        name,
                        &group.sic,
                        &group.naics,
                        &group.types,
                        group.discharger
                    ))
                    .collect::<Vec<_>>(),
                &study.imagery,
                landscape.grid(),
                run.arithmetic()
            )
        )
        .hash(&mut inputs);
        // Pretraining and some baselines read far from the samples, so changed files count too.
        let files = study.datasets().chain(study.imagery_files());
        for file in files.chain(study.facility_files()) {
            Stamp::of(file).version.hash(&mut inputs);
        }
        for site in &survey.sites {
            (
                site.cell,
                site.label,
                site.index.to_bits(),
                site.ternary_label,
                site.uncertain,
            )
                .hash(&mut inputs);
        }
        Self {
            folder: run.resume.clone(),
            inputs,
        }
    }

    /// The file for a piece of work, with its folder made.
    pub fn path(&self, work: &impl Debug, extension: &str) -> Result<Option<PathBuf>> {
        let Some(folder) = &self.folder else {
            return Ok(None);
        };
        std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
        let mut hasher = self.inputs.clone();
        format!("{work:?}").hash(&mut hasher);
        Ok(Some(
            folder.join(format!("{:016x}.{extension}", hasher.finish())),
        ))
    }

    /// The `count` scores kept for a piece of work.
    pub fn scores(&self, work: &impl Debug, count: usize) -> Result<Option<Vec<f64>>> {
        let read = |path| serde_json::from_slice::<Vec<f64>>(&std::fs::read(path).ok()?).ok();
        Ok(self
            .path(work, "json")?
            .and_then(read)
            .filter(|scores| scores.len() == count))
    }

    pub fn keep_scores(&self, work: &impl Debug, scores: &[f64]) -> Result<()> {
        let write =
            |path| pfas_chem::write_whole(path, |file| Ok(serde_json::to_writer(file, scores)?));
        Ok(self.path(work, "json")?.map_or(Ok(()), write)?)
    }
}
