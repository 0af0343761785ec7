//! What a job tells its user.

use std::fmt;
use std::path::PathBuf;

use serde_json::json;

use crate::outputs::tables::score_lines;
use crate::{Exclusion, HeldOut, Landscape, Study, Survey};

/// The outcome of a job. It displays as a summary for the user.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// What was read and done, a line each.
    pub notes: Vec<String>,
    /// The rows that were left out.
    pub exclusions: Vec<Exclusion>,
    /// The held-out results, if the job made any. The always-positive baseline is among them.
    pub held_out: Vec<HeldOut>,
    /// The files that were written.
    pub files: Vec<PathBuf>,
}

impl Report {
    pub(crate) fn titled(study: &Study) -> Self {
        let title = format!(
            "{}{}",
            study.name,
            if study.synthetic {
                " (SYNTHETIC DATA)"
            } else {
                ""
            }
        );
        Self {
            notes: vec![title],
            ..Self::default()
        }
    }

    pub(crate) fn new(landscape: &Landscape, survey: Option<&Survey>) -> Self {
        let (study, grid) = (landscape.study(), landscape.grid());
        let mut report = Self {
            exclusions: landscape.exclusions().to_vec(),
            ..Self::titled(study)
        };
        report.notes.push(format!(
            "{} x {} cells of {} m, {} channels, {} facilities in {} groups",
            grid.rows(),
            grid.cols(),
            study.grid.cell_m,
            landscape.channel_names().len(),
            landscape
                .groups()
                .iter()
                .map(|group| group.members.len())
                .sum::<usize>(),
            landscape.groups().len(),
        ));
        if let Some(Survey {
            sites,
            standard,
            exclusions,
            notes,
            folds,
            ..
        }) = survey
        {
            report.notes.extend(notes.iter().cloned());
            let above = sites.iter().filter(|site| site.label).count();
            report.notes.push(format!(
                "{} samples used, {above} above {}",
                sites.len(),
                standard.name()
            ));
            let (count, overlaps) = (folds.names.len(), folds.overlaps);
            report.notes.push(format!(
                "{count} folds; the patches of {overlaps} samples overlap a patch of another fold"
            ));
            report.exclusions.extend(exclusions.iter().cloned());
        }
        report
    }

    /// The content of `metrics.json`.
    pub(crate) fn metrics(&self, study: &Study, survey: &Survey) -> serde_json::Value {
        let folds = &survey.folds;
        json!({
            "study": study.name,
            "synthetic": study.synthetic,
            "standard": {"name": survey.standard.name(), "date": survey.standard.date(), "status": survey.standard.status()},
            "samples": survey.sites.len(),
            "above_standard": survey.sites.iter().filter(|site| site.label).count(),
            "excluded": Exclusion::summary(&self.exclusions),
            "folds": {"by": folds.by, "names": folds.names, "samples_overlapping_another_fold": folds.overlaps},
            "held_out": self.held_out.iter().map(|result| (result.method.clone(), json!(result))).collect::<serde_json::Map<_, _>>(),
            "training": study.training,
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.notes
            .iter()
            .chain(&Exclusion::summary(&self.exclusions))
            .try_for_each(|line| writeln!(f, "{line}"))?;
        if !self.held_out.is_empty() {
            writeln!(
                f,
                "\nScores on spatially held-out samples:\n{}\n",
                score_lines(&self.held_out)
            )?;
        }
        self.files
            .iter()
            .try_for_each(|file| writeln!(f, "Wrote {}", file.display()))
    }
}
