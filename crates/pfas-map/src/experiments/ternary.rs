//! Low, medium and high labels (Appendix I of the paper).

use std::collections::BTreeSet;

use pfas_eval::ConfusionMatrix;

use crate::learning::network::Objective;
use crate::{Experiment, Result};

/// Trains the network on three classes, and counts its out-of-fold calls against
/// [`Site::ternary_label`](crate::Site::ternary_label). The call is the class with the highest logit.
///
/// # Errors
/// A fit fails, or the study's loss has class weights or noise for two classes.
pub fn ternary(experiment: &Experiment<'_>) -> Result<ConfusionMatrix> {
    let (survey, start) = (experiment.survey, experiment.untrained(0, 3)?);
    let folds: Vec<_> = (0..survey.folds.names.len()).collect();
    let step = experiment.run.stage(
        "Cross-validating",
        folds.len() * experiment.training.fine_tuning().epochs,
    );
    let rounds = experiment.workers()?.map(&folds, |&fold| {
        let round = survey.folds.round(&BTreeSet::from([fold]))?;
        let logits = experiment.logits(
            &experiment.fine_tune(&start, &round.train, 0, Objective::Focus, &step)?,
            &round.test,
        )?;
        let call = |row: ndarray::ArrayView1<'_, f32>| {
            (1..3).fold(
                0,
                |best, class| if row[class] > row[best] { class } else { best },
            )
        };
        let truth = round
            .test
            .iter()
            .map(|&site| usize::from(survey.sites[site].ternary_label));
        Ok(truth
            .zip(logits.rows().into_iter().map(call))
            .collect::<Vec<_>>())
    })?;
    let (truth, calls): (Vec<_>, Vec<_>) = rounds.into_iter().flatten().unzip();
    Ok(ConfusionMatrix::new(&truth, &calls, 3)?)
}
