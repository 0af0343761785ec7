//! The channels that the models see, made a window at a time.
//!
//! A cell's values never depend on the window that it is made in.

mod ingredients;
mod logarithm;
mod surroundings;
mod upstream;

use std::ops::Range;

use ndarray::Array3;
use pfas_geo::CoverKind;
use pfas_geo::hydrology::Direction;
use pfas_net::Scale;

use crate::{FacilityGroup, Landscape, Layers, Result, Study};
use ingredients::Ingredients;
use surroundings::Surroundings;
use upstream::Upstream;

/// The layout of the channels, and what is worked out once for all windows.
#[derive(Debug)]
pub struct Maker {
    pub channels: Vec<(String, Scale)>,
    /// The eight flow directions, in the order of [`Direction::ALL`]; empty with no terrain.
    pub directions: Range<usize>,
    classes: Range<usize>,
    water: usize,
    elevation: Option<usize>,
    drained: Option<usize>,
    distances: Range<usize>,
    surroundings: Vec<(Range<usize>, Surroundings)>,
    upstream: Option<(Range<usize>, Upstream)>,
}

impl Maker {
    /// For each channel: 1 if it rises towards sources, -1 if it falls, and otherwise 0.
    pub fn source_signs(&self) -> Vec<f64> {
        let mut signs = vec![0.0; self.channels.len()];
        signs[self.distances.clone()].fill(-1.0);
        for (channels, _) in &self.surroundings {
            signs[channels.start + CoverKind::Developed as usize] = 1.0;
            signs[channels.start + CoverKind::ALL.len()..channels.end].fill(1.0);
        }
        self.upstream
            .iter()
            .for_each(|(channels, _)| signs[channels.clone()].fill(1.0));
        signs
    }

    /// The channels that are quantities, not categories.
    pub fn quantities(&self) -> Vec<usize> {
        let is_category = |channel| {
            self.classes.contains(&channel)
                || self.directions.contains(&channel)
                || channel == self.water
        };
        (0..self.channels.len())
            .filter(|&channel| !is_category(channel))
            .collect()
    }

    pub fn check(study: &Study) -> Result<()> {
        study.require_positive("grid.cell_m", study.grid.cell_m)?;
        let features = &study.features;
        let reach = 5_000.0 * study.grid.cell_m;
        study.require(
            features.radii_m.len() <= 6 && features.radii_m.is_sorted_by(|a, b| a < b),
            "features.radii_m must be at most six lengths, in rising order",
        )?;
        for &radius in &features.radii_m {
            study.require_positive("a radius in features.radii_m", radius)?;
            study.require(
                radius <= reach,
                "a radius in features.radii_m is at most 5000 cells",
            )?;
        }
        study.require(
            (0.0..=1e6).contains(&features.upstream_m),
            "features.upstream_m must be from 0 to 1000000",
        )?;
        study.require_positive("features.max_distance_m", features.max_distance_m)
    }

    pub fn new(study: &Study, groups: &[FacilityGroup], has_flow: bool) -> Self {
        let mut channels = Vec::new();
        let mut add = |scale: Scale, names: Vec<String>| {
            let start = channels.len();
            channels.extend(names.into_iter().map(|name| (name, scale)));
            start..channels.len()
        };
        let by_group = |prefix: &str| {
            groups
                .iter()
                .map(|group| format!("{prefix}:{}", group.name))
                .collect::<Vec<_>>()
        };
        let legend = &study.land_cover.legend.0;
        let classes = legend
            .classes()
            .iter()
            .map(|class| format!("cover:{}:{}", legend.name(), class.code));
        let classes = add(Scale::Centre, classes.collect());
        let water = add(Scale::Centre, vec!["water".into()]).start;
        let elevation = study
            .terrain
            .dem
            .as_ref()
            .map(|_| add(Scale::Standardise, vec!["elevation".into()]).start);
        let drained =
            has_flow.then(|| add(Scale::Standardise, vec!["log_drained_area".into()]).start);
        let directions = Direction::ALL.iter().filter(|_| has_flow);
        let directions = add(
            Scale::Centre,
            directions
                .map(|way| format!("flow:{way:?}").to_lowercase())
                .collect(),
        );
        let distances = add(Scale::Standardise, by_group("log_distance"));
        let mut surroundings = Vec::new();
        for &radius in &study.features.radii_m {
            let mut names =
                Vec::from(CoverKind::ALL.map(|kind| format!("share_{radius}m:{}", kind.name())));
            names.extend(by_group(&format!("log_density_{radius}m")));
            surroundings.push((
                add(Scale::Centre, names),
                Surroundings::new(radius, study.grid.cell_m),
            ));
        }
        let length = study.features.upstream_m;
        let upstream = (has_flow && length > 0.0).then(|| {
            (
                add(Scale::Centre, by_group(&format!("upstream_{length}m"))),
                Upstream::new(length),
            )
        });
        Self {
            channels,
            directions,
            classes,
            water,
            elevation,
            drained,
            distances,
            surroundings,
            upstream,
        }
    }
}

impl Landscape {
    /// The names of the channels, in order.
    pub fn channel_names(&self) -> Vec<&str> {
        self.maker
            .channels
            .iter()
            .map(|(name, _)| name.as_str())
            .collect()
    }

    /// The features of a window, indexed (row, column, channel), with NaN for missing.
    ///
    /// # Errors
    /// A raster cannot be read.
    pub fn features(&self, layers: &Layers) -> Result<Array3<f32>> {
        self.features_in(layers, Vec::new())
    }

    /// As [`features`](Self::features), in memory that is used again.
    pub(crate) fn features_in(&self, layers: &Layers, mut values: Vec<f32>) -> Result<Array3<f32>> {
        let (maker, window) = (&self.maker, layers.window);
        let count = maker.channels.len();
        Ingredients::gather(self, layers)?.interleave(&mut values);
        if let Some((channels, upstream)) = &maker.upstream {
            upstream.loads(self, window, |(row, col), group, load| {
                values[(row * window.cols + col) * count + channels.start + group] = load;
            })?;
        }
        Ok(
            Array3::from_shape_vec((window.rows, window.cols, count), values)
                .expect("the length is the shape's"),
        )
    }
}
