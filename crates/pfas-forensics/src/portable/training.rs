//! The rows that the default recipe learns from, their weights, and their folds.

use std::collections::{BTreeMap, BTreeSet};

use pfas_eval::group_folds;
use rayon::prelude::*;

use crate::panel::{View, by_mask, measured};
use crate::{Error, Library, MIN_DETECTS, Result};

/// For calibration.
pub(super) const FOLDS: usize = 5;

/// Library samples with enough detects, as β on the whole panel.
#[derive(Default)]
pub(super) struct Training {
    /// Positions in the library, in order.
    pub rows: Vec<usize>,
    pub sites: Vec<usize>,
    pub beta: Vec<Vec<f64>>,
    pub labels: Vec<usize>,
}

impl Training {
    /// Labelled by source type. Each gap is filled from one real sample and not from a mean, so
    /// that a filled row looks like any other.
    pub fn new(library: &Library, panel: &[usize]) -> Result<Self> {
        let sites = library.numbered(|provenance| &provenance.site);
        let types = library.numbered(|provenance| &provenance.source_type);
        let fingerprints = library
            .references
            .iter()
            .map(|reference| reference.fingerprint(panel))
            .enumerate();
        let usable = fingerprints.filter(|(_, fingerprint)| fingerprint.detects() >= MIN_DETECTS);
        let groups = by_mask(usable, |(_, fingerprint)| fingerprint.values());
        let completed = groups.into_par_iter().flat_map_iter(|(mask, group)| {
            let view = View::new(library, panel, &mask, &sites);
            let fill = |values, row: usize| {
                view.completions(&measured(values), 1, Some(sites[row]))
                    .swap_remove(0)
            };
            group
                .iter()
                .map(|(row, fingerprint)| (*row, fill(fingerprint.values(), *row)))
                .collect::<Vec<_>>()
        });
        let (rows, beta): (Vec<_>, Vec<_>) =
            completed.collect::<BTreeMap<_, _>>().into_iter().unzip();
        let training = Self {
            sites: rows.iter().map(|&row| sites[row]).collect(),
            labels: rows.iter().map(|&row| types[row]).collect(),
            rows,
            beta,
        };
        if training.site_count() < 2 {
            return Err(Error::Library(format!(
                "the default recipe needs samples with {MIN_DETECTS} or more detects from at least two sites, and the library has {}",
                training.site_count()
            )));
        }
        Ok(training)
    }

    /// The rows to which `label`, given a position in the library, gives one.
    pub fn relabel(&self, label: impl Fn(usize) -> Option<usize>) -> Self {
        self.select(|at| label(self.rows[at]))
    }

    fn select(&self, label: impl Fn(usize) -> Option<usize>) -> Self {
        let mut kept = Self::default();
        for (at, label) in (0..self.rows.len()).filter_map(|at| Some((at, label(at)?))) {
            kept.rows.push(self.rows[at]);
            kept.sites.push(self.sites[at]);
            kept.beta.push(self.beta[at].clone());
            kept.labels.push(label);
        }
        kept
    }

    pub fn site_count(&self) -> usize {
        BTreeSet::from_iter(&self.sites).len()
    }

    /// For each label, the number of its rows at each site.
    pub fn sites_by_label(&self) -> BTreeMap<usize, BTreeMap<usize, f64>> {
        let mut counts = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (&label, &site) in self.labels.iter().zip(&self.sites) {
            *counts.entry(label).or_default().entry(site).or_default() += 1.0;
        }
        counts
    }

    /// Labels weigh the same, and within a label a site weighs as the root of its number of rows:
    /// more wells tell more, but not as much as more sites. The mean weight is 1.
    pub fn weights(&self) -> Vec<f64> {
        let counts = self.sites_by_label();
        let totals: BTreeMap<_, f64> = counts
            .iter()
            .map(|(label, sites)| (label, sites.values().map(|count| count.sqrt()).sum()))
            .collect();
        let each = self.rows.len() as f64 / counts.len() as f64;
        (self.labels.iter().zip(&self.sites))
            .map(|(label, site)| each / totals[label] / counts[label][site].sqrt())
            .collect()
    }

    /// For each of up to `most` folds of whole sites, the other rows and then its own.
    pub fn splits(&self, most: usize, seed: u64) -> Result<Vec<(Self, Self)>> {
        let count = most.min(self.site_count());
        let folds = group_folds(&self.sites, &self.labels, count, seed)?;
        let part = |fold, inside| {
            self.select(|at| ((folds[at] == fold) == inside).then_some(self.labels[at]))
        };
        Ok((0..count)
            .map(|fold| (part(fold, false), part(fold, true)))
            .collect())
    }
}
