//! The methods that can be validated, and the learners that each is made of.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::study::Training;
use crate::{Error, Result};

/// A way to score water. All are calibrated, cut and scored by one protocol.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// FOCUS networks, two forests, two linear scores and kriging, stacked on their out-of-fold scores.
    #[default]
    Default,
    /// One FOCUS network.
    Focus,
    /// The default's networks alone, averaged.
    Networks,
    /// The default's forest on labels alone.
    LabelTrees,
    /// The default's forest on the log hazard index alone.
    IndexTrees,
    /// The default's kriging of the log hazard index alone.
    IndexKriging,
    /// The default's ridge regression of the log hazard index alone.
    IndexRidge,
    /// The default's source pressure alone: nearness to facilities and towns, with equal weights.
    Pressure,
    /// Ordinary kriging of the labels, with a spherical variogram.
    Kriging,
    /// A random forest on land-cover shares within 5 km and distances to facilities.
    BufferForest,
    /// The priors that need no label.
    Rules,
    /// Pollutant transport from the facilities down the flow graph. It needs terrain.
    Transport,
    /// A network trained on the sampled cells only, with the FESTA loss.
    Festa,
    /// Prithvi's published weights, fine-tuned on six-band imagery. It needs `[imagery]`.
    Landsat,
}

/// One thing that is fitted in each round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Learner {
    Network(usize),
    Festa,
    Landsat,
    BufferForest,
    LabelTrees,
    IndexTrees,
    IndexKriging,
    IndexRidge,
    Pressure,
    Kriging,
    Rules,
    Transport,
}

impl Method {
    /// What the default stacks.
    pub(crate) const PARTS: [Self; 6] = [
        Self::Networks,
        Self::LabelTrees,
        Self::IndexTrees,
        Self::IndexKriging,
        Self::IndexRidge,
        Self::Pressure,
    ];

    const NAMES: [(Self, &str); 14] = [
        (Self::Default, "default"),
        (Self::Focus, "focus"),
        (Self::Networks, "networks"),
        (Self::LabelTrees, "label_trees"),
        (Self::IndexTrees, "index_trees"),
        (Self::IndexKriging, "index_kriging"),
        (Self::IndexRidge, "index_ridge"),
        (Self::Pressure, "pressure"),
        (Self::Kriging, "kriging"),
        (Self::BufferForest, "buffer_forest"),
        (Self::Rules, "rules"),
        (Self::Transport, "transport"),
        (Self::Festa, "festa"),
        (Self::Landsat, "landsat"),
    ];

    /// The parts that are stacked, by name. The scores of a part's learners are averaged.
    pub(crate) fn parts(self, training: &Training) -> Vec<(Self, Vec<Learner>)> {
        let learners = match self {
            Self::Default => {
                return Self::PARTS
                    .into_iter()
                    .flat_map(|part| part.parts(training))
                    .collect();
            }
            Self::Networks => (0..training.networks).map(Learner::Network).collect(),
            Self::Focus => vec![Learner::Network(0)],
            Self::LabelTrees => vec![Learner::LabelTrees],
            Self::IndexTrees => vec![Learner::IndexTrees],
            Self::IndexKriging => vec![Learner::IndexKriging],
            Self::IndexRidge => vec![Learner::IndexRidge],
            Self::Pressure => vec![Learner::Pressure],
            Self::Kriging => vec![Learner::Kriging],
            Self::BufferForest => vec![Learner::BufferForest],
            Self::Rules => vec![Learner::Rules],
            Self::Transport => vec![Learner::Transport],
            Self::Festa => vec![Learner::Festa],
            Self::Landsat => vec![Learner::Landsat],
        };
        vec![(self, learners)]
    }
}

impl Learner {
    pub fn is_network(self) -> bool {
        matches!(self, Self::Network(_) | Self::Festa | Self::Landsat)
    }

    /// Its share of a progress bar: one step an epoch, and one to finish.
    pub fn steps(self, training: &Training) -> usize {
        1 + if self.is_network() {
            training.fine_tuning().epochs
        } else {
            0
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::NAMES[*self as usize].1)
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wanted = text.trim().to_lowercase().replace('-', "_");
        let found = Self::NAMES.iter().find(|(_, name)| *name == wanted);
        found.map(|entry| entry.0).ok_or_else(|| Error::Parameter {
            name: "the method",
            expected: format!("one of {}", Self::NAMES.map(|entry| entry.1).join(", ")),
            value: text.into(),
        })
    }
}
