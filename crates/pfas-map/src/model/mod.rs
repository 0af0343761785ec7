//! A fitted model: everything that a prediction needs but the landscape.

mod applicability;
mod file;
pub mod linear;
pub mod member;
pub mod predictor;
pub mod stack;
pub mod trees;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::study::Features;
use crate::{Error, Experiment, HeldOut, Landscape, Result};
use applicability::Applicability;
pub use file::FORMAT_VERSION;
use member::Member;
use stack::Stack;

/// A calibrated model of the chance that water is above a standard. It comes from
/// [`Experiment::fit`] or [`RiskModel::load`].
#[derive(Clone, Debug)]
pub struct RiskModel {
    card: Card,
    /// The members of each part of the stack.
    parts: Vec<Vec<Member>>,
    stack: Stack,
    applicability: Applicability,
    /// The file that it came from, or else words for it in messages.
    pub(crate) path: PathBuf,
}

/// What a model was trained on, and how well it did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Card {
    /// The study's name.
    pub study: String,
    /// Whether the study was synthetic.
    pub synthetic: bool,
    /// The standard's name.
    pub standard: String,
    /// One line on the standard.
    pub standard_title: String,
    /// The method's name.
    pub method: String,
    /// The grid's coordinate system.
    pub crs: String,
    /// The side of a cell.
    pub cell_m: f64,
    /// The side of a patch, in cells.
    pub patch: usize,
    /// The scales of the features.
    pub features: Features,
    /// The channels, in order.
    pub channels: Vec<String>,
    /// The method's scores on spatially held-out samples.
    pub held_out: pfas_eval::BinaryScores,
}

impl RiskModel {
    pub(crate) fn new(
        experiment: &Experiment<'_>,
        parts: Vec<Vec<Member>>,
        stack: Stack,
        held_out: &HeldOut,
    ) -> Self {
        let (landscape, standard) = (experiment.landscape(), &experiment.survey.standard);
        let study = landscape.study();
        let card = Card {
            study: study.name.clone(),
            synthetic: study.synthetic,
            standard: standard.name().into(),
            standard_title: standard.title().into(),
            method: held_out.method.clone(),
            crs: study.grid.crs.clone(),
            cell_m: study.grid.cell_m,
            patch: experiment.patch(),
            features: study.features.clone(),
            channels: landscape
                .channel_names()
                .into_iter()
                .map(String::from)
                .collect(),
            held_out: held_out.scores.clone(),
        };
        Self {
            card,
            applicability: Applicability::of(experiment, &parts),
            parts,
            stack,
            path: "the model".into(),
        }
    }

    /// What it was trained on, and how well it did.
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// Water is called contaminated where its risk is at least this. It gave the best macro F1 on
    /// held-out samples.
    pub fn threshold(&self) -> f64 {
        self.stack.threshold
    }

    /// The number of learners that it is made of. With one, a prediction's uncertainty is 0.
    pub fn members(&self) -> usize {
        self.parts.iter().map(Vec::len).sum()
    }

    /// The name and the weight of each part of the stack.
    pub fn weights(&self) -> Vec<(&'static str, f64)> {
        let name = |members: &[Member]| match members[0] {
            Member::Network(_) => "networks",
            Member::LabelTrees(_) => "label_trees",
            Member::IndexTrees(_) => "index_trees",
            Member::IndexKriging(_) => "index_kriging",
            Member::IndexRidge(_) => "index_ridge",
            Member::Pressure(_) => "pressure",
        };
        self.parts
            .iter()
            .zip(&self.stack.parts)
            .map(|(members, part)| (name(members), part.weight))
            .collect()
    }

    /// Checks that a landscape gives the features that this model was trained on.
    ///
    /// # Errors
    /// Its channels, cell size or distance cap differ, or the model is synthetic and the study is not.
    pub fn check(&self, landscape: &Landscape) -> Result<()> {
        let (card, study) = (&self.card, landscape.study());
        let (ours, theirs) = (
            Vec::from_iter(card.channels.iter().map(String::as_str)),
            landscape.channel_names(),
        );
        let only_in = |a: &[&str], b: &[&str]| match a
            .iter()
            .filter(|name| !b.contains(name))
            .copied()
            .collect::<Vec<_>>()
        {
            names if names.is_empty() => "none".into(),
            names if names.len() > 6 => {
                format!("{} and {} more", names[..6].join(", "), names.len() - 6)
            }
            names => names.join(", "),
        };
        let problem = if ours != theirs {
            format!(
                "its channels differ. Only in the model: {}. Only in the study: {}",
                only_in(&ours, &theirs),
                only_in(&theirs, &ours)
            )
        } else if card.cell_m != study.grid.cell_m {
            format!(
                "it was trained on cells of {} m, not {} m",
                card.cell_m, study.grid.cell_m
            )
        } else if card.features.max_distance_m != study.features.max_distance_m {
            format!(
                "it was trained with features.max_distance_m = {}",
                card.features.max_distance_m
            )
        } else if card.synthetic && !study.synthetic {
            "it was trained on synthetic data, and says nothing about real water".into()
        } else {
            return Ok(());
        };
        Err(Error::input(
            &self.path,
            format_args!("it does not fit {}: {problem}", study.path.display()),
        ))
    }
}
