//! Nested spatial cross-validation, the same for every method.

use std::collections::{BTreeMap, BTreeSet};

use pfas_eval::{BinaryScores, Bootstrap, Interval};
use serde::Serialize;

use super::method::Learner;
use crate::inputs::folds::Round;
use crate::model::stack::Stack;
use crate::{Error, Experiment, Method, Result, RiskModel, Survey};

/// One method's out-of-fold results. No site's label had a part in its own score or call: not in
/// training, the priors, the stack, the calibration or the threshold.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HeldOut {
    /// The method's name.
    pub method: String,
    /// Each site's probability of being above the standard.
    #[serde(skip)]
    pub risks: Vec<f64>,
    /// Each site's call.
    #[serde(skip)]
    pub calls: Vec<bool>,
    /// The scores of all folds, pooled.
    #[serde(flatten)]
    pub scores: BinaryScores,
    /// The 95% interval of the macro F1, over clusters of sites, if there are enough.
    pub macro_f1_interval: Option<Interval>,
    /// That of the AUC.
    pub auc_interval: Option<Interval>,
    /// Each fold's threshold, chosen among the other folds.
    pub thresholds: Vec<f64>,
}

impl HeldOut {
    /// The constant that calls every site positive.
    ///
    /// # Errors
    /// None for a survey as it was read.
    pub fn always_positive(survey: &Survey) -> Result<Self> {
        let count = survey.sites.len();
        Self::new(
            "always_positive".into(),
            survey,
            vec![1.0; count],
            vec![true; count],
            Vec::new(),
        )
    }

    fn new(
        method: String,
        survey: &Survey,
        risks: Vec<f64>,
        calls: Vec<bool>,
        thresholds: Vec<f64>,
    ) -> Result<Self> {
        let labels = survey.labels();
        let scores = BinaryScores::new(&labels, &risks, &calls)?;
        let resampled = |sites: &[usize]| {
            let scores = BinaryScores::new(
                &pick(&labels, sites),
                &pick(&risks, sites),
                &pick(&calls, sites),
            )
            .ok()?;
            Some([scores.macro_f1, scores.auc])
        };
        let intervals = Bootstrap::new(0)
            .intervals(&survey.folds.cluster_of, resampled)
            .ok();
        let [macro_f1_interval, auc_interval] = intervals.map_or([None; 2], |both| both.map(Some));
        Ok(Self {
            method,
            risks,
            calls,
            scores,
            macro_f1_interval,
            auc_interval,
            thresholds,
        })
    }
}

pub(crate) fn pick<T: Copy>(values: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&i| values[i]).collect()
}

type Held = BTreeSet<usize>;

/// Raw scores by learner and held-out folds, with a slot for every site.
struct Raw(BTreeMap<(Learner, Held), Vec<f64>>);

impl Raw {
    /// Each part's scores (part, site), where `held` gives the round that scores a site.
    fn of(
        &self,
        parts: &[(Method, Vec<Learner>)],
        sites: &[usize],
        held: impl Fn(usize) -> Held,
    ) -> Vec<Vec<f64>> {
        let mean = |learners: &[Learner], site: usize| {
            learners
                .iter()
                .map(|&learner| self.0[&(learner, held(site))][site])
                .sum::<f64>()
                / learners.len() as f64
        };
        parts
            .iter()
            .map(|(_, learners)| sites.iter().map(|&site| mean(learners, site)).collect())
            .collect()
    }
}

impl Experiment<'_> {
    /// Scores every site out of fold with each method. Methods share the fits that they have in
    /// common.
    ///
    /// A fold's calibration and threshold come from inner rounds that hold it out too.
    ///
    /// # Errors
    /// A fit fails, or a method needs a section that the study lacks.
    pub fn validate(&self, methods: &[Method]) -> Result<Vec<HeldOut>> {
        let raw = self.raw_scores(methods)?;
        methods
            .iter()
            .map(|&method| self.held_out(method, &raw))
            .collect()
    }

    /// Validates a method, then fits it to all the sites. The model's stack, calibration and
    /// threshold come from the out-of-fold scores.
    ///
    /// # Errors
    /// A fit fails, or the method is a baseline, which makes no map.
    pub fn fit(&self, method: Method) -> Result<(RiskModel, HeldOut)> {
        let (plan, parts) = (&self.survey.folds, method.parts(&self.training));
        let problem = format_args!("{method} is a baseline for comparison, and makes no map");
        self.landscape()
            .study()
            .require(method < Method::Kriging, problem)?;
        let raw = self.raw_scores(&[method])?;
        let held_out = self.held_out(method, &raw)?;
        let all: Vec<_> = (0..self.survey.sites.len()).collect();
        let stack = Stack::fit(
            &self.survey.labels(),
            &raw.of(&parts, &all, |site| Held::from([plan.fold_of[site]])),
        )?;

        let learners: Vec<_> = parts
            .iter()
            .flat_map(|(_, learners)| learners)
            .copied()
            .collect();
        if learners.iter().any(|learner| learner.is_network()) {
            self.pretrained()?;
        }
        let step = self.run.stage(
            "Training on all samples",
            learners.iter().map(|l| l.steps(&self.training)).sum(),
        );
        let fit = |&learner: &Learner| self.fit_member(learner, &all, &step).inspect(|_| step(1));
        let mut members = self.workers()?.map(&learners, fit)?.into_iter();
        let parts = parts
            .iter()
            .map(|(_, learners)| members.by_ref().take(learners.len()).collect())
            .collect();
        Ok((RiskModel::new(self, parts, stack, &held_out), held_out))
    }

    fn held_out(&self, method: Method, raw: &Raw) -> Result<HeldOut> {
        let (plan, parts, labels) = (
            &self.survey.folds,
            method.parts(&self.training),
            self.survey.labels(),
        );
        let (mut risks, mut calls, mut thresholds) = (
            vec![0.0; labels.len()],
            vec![false; labels.len()],
            Vec::new(),
        );
        for fold in 0..plan.names.len() {
            let Round { train, test } = plan.round(&Held::from([fold]))?;
            let inner = raw.of(&parts, &train, |site| {
                plan.inner_set(fold, plan.fold_of[site])
            });
            let stack = Stack::fit(&pick(&labels, &train), &inner)?;
            for (&site, risk) in test
                .iter()
                .zip(stack.risks(&raw.of(&parts, &test, |_| Held::from([fold]))))
            {
                (risks[site], calls[site]) = (risk, risk >= stack.threshold);
            }
            thresholds.push(stack.threshold);
        }
        HeldOut::new(method.to_string(), self.survey, risks, calls, thresholds)
    }

    fn raw_scores(&self, methods: &[Method]) -> Result<Raw> {
        let held_sets = self.survey.folds.held_sets();
        let parts = methods
            .iter()
            .flat_map(|method| method.parts(&self.training));
        let learners: BTreeSet<_> = parts.flat_map(|(_, learners)| learners).collect();
        // The number of networks changes none of them.
        let mut settings = self.training.clone();
        settings.networks = 1;

        let mut jobs = Vec::new();
        for &learner in &learners {
            for held in &held_sets {
                let round = self.survey.folds.round(held)?;
                let kept = self
                    .store
                    .scores(&(learner, &settings, &round), round.test.len())?;
                jobs.push((learner, held, round, kept));
            }
        }
        let to_do = || jobs.iter().filter(|job| job.3.is_none()).map(|job| job.0);
        // The slowest to prepare come first in order, so go backwards to fail early.
        BTreeSet::from_iter(to_do())
            .into_iter()
            .rev()
            .try_for_each(|learner| self.prepare(learner))?;
        let step = self.run.stage(
            "Cross-validating",
            to_do().map(|learner| learner.steps(&self.training)).sum(),
        );
        let work = |(learner, held, round, kept): &(Learner, &Held, Round, Option<Vec<f64>>)| {
            let scores = match kept {
                Some(scores) => scores.clone(),
                None => {
                    let scores = self.fit_and_score(*learner, round, &step)?;
                    if !scores.iter().all(|score| score.is_finite()) {
                        return Err(Error::input(
                            &self.survey.file,
                            format_args!("{learner:?} gave a score that is not a number"),
                        ));
                    }
                    self.store
                        .keep_scores(&(learner, &settings, round), &scores)?;
                    step(1);
                    scores
                }
            };
            let mut by_site = vec![f64::NAN; self.survey.sites.len()];
            round
                .test
                .iter()
                .zip(scores)
                .for_each(|(&site, score)| by_site[site] = score);
            Ok(((*learner, (*held).clone()), by_site))
        };
        // Prithvi is too large for a copy on every core.
        let (large, small): (Vec<_>, Vec<_>) = jobs
            .iter()
            .cloned()
            .partition(|job| job.0 == Learner::Landsat);
        let results = self
            .workers()?
            .map(&small, work)?
            .into_iter()
            .chain(crate::run::Workers::One.map(&large, work)?);
        Ok(Raw(results.collect()))
    }
}
