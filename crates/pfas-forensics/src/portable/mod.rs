//! The default recipe, which is built to hold at sites and laboratories that it has not seen.

mod balance;
mod committee;
mod features;
mod gate;
mod logistic;
mod plausibility;
mod training;

use pfas_eval::Calibrator;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::classes::{Classes, TOP, closest, ranked};
use crate::classifier::Progress;
use crate::panel::{View, by_mask, measured};
use crate::{Classification, Fingerprint, Library, Result};
use committee::Committee;
use features::Features;
use gate::Gate;
use plausibility::Plausibility;
pub(crate) use plausibility::inverted;
use training::{FOLDS, Training};

/// How many ways a sample's gaps are filled. Its probabilities are their mean.
const COMPLETIONS: usize = 7;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Portable {
    features: Features,
    types: Committee,
    /// A factor for each source type's probability.
    balance: Vec<f64>,
    afff: Option<Committee>,
    calibrator: Option<Calibrator>,
    plausibility: Option<Plausibility>,
}

impl Portable {
    pub fn fit(
        library: &Library,
        panel: &[usize],
        trees: usize,
        seed: u64,
        progress: Progress,
    ) -> Result<Self> {
        let by_type = Training::new(library, panel)?;
        let analytes: Vec<_> = panel
            .iter()
            .map(|&column| library.analytes[column])
            .collect();
        let features = Features::choose(&analytes, &by_type.beta);
        let types = Committee::fit(&features, &by_type, trees, seed)?;
        let type_count = library.source_types().len();
        let held_out =
            Committee::held_out(&features, &by_type, type_count, balance::FOLDS, trees, seed)?;
        let balance = balance::factors(&by_type, &held_out);
        progress(1, 3);

        let certain = by_type.relabel(|row| {
            library.references[row]
                .provenance
                .origin
                .is_afff()
                .map(usize::from)
        });
        let (mut afff, mut calibrator) = (None, None);
        if certain.sites_by_label().len() == 2 {
            afff = Some(Committee::fit(&features, &certain, trees, seed)?);
            calibrator = calibrate(&features, &certain, trees, seed)?;
        }
        progress(2, 3);

        let plausibility = Plausibility::fit(&by_type, trees, seed)?;
        progress(3, 3);
        Ok(Self {
            features,
            types,
            balance,
            afff,
            calibrator,
            plausibility,
        })
    }

    pub fn fits(&self, library: &Library, panel: &[usize]) -> bool {
        let type_count = library.source_types().len();
        self.features.fits(panel.len())
            && self.types.fits(&self.features, type_count)
            && balance::fits(&self.balance, type_count)
            && self.afff.iter().all(|afff| afff.fits(&self.features, 2))
            && self
                .plausibility
                .iter()
                .all(|model| model.fits(panel.len(), library.references.len()))
    }

    /// What the library was too small for.
    pub fn shortcomings(&self) -> impl Iterator<Item = &'static str> {
        let uncalibrated = self.afff.is_some() && self.calibrator.is_none();
        [
            uncalibrated.then_some("P(AFFF) is not calibrated: that needs three afff sites and three non_afff sites"),
            self.plausibility.is_none().then_some("the test for artificial proportions is off: it needs 50 samples with five detects, from three sites"),
        ]
        .into_iter()
        .flatten()
    }

    pub fn classify(
        &self,
        library: &Library,
        panel: &[usize],
        classes: &Classes,
        results: &mut [Classification],
    ) -> Result<()> {
        let sites = library.numbered(|provenance| &provenance.site);
        let types = library.numbered(|provenance| &provenance.source_type);
        let names = library.source_types();
        let groups = by_mask(results, |result| result.fingerprint.values());
        groups.into_par_iter().try_for_each(|(mask, mut group)| {
            let view = View::new(library, panel, &mask, &sites);
            let mut members = vec![Vec::new(); names.len()];
            view.rows
                .iter()
                .for_each(|&row| members[types[row]].push(row));
            let gate = Gate::new(&view, self.plausibility.as_ref())?;

            // Of a type, the class that holds its nearest sample.
            let matched = |query: &[f64], kind: usize, probability: f64| {
                let &(_, row) =
                    closest(query, &view.beta, members[kind].iter().copied()).first()?;
                let class = members[kind]
                    .iter()
                    .filter(|&&other| classes.of_row[other] == classes.of_row[row]);
                let hits = closest(query, &view.beta, class.copied());
                classes.matched(library, &hits, probability, |row| {
                    Fingerprint::of(view.spread(&view.beta[row]))
                })
            };
            group.par_chunks_mut(512).try_for_each(|block| {
                let queries: Vec<_> = block
                    .iter()
                    .map(|result| measured(result.fingerprint.values()))
                    .collect();
                let completions: Vec<_> = queries
                    .iter()
                    .map(|query| view.completions(query, COMPLETIONS, None))
                    .collect();
                let scores = self.score(&completions, names.len())?;
                for ((result, query), scores) in block.iter_mut().zip(&queries).zip(scores) {
                    if result.fingerprint.detects() > 0 {
                        let order = ranked(&scores.types);
                        result.matches = order
                            .iter()
                            .filter_map(|&kind| matched(query, kind, scores.types[kind]))
                            .take(TOP)
                            .collect();
                        result.source_type = Some(names[order[0]].to_owned());
                        (result.p_afff, result.probabilities) = (scores.p_afff, scores.types);
                    }
                }
                gate.judge(block, &queries)
            })
        })
    }

    /// Scores each sample by the mean over its completions.
    fn score(&self, completions: &[Vec<Vec<f64>>], type_count: usize) -> Result<Vec<Scores>> {
        let rows = completions.concat();
        let types = self
            .types
            .probabilities(&self.features, &rows, type_count)?;
        let types = balance::apply(&self.balance, types);
        let afff = self
            .afff
            .as_ref()
            .map(|afff| afff.probabilities(&self.features, &rows, 2))
            .transpose()?;
        let calibrated = |p: f64| {
            self.calibrator
                .map_or(p, |calibrator| calibrator.probability(logit(p)))
        };
        let mut next = 0;
        let scores = completions.iter().map(|versions| {
            let span = next..next + versions.len();
            next = span.end;
            let mean =
                |of: &dyn Fn(usize) -> f64| span.clone().map(of).sum::<f64>() / span.len() as f64;
            Scores {
                types: (0..type_count)
                    .map(|kind| mean(&|row| types[[row, kind]]))
                    .collect(),
                p_afff: afff
                    .as_ref()
                    .map(|afff| mean(&|row| calibrated(afff[[row, 1]]))),
            }
        });
        Ok(scores.collect())
    }
}

struct Scores {
    types: Vec<f64>,
    p_afff: Option<f64>,
}

/// Platt's curve through scores at sites left out, with AFFF and the rest equally likely.
fn calibrate(
    features: &Features,
    certain: &Training,
    trees: usize,
    seed: u64,
) -> Result<Option<Calibrator>> {
    if certain
        .sites_by_label()
        .values()
        .any(|sites| sites.len() < 3)
    {
        return Ok(None);
    }
    let held_out = Committee::held_out(features, certain, 2, FOLDS, trees, seed)?;
    let scores = held_out.column(1).mapv(logit).to_vec();
    let labels: Vec<_> = certain.labels.iter().map(|&label| label == 1).collect();
    Ok(Some(Calibrator::fit_weighted(
        &labels,
        &scores,
        &certain.weights(),
    )?))
}

fn logit(p: f64) -> f64 {
    let p = p.clamp(0.005, 0.995);
    (p / (1.0 - p)).ln()
}
