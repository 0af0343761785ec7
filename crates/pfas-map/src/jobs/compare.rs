//! Comparing methods on one study.

use std::path::Path;

use pfas_eval::ConfusionMatrix;

use crate::learning::validation::pick;
use crate::outputs::staging::Staging;
use crate::outputs::{plots, tables};
use crate::{Experiment, HeldOut, Landscape, Method, Report, Result, Run, Study, Survey};

impl Method {
    /// Every method that a study has the inputs for: the default, FOCUS, the baselines, and the
    /// default's own parts.
    pub fn all_for(study: &Study) -> Vec<Self> {
        let mut methods = vec![
            Self::Default,
            Self::Focus,
            Self::Kriging,
            Self::BufferForest,
            Self::Rules,
            Self::Festa,
        ];
        methods.extend(
            (study.terrain.dem.is_some() || study.terrain.d8.is_some()).then_some(Self::Transport),
        );
        methods.extend(study.imagery.as_ref().map(|_| Self::Landsat));
        methods.extend(Self::PARTS);
        methods
    }
}

/// Validates methods on a study by one protocol, beside the always-positive baseline.
///
/// Into `out` go `predictions.csv` (all out of fold), `scores.csv`, `metrics.json`, `plots.png` and
/// `excluded.csv`, together or not at all.
///
/// # Errors
/// Those of [`Landscape::open`], [`Survey::read`] and [`Experiment::validate`], a folder that
/// cannot be written, or an input that a result would overwrite.
pub fn compare(study: &Study, methods: &[Method], out: &Path, run: &Run) -> Result<Report> {
    let landscape = Landscape::open_for(study, run, None)?;
    let survey = Survey::read(&landscape)?;
    let names = [
        "predictions.csv",
        "scores.csv",
        "metrics.json",
        "plots.png",
        "excluded.csv",
    ];
    let staging = Staging::new(out, &names, study, run)?;
    let mut report = Report::new(&landscape, Some(&survey));
    let distinct: Vec<_> = (0..methods.len())
        .filter(|&i| !methods[..i].contains(&methods[i]))
        .collect();
    report.held_out =
        Experiment::new(&landscape, &survey, run)?.validate(&pick(methods, &distinct))?;
    report.held_out.push(HeldOut::always_positive(&survey)?);

    tables::predictions(&staging, &survey, &report.held_out)?;
    tables::exclusions(&staging, &report.exclusions)?;
    write_scores(&staging, &survey, &report.held_out)?;
    staging.write(
        "metrics.json",
        format!("{:#}\n", report.metrics(study, &survey)),
    )?;
    plots::write(
        &staging.path("plots.png"),
        &report.notes[0],
        &survey.labels(),
        &report.held_out,
    )?;
    report.files = staging.commit()?;
    Ok(report)
}

fn write_scores(staging: &Staging, survey: &Survey, results: &[HeldOut]) -> Result<()> {
    let by_fold = |result: &HeldOut| {
        let macro_f1 = |fold| {
            let sites: Vec<_> = (0..survey.sites.len())
                .filter(|&i| survey.folds.fold_of[i] == fold)
                .collect();
            Ok(ConfusionMatrix::binary(
                &pick(&survey.labels(), &sites),
                &pick(&result.calls, &sites),
            )?
            .macro_average()
            .f1)
        };
        (0..survey.folds.names.len())
            .map(macro_f1)
            .collect::<Result<Vec<_>>>()
    };
    let (first, mut rows) = (by_fold(&results[0])?, Vec::new());
    for result in results {
        let differences: Vec<_> = by_fold(result)?
            .iter()
            .zip(&first)
            .map(|(a, b)| a - b)
            .collect();
        let test = pfas_eval::wilcoxon(&differences)
            .ok()
            .filter(|test| test.pairs > 0);
        let (s, f1, auc) = (
            &result.scores,
            result.macro_f1_interval,
            result.auc_interval,
        );
        let mut values = vec![
            Some(s.macro_f1),
            f1.map(|i| i.low),
            f1.map(|i| i.high),
            Some(s.auc),
            auc.map(|i| i.low),
            auc.map(|i| i.high),
        ];
        values.extend([s.accuracy, s.macro_iou, s.macro_precision, s.macro_recall].map(Some));
        values.extend(
            [s.negative, s.positive]
                .iter()
                .flat_map(|class| [class.iou, class.f1, class.precision, class.recall])
                .map(Some),
        );
        values.extend([s.ece, s.brier_skill, test.map(|test| test.p_two_sided)]);
        rows.push(std::array::from_fn(|i| match i {
            0 => result.method.clone(),
            _ => values[i - 1].map_or(String::new(), |value| format!("{value:.4}")),
        }));
    }
    let header = [
        "method",
        "macro_f1",
        "macro_f1_low",
        "macro_f1_high",
        "auc",
        "auc_low",
        "auc_high",
        "accuracy",
        "macro_iou",
        "macro_precision",
        "macro_recall",
        "negative_iou",
        "negative_f1",
        "negative_precision",
        "negative_recall",
        "positive_iou",
        "positive_f1",
        "positive_precision",
        "positive_recall",
        "ece",
        "brier_skill",
        "p_against_first",
    ];
    tables::write(staging, "scores.csv", header, rows)
}
