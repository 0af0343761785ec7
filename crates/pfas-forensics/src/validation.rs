//! Leave-site-out validation of a recipe on a library.

use std::collections::{BTreeMap, BTreeSet};

use pfas_chem::{Measurement, Sample};
use pfas_eval::{
    Bootstrap, ConfusionMatrix, Interval, auc, brier, expected_calibration_error, group_folds,
};
use rand::RngExt;
use serde::Serialize;

use crate::library::Reference;
use crate::panel::measured;
use crate::portable::inverted;
use crate::random::stream;
use crate::{Classification, ClassifierParams, Error, Library, Provenance, Result};

const FOLDS: usize = 5;
const MAX_FOLDS: usize = 100;
const RESAMPLES: usize = 1000;

/// How a recipe does at sites that it has not seen. Made by [`ClassifierParams::validate`].
///
/// Intervals are 95%, from resampling whole sites; with fewer than about 20 sites they are too
/// narrow. A score is `None` if the library cannot give it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Validation {
    /// Whether the library is synthetic, so that the scores say nothing of real samples.
    pub synthetic: bool,
    /// The number of folds.
    pub folds: usize,
    /// The number of sites.
    pub sites: usize,
    /// The rows of `confusion`, and its columns but for the last.
    pub source_types: Vec<String>,
    /// Counts by true type and then by call. The last column is for no call.
    pub confusion: Vec<Vec<u64>>,
    /// The source types that lie in one fold, as those of one site do. They cannot be called rightly.
    pub in_one_fold: Vec<String>,
    /// The mean F1 of the source types. No call counts as a miss.
    pub macro_f1: Option<Interval>,
    /// The AUC of P(AFFF) on all samples of certain origin, with 0.5 where it was withheld.
    pub auc: Option<Interval>,
    /// The balanced accuracy of P(AFFF) ≥ 0.5 on the same samples, likewise.
    pub balanced_accuracy: Option<Interval>,
    /// The Brier score on the same samples, likewise.
    pub brier: Option<Interval>,
    /// The expected calibration error in ten bins on the same samples, likewise.
    pub calibration_error: Option<f64>,
    /// The share of real samples rejected.
    pub rejected_real: Option<Interval>,
    /// The share rejected of inverted copies of the samples with five or more detects.
    pub rejected_inverted: Option<Interval>,
    /// The share rejected of copies with uniform noise for every result.
    pub rejected_noise: Option<Interval>,
    /// What was said of each of [`Library::samples`] while its site was left out.
    #[serde(skip)]
    pub predictions: Vec<(Provenance, Classification)>,
}

impl ClassifierParams {
    /// Refits everything with each fold of sites left out, and scores the samples left out.
    ///
    /// It uses the library's folds if it has them, and otherwise deals its sites into five.
    /// `progress` is told the number of folds done and of all folds.
    ///
    /// # Errors
    /// [`Error::Library`] if only some samples have a fold, a site lies in two, or there are not
    /// 2 to 100 of them. Otherwise as [`fit`](Self::fit).
    pub fn validate(
        &self,
        library: &Library,
        mut progress: impl FnMut(usize, usize),
    ) -> Result<Validation> {
        let sites = library.numbered(|provenance| &provenance.site);
        let types = library.numbered(|provenance| &provenance.source_type);
        let (folds, count) = folds(library, &sites, &types, self.seed)?;
        let mut results = BTreeMap::new();
        // The site of each copy, and whether it was rejected: inverted ones, then noise.
        let mut decoys = [Vec::new(), Vec::new()];
        let mut rng = stream(self.seed, usize::MAX - 2);
        for fold in 0..count {
            let classifier = self.fit(&library.subset(|row| folds[row] != fold))?;
            let classify = |copy: &mut dyn FnMut(Vec<f64>) -> Option<Vec<f64>>| -> Result<Vec<(usize, Classification)>> {
                let (mut rows, mut samples) = (Vec::new(), Vec::new());
                for (row, reference) in library.references.iter().enumerate().filter(|&(row, _)| folds[row] == fold) {
                    if let Some(values) = copy(measured(&reference.values)) {
                        rows.push(row);
                        samples.push(sample(library, reference, values)?);
                    }
                }
                Ok(rows.into_iter().zip(classifier.classify_admitted(&samples)?).collect())
            };
            results.extend(classify(&mut Some)?);
            let copies = [
                classify(&mut |values| inverted(&values))?,
                classify(&mut |values| Some(values.iter().map(|_| rng.random()).collect()))?,
            ];
            for (outcomes, copies) in decoys.iter_mut().zip(copies) {
                outcomes.extend(
                    copies
                        .iter()
                        .map(|(row, result)| (sites[*row], result.rejected())),
                );
            }
            progress(fold + 1, count);
        }
        let results: Vec<_> = results.into_values().collect();

        let bootstrap = Bootstrap::new(self.seed).resamples(RESAMPLES);
        let names = library.source_types();
        let call = |result: &Classification| {
            names
                .iter()
                .position(|&name| Some(name) == result.source_type.as_deref())
                .unwrap_or(names.len())
        };
        let calls: Vec<_> = results.iter().map(call).collect();
        let confusion = ConfusionMatrix::new(&types, &calls, names.len() + 1)?;
        let macro_f1 = bootstrap.interval(&sites, |rows| {
            let matrix =
                ConfusionMatrix::new(&pick(&types, rows), &pick(&calls, rows), names.len() + 1)
                    .ok()?;
            let present: Vec<_> = matrix
                .per_class()
                .into_iter()
                .filter(|scores| scores.support > 0)
                .collect();
            Some(present.iter().map(|scores| scores.f1).sum::<f64>() / present.len() as f64)
        });

        let origins: Vec<_> = library
            .samples()
            .map(|(_, provenance)| provenance.origin.is_afff())
            .collect();
        let certain: Vec<_> = (0..origins.len())
            .filter(|&row| origins[row].is_some())
            .collect();
        let labels: Vec<_> = origins.into_iter().flatten().collect();
        let p_afff: Vec<_> = certain
            .iter()
            .map(|&row| results[row].p_afff.unwrap_or(0.5))
            .collect();
        let afff = bootstrap.intervals(&pick(&sites, &certain), |rows| {
            let (labels, p_afff) = (pick(&labels, rows), pick(&p_afff, rows));
            let calls: Vec<_> = p_afff.iter().map(|&p| p >= 0.5).collect();
            Some([
                auc(&labels, &p_afff).ok()?,
                ConfusionMatrix::binary(&labels, &calls)
                    .ok()?
                    .balanced_accuracy(),
                brier(&labels, &p_afff).ok()?,
            ])
        });
        let afff = afff
            .ok()
            .filter(|_| certain.iter().any(|&row| results[row].p_afff.is_some()));

        let rate = |outcomes: &[(usize, bool)]| {
            let sites: Vec<_> = outcomes.iter().map(|outcome| outcome.0).collect();
            let rate = |rows: &[usize]| {
                Some(rows.iter().filter(|&&row| outcomes[row].1).count() as f64 / rows.len() as f64)
            };
            bootstrap.interval(&sites, rate).ok()
        };
        let mut folds_of_type = vec![BTreeSet::new(); names.len()];
        for (&kind, &fold) in types.iter().zip(&folds) {
            folds_of_type[kind].insert(fold);
        }
        let in_one_fold = names
            .iter()
            .zip(folds_of_type)
            .filter(|(_, folds)| folds.len() == 1);
        Ok(Validation {
            synthetic: library.is_synthetic(),
            folds: count,
            sites: library.sites().len(),
            source_types: names.iter().map(|&name| name.to_owned()).collect(),
            confusion: confusion.rows()[..names.len()].to_vec(),
            in_one_fold: in_one_fold.map(|(&name, _)| name.to_owned()).collect(),
            macro_f1: macro_f1.ok(),
            auc: afff.map(|scores| scores[0]),
            balanced_accuracy: afff.map(|scores| scores[1]),
            brier: afff.map(|scores| scores[2]),
            calibration_error: afff
                .and_then(|_| expected_calibration_error(&labels, &p_afff, 10).ok()),
            rejected_real: rate(
                &sites
                    .iter()
                    .copied()
                    .zip(results.iter().map(Classification::rejected))
                    .collect::<Vec<_>>(),
            ),
            rejected_inverted: rate(&decoys[0]),
            rejected_noise: rate(&decoys[1]),
            predictions: library
                .samples()
                .map(|(_, provenance)| provenance.clone())
                .zip(results)
                .collect(),
        })
    }
}

impl Validation {
    /// The scores that the library can give, each with a name for a reader.
    pub fn scores(&self) -> impl Iterator<Item = (&'static str, Interval)> {
        [
            ("Source type: macro F1", self.macro_f1),
            ("AFFF: AUC", self.auc),
            ("AFFF: balanced accuracy", self.balanced_accuracy),
            ("AFFF: Brier score", self.brier),
            ("Share rejected: real samples", self.rejected_real),
            ("Share rejected: inverted samples", self.rejected_inverted),
            ("Share rejected: uniform noise", self.rejected_noise),
        ]
        .into_iter()
        .filter_map(|(name, score)| Some((name, score?)))
    }
}

/// Each sample's fold, and the number of folds.
fn folds(
    library: &Library,
    sites: &[usize],
    types: &[usize],
    seed: u64,
) -> Result<(Vec<usize>, usize)> {
    let fault = |problem: String| Err(Error::Library(problem));
    if library
        .samples()
        .all(|(_, provenance)| provenance.fold.is_none())
    {
        let count = library.sites().len().clamp(2, FOLDS);
        return Ok((group_folds(sites, types, count, seed)?, count));
    }
    let mut fold_of_site = BTreeMap::new();
    for (id, Provenance { site, fold, .. }) in library.samples() {
        if fold.is_none() {
            return fault(format!(
                "sample {id:?} has no fold; give every sample one, or none"
            ));
        }
        if fold_of_site
            .insert(site, fold)
            .is_some_and(|other| other != fold)
        {
            return fault(format!(
                "site {site:?} lies in two folds, which would flatter the scores; keep each site whole"
            ));
        }
    }
    let folds = library.numbered(|provenance| provenance.fold.as_deref().unwrap_or_default());
    let count = folds.iter().max().map_or(0, |last| last + 1);
    if !(2..=MAX_FOLDS).contains(&count) {
        return fault(format!(
            "validation needs 2 to {MAX_FOLDS} folds, and the library has {count}"
        ));
    }
    Ok((folds, count))
}

/// A library sample with `values` for the analytes that it was analysed for.
fn sample(library: &Library, reference: &Reference, values: Vec<f64>) -> Result<Sample> {
    let mut sample = Sample::new(&reference.id, library.matrix);
    let analysed = library
        .analytes
        .iter()
        .zip(&reference.values)
        .filter(|(_, value)| value.is_some());
    for ((&analyte, _), value) in analysed.zip(values) {
        sample.set(
            analyte,
            if value > 0.0 {
                Measurement::Detected(value)
            } else {
                Measurement::BelowLimit(None)
            },
        )?;
    }
    Ok(sample)
}

fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}
