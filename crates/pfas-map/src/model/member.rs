//! One fitted learner of a model.

use ndarray::{Array2, ArrayView2};
use pfas_baselines::kriging::Kriging;
use pfas_geo::geo::Coord;
use pfas_net::Model;

use super::linear::Linear;
use super::trees::Trees;
use crate::Result;

#[derive(Clone, Debug)]
pub enum Member {
    Network(Box<Model>),
    LabelTrees(Trees),
    IndexTrees(Trees),
    IndexKriging(Box<Kriging>),
    IndexRidge(Linear),
    Pressure(Linear),
}

impl Member {
    /// The raw scores of cells, from their features (cell, channel) and centres. A network needs
    /// the patches around them, so `network` gives its scores.
    pub fn scores(
        &self,
        features: ArrayView2<'_, f32>,
        centres: &[Coord],
        network: impl FnOnce(&Model) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        match self {
            Self::Network(model) => network(model),
            Self::LabelTrees(trees) => {
                Ok(trees.predict(features).into_iter().map(log_odds).collect())
            }
            Self::IndexTrees(trees) => Ok(trees.predict(features)),
            Self::IndexRidge(line) | Self::Pressure(line) => Ok(line.predict(features)),
            Self::IndexKriging(kriging) => Ok(kriging.predict(centres)?),
        }
    }
}

/// The log odds of a share, drawn in a little so that 0 and 1 are finite.
pub fn log_odds(share: f64) -> f64 {
    ((share + 0.02) / (1.02 - share)).ln()
}

/// The logit of class 1 less that of class 0, for each row.
pub fn margins(logits: &Array2<f32>) -> Vec<f64> {
    logits
        .rows()
        .into_iter()
        .map(|row| f64::from(row[1] - row[0]))
        .collect()
}
