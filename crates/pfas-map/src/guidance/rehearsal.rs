//! Hiding most of a survey, to see whether the planner's picks beat random ones.

use pfas_eval::Calibrator;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::Planner;
use crate::learning::method::Learner;
use crate::learning::validation::pick;
use crate::run::Workers;
use crate::{Experiment, Prediction, Result};

/// The size of a [rehearsal](Experiment::rehearse).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rehearsal {
    /// The samples that are known at the start.
    pub known: usize,
    /// The hidden samples that are then picked.
    pub budget: usize,
    /// The random starts for each held-out fold.
    pub repeats: usize,
}

/// One start of a rehearsal. Each pair is the planner's result and then that of random picks.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// The fold that was held out and scored.
    pub fold: usize,
    /// The picks that were above the standard.
    pub exceedances: [usize; 2],
    /// The held-out AUC from the known samples alone.
    pub auc_before: f64,
    /// The held-out AUC with the picks added.
    pub auc_after: [f64; 2],
}

impl Experiment<'_> {
    /// Plays out a round of sampling on the survey itself, with the forest on the hazard index.
    ///
    /// Each fold is held out in turn. Of the other samples a random few are known, and the planner
    /// picks among the places of the rest without seeing their results. One forest has no spread
    /// among members, so doubt comes from the risk alone.
    ///
    /// # Errors
    /// The survey is too small, or a fold or the known samples are all of one class.
    pub fn rehearse(&self, rehearsal: Rehearsal) -> Result<Vec<Trial>> {
        let folds = 0..self.survey.folds.names.len();
        let starts = Vec::from_iter(
            folds.flat_map(|fold| (0..rehearsal.repeats).map(move |repeat| (fold, repeat))),
        );
        Workers::EachCore.map(&starts, |&(fold, repeat)| {
            self.trial(rehearsal, fold, repeat)
        })
    }

    fn trial(
        &self,
        Rehearsal { known, budget, .. }: Rehearsal,
        fold: usize,
        repeat: usize,
    ) -> Result<Trial> {
        let (sites, plan, labels) = (&self.survey.sites, &self.survey.folds, self.survey.labels());
        let round = plan.round(&[fold].into())?;
        let mut rng = ChaCha8Rng::seed_from_u64(self.training.seed.wrapping_add(repeat as u64));
        rng.set_stream(fold as u64);
        let mut pool = round.train;
        pool.shuffle(&mut rng);
        let study = self.landscape().study();
        study.require(
            known.saturating_add(budget) <= pool.len(),
            "the survey is too small for this rehearsal",
        )?;
        let (known, hidden) = pool.split_at(known);
        let scores = |train: &[usize], test: &[usize]| {
            study.require(
                !train.is_empty(),
                "a rehearsal needs known samples in two folds",
            )?;
            self.score_member(&self.fit_member(Learner::IndexTrees, train, &|_| ())?, test)
        };

        let (mut scored, mut out_of_fold) = (Vec::new(), Vec::new());
        for inner in (0..plan.names.len()).filter(|&inner| inner != fold) {
            let (test, train): (Vec<_>, Vec<_>) =
                known.iter().partition(|&&i| plan.fold_of[i] == inner);
            out_of_fold.extend(scores(&train, &test)?);
            scored.extend(test);
        }
        let calibrator = Calibrator::fit(&pick(&labels, &scored), &out_of_fold)?;
        let candidate = |(&site, score): (&usize, f64)| {
            let risk = calibrator.probability(score) as f32;
            (
                sites[site].point,
                Prediction {
                    risk,
                    call: false,
                    uncertainty: 0.0,
                    applicable: true,
                },
            )
        };
        let candidates = Vec::from_iter(hidden.iter().zip(scores(known, hidden)?).map(candidate));
        let planner = Planner::new(self.landscape(), known.iter().map(|&i| sites[i].point))?;
        let guided = Vec::from_iter(
            planner
                .pick(&candidates, budget)
                .iter()
                .map(|pick| hidden[pick.candidate]),
        );
        let random = &hidden[..budget];

        let auc = |added: &[usize]| -> Result<f64> {
            let scores = scores(&[known, added].concat(), &round.test)?;
            Ok(pfas_eval::auc(&pick(&labels, &round.test), &scores)?)
        };
        Ok(Trial {
            fold,
            exceedances: [&guided, random]
                .map(|picks: &[usize]| picks.iter().filter(|&&i| labels[i]).count()),
            auc_before: auc(&[])?,
            auc_after: [auc(&guided)?, auc(random)?],
        })
    }
}
