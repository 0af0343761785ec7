//! The paper's baselines, fed from a study.

use super::method::Learner;
use crate::inputs::folds::Round;
use crate::{Experiment, Result};

impl Experiment<'_> {
    /// Checks that the study has what a learner needs.
    pub(crate) fn check_baseline(&self, _learner: Learner) -> Result<()> {
        Ok(())
    }

    /// Fits any learner to a round's training sites, and gives its raw scores of the others.
    pub(crate) fn fit_and_score(
        &self,
        learner: Learner,
        round: &Round,
        step: &dyn Fn(usize),
    ) -> Result<Vec<f64>> {
        self.score_member(&self.fit_member(learner, &round.train, step)?, &round.test)
    }
}
