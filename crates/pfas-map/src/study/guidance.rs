//! The sections of a study that say what to make of a finished map.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::Study;
use crate::Result;

const MAX_BUDGET: usize = 5_000;

/// `[guidance]`: where to sample next, and which facilities could explain a result.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Guidance {
    /// The number of new samples to propose, up to 5,000. Default 20.
    pub budget: usize,
    /// From 0, to sample where the model knows least, to 1, to sample where risk is highest.
    /// Default 0.5.
    pub risk_weight: f64,
    /// The distance within which a sample makes another less worth taking. Default four cells,
    /// or 1,000 if that is more.
    pub spacing_m: Option<f64>,
    /// A facility this close is near. Default 2,000, or two cells if that is more.
    pub near_m: Option<f64>,
    /// How far flow is followed from a facility. By default, five times `features.upstream_m`.
    pub upstream_m: Option<f64>,
    /// A facility is upstream of a place if its flow passes this close. Default a cell and a half.
    pub path_m: Option<f64>,
    /// The facility groups of each source type. A type also matches the group of its own name.
    pub source_types: BTreeMap<String, Vec<String>>,
}

impl Default for Guidance {
    fn default() -> Self {
        Self {
            budget: 20,
            risk_weight: 0.5,
            spacing_m: None,
            near_m: None,
            upstream_m: None,
            path_m: None,
            source_types: BTreeMap::new(),
        }
    }
}

impl Guidance {
    pub(crate) fn check(&self, study: &Study) -> Result<()> {
        study.require(
            self.budget <= MAX_BUDGET,
            format_args!(
                "guidance.budget is {}, and the limit is {MAX_BUDGET}",
                self.budget
            ),
        )?;
        let cell_m = study.grid.cell_m;
        for (key, value, least, most) in [
            ("risk_weight", Some(self.risk_weight), 0.0, 1.0),
            ("spacing_m", self.spacing_m, 1.0, 1e6),
            ("near_m", self.near_m, 0.0, study.features.max_distance_m),
            ("upstream_m", self.upstream_m, 0.0, 1e6),
            ("path_m", self.path_m, 0.75 * cell_m, 20.0 * cell_m),
        ] {
            study.require(
                value.is_none_or(|value| (least..=most).contains(&value)),
                format_args!("guidance.{key} must be from {least} to {most}"),
            )?;
        }
        self.source_types.values().flatten().try_for_each(|group| {
            study.require(
                study.groups.contains_key(group),
                format_args!("guidance.source_types names {group:?}, which is not one of [groups]"),
            )
        })
    }
}

/// `[zones]`: watersheds, counties or other polygons to sum risk over.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ZoneFile {
    /// A vector file of polygons. Each feature is a zone, and they may overlap.
    pub file: PathBuf,
    /// The attribute that names a zone.
    pub field: String,
    /// What one zone is called in the web map, such as `watershed`. Default `zone`.
    pub kind: Option<String>,
}
