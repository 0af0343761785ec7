//! The study file: what to map, from which files, and how to train.

mod guidance;
mod places;
mod sources;
mod training;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Error, Result};
pub use guidance::{Guidance, ZoneFile};
pub use places::{Features, Grid, Imagery, LandCover, LegendChoice, Region, Terrain, Water};
pub use sources::{Coordinates, FacilityTable, Folds, FoldsBy, Group, Samples};
pub use training::Training;

/// A study, as its TOML file gives it. Change any field before you open it as a
/// [`Landscape`](crate::Landscape), which checks them all.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Study {
    /// The title of the map.
    pub name: String,
    /// Facilities that opened after this year are left out.
    pub year: i32,
    /// Marks every output as made from synthetic data.
    #[serde(default)]
    pub synthetic: bool,
    /// The area to map.
    pub region: Region,
    /// The cells to map it on.
    pub grid: Grid,
    /// The land-cover raster.
    pub land_cover: LandCover,
    /// Elevation and flow directions.
    #[serde(default)]
    pub terrain: Terrain,
    /// Which cells are water.
    #[serde(default)]
    pub water: Water,
    /// The scales of the features.
    #[serde(default)]
    pub features: Features,
    /// Imagery, for the Landsat baseline only.
    pub imagery: Option<Imagery>,
    /// The tables of facilities.
    pub facilities: Vec<FacilityTable>,
    /// The kinds of facility, by name. Each gets its own channels.
    pub groups: BTreeMap<String, Group>,
    /// The measurements. Prediction needs none.
    pub samples: Option<Samples>,
    /// How samples are held out.
    #[serde(default)]
    pub folds: Folds,
    /// The network and its training.
    #[serde(default)]
    pub training: Training,
    /// Where to sample next, and which facilities could explain a result.
    #[serde(default)]
    pub guidance: Guidance,
    /// Polygons to sum risk over.
    pub zones: Option<ZoneFile>,
    /// The study file, which messages name.
    #[serde(skip)]
    pub path: PathBuf,
    /// Where relative paths start.
    #[serde(skip)]
    pub data: PathBuf,
}

impl Study {
    /// Reads a study file. Its relative paths start at `data`, or else at its own folder.
    ///
    /// # Errors
    /// The file is unreadable, over 1 MiB, not TOML, or has an unknown or missing key.
    pub fn read(path: impl AsRef<Path>, data: Option<&Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut study: Self = pfas_chem::read_toml(path)?;
        study.path = path.into();
        study.data = data.or(path.parent()).unwrap_or(path).into();
        Ok(study)
    }

    /// Where a path of this study leads. An http or https address stays as it is.
    pub fn locate(&self, file: &Path) -> PathBuf {
        if file.starts_with("http:") || file.starts_with("https:") {
            file.into()
        } else {
            self.data.join(file)
        }
    }

    /// The rasters and vector files that features are made from.
    pub(crate) fn datasets(&self) -> impl Iterator<Item = PathBuf> {
        let optional = [
            &self.region.file,
            &self.terrain.dem,
            &self.terrain.d8,
            &self.water.file,
        ];
        let files = optional
            .into_iter()
            .flatten()
            .chain([&self.land_cover.file]);
        files.map(|file| self.locate(file))
    }

    pub(crate) fn facility_files(&self) -> impl Iterator<Item = PathBuf> {
        self.facilities.iter().map(|table| self.locate(&table.file))
    }

    /// The imagery and its weights, which may be any model in a folder.
    pub(crate) fn imagery_files(&self) -> impl Iterator<Item = PathBuf> {
        self.imagery.iter().flat_map(|imagery| {
            let weights = self.locate(&imagery.weights);
            let within = weights.read_dir().into_iter().flatten().flatten();
            let within = within.map(|entry| entry.path());
            let models = within.filter(|file| file.extension().is_some_and(|e| e == "safetensors"));
            models.chain([self.locate(&imagery.file), weights])
        })
    }

    /// The study file and every file that it names.
    pub(crate) fn files(&self) -> impl Iterator<Item = PathBuf> {
        let samples = self.samples.iter().flat_map(|samples| {
            let named = [samples.file.as_path(), Path::new(&samples.standard)];
            named.into_iter().chain(samples.locations_file.as_deref())
        });
        let zones = self.zones.iter().map(|zones| zones.file.as_path());
        let others = samples.chain(self.folds.file.as_deref()).chain(zones);
        (self
            .datasets()
            .chain(self.facility_files())
            .chain(self.imagery_files()))
        .chain(others.map(|file| self.locate(file)))
        .chain([self.path.clone()])
    }

    /// An error about the study file.
    pub(crate) fn fault(&self, problem: impl ToString) -> Error {
        Error::input(&self.path, problem)
    }

    pub(crate) fn require(&self, holds: bool, problem: impl ToString) -> Result<()> {
        if holds {
            Ok(())
        } else {
            Err(self.fault(problem))
        }
    }

    /// Checks that a length or an area is a finite number above 0.
    pub(crate) fn require_positive(&self, key: &str, value: f64) -> Result<()> {
        self.require(
            value.is_finite() && value > 0.0,
            format_args!("{key} is {value}; it must be above 0"),
        )
    }
}
