//! The weights of the four priors in M.

use serde::{Deserialize, Serialize};

use crate::error::{Result, check_unit, require};

/// The share of each prior in `M`. None is negative, and they sum to 1; [`PriorParams`] checks that.
///
/// The default is the paper's. Its Eq. 3 and its Table 8 list the last two in opposite orders, so
/// they go by name here.
///
/// [`PriorParams`]: crate::PriorParams
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Weights {
    /// Nearness to a discharger. Default 0.4.
    pub discharger: f64,
    /// The land cover around the cell. Default 0.2.
    pub land_cover: f64,
    /// Nearness to samples. Default 0.1.
    pub sample: f64,
    /// Lying downstream of a sample. Default 0.3.
    pub downstream: f64,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            discharger: 0.4,
            land_cover: 0.2,
            sample: 0.1,
            downstream: 0.3,
        }
    }
}

impl Weights {
    /// The 24 ways to give 0.1, 0.2, 0.3 and 0.4 to the four priors, the default first.
    ///
    /// This is the search that the paper describes. Its Table 8 lacks six of them.
    pub fn permutations() -> [Self; 24] {
        std::array::from_fn(|i| {
            let mut left = Self::default().in_order().to_vec();
            Self {
                discharger: left.remove(i / 6),
                land_cover: left.remove(i / 2 % 3),
                sample: left.remove(i % 2),
                downstream: left[0],
            }
        })
    }

    /// In the order of Eq. 3.
    pub(crate) fn in_order(&self) -> [f64; 4] {
        [
            self.discharger,
            self.land_cover,
            self.sample,
            self.downstream,
        ]
    }

    pub(crate) fn check(&self) -> Result<()> {
        let names = ["discharger", "land_cover", "sample", "downstream"];
        for (name, weight) in names.into_iter().zip(self.in_order()) {
            check_unit(format_args!("weights.{name}"), weight)?;
        }
        let sum: f64 = self.in_order().iter().sum();
        require(
            (sum - 1.0).abs() <= 1e-6,
            "the sum of the four weights",
            sum,
            "1",
        )
    }
}
