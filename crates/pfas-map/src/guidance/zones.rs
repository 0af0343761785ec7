//! Risk summed over polygons.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pfas_geo::geo::{Geometry, HasDimensions, Intersects, dimensions::Dimensions};
use pfas_geo::{Layer, Raster, Shapes};

use crate::{Error, Landscape, Prediction, Result, Site};

const MAX_ZONES: usize = 100_000;
/// Risks are summed as whole multiples of one over this, so that their order changes nothing.
const GRAIN: f64 = (1 << 24) as f64;

/// The mapped water of one zone. A cell belongs to every zone that holds its centre.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ZoneRisk {
    /// The zone's name.
    pub name: String,
    /// Its outline, in the grid's coordinates.
    pub geometry: Geometry,
    /// The area of its mapped cells.
    pub mapped_km2: f64,
    /// Their mean risk: the share of them that is expected to be above the standard.
    pub mean_risk: f64,
    /// The share of them that is called contaminated.
    pub share_called: f64,
    /// The share of them that is in the area of applicability.
    pub share_applicable: f64,
    /// The samples in the zone.
    pub samples: usize,
    /// Those above the standard.
    pub samples_above: usize,
}

#[derive(Debug)]
struct Zone {
    name: String,
    geometry: Geometry,
    shapes: Shapes,
    /// Cells, risk, calls and applicable cells.
    sums: [AtomicU64; 4],
}

/// The polygons of a study's `[zones]`, which sum a map as it is made.
#[derive(Debug)]
pub struct Zones {
    zones: Vec<Zone>,
    cell_km2: f64,
}

impl Zones {
    /// Reads the study's zones, if it has any.
    ///
    /// # Errors
    /// The file is unreadable, lacks the field, has over 100,000 features, or has no polygon on the grid.
    pub fn read(landscape: &Landscape) -> Result<Option<Self>> {
        let (study, grid) = (landscape.study(), landscape.grid());
        let Some(source) = &study.zones else {
            return Ok(None);
        };
        let file = study.locate(&source.file);
        let layer = Layer::read(&file)?;
        let (fields, count) = (layer.fields(), layer.features().len());
        if count > MAX_ZONES {
            return Err(Error::input(
                file,
                format_args!("{count} zones, and the limit is {MAX_ZONES}"),
            ));
        }
        let column = fields
            .iter()
            .position(|name| name.eq_ignore_ascii_case(source.field.trim()));
        let column = column.ok_or_else(|| {
            Error::input(
                &file,
                format_args!(
                    "zones.field is {:?}, but its fields are {fields:?}",
                    source.field
                ),
            )
        })?;
        let mut zones = Vec::new();
        for feature in layer.to_crs(grid.crs())?.features() {
            let (name, geometry) = (feature.values[column].clone(), feature.geometry.clone());
            let shapes = Shapes::new(grid.crs(), [geometry.clone()])?;
            if geometry.dimensions() == Dimensions::TwoDimensional
                && shapes
                    .bounds()
                    .is_some_and(|bounds| bounds.intersects(&grid.bounds()))
            {
                zones.push(Zone {
                    name,
                    geometry,
                    shapes,
                    sums: Default::default(),
                });
            }
        }
        if zones.is_empty() {
            return Err(Error::input(file, "it has no polygon in the region"));
        }
        Ok(Some(Self {
            zones,
            cell_km2: (study.grid.cell_m / 1e3).powi(2),
        }))
    }

    /// Takes in a chunk from [`Predictor::region`](crate::Predictor::region), from any thread.
    ///
    /// # Errors
    /// The chunk is in another coordinate system.
    pub fn add(&self, chunk: &Raster<Option<Prediction>>) -> Result<()> {
        let extent = chunk.grid().bounds();
        let meets = |zone: &&Zone| {
            zone.shapes
                .bounds()
                .is_some_and(|bounds| bounds.intersects(&extent))
        };
        for zone in self.zones.iter().filter(meets) {
            let (mask, mut sums) = (zone.shapes.mask(chunk.grid())?, [0; 4]);
            let inside = chunk.as_slice().iter().zip(mask.as_slice());
            for cell in inside.filter_map(|(cell, &inside)| cell.filter(|_| inside)) {
                let risk = (f64::from(cell.risk) * GRAIN).round() as u64;
                let parts = [1, risk, cell.call.into(), cell.applicable.into()];
                sums.iter_mut()
                    .zip(parts)
                    .for_each(|(sum, part)| *sum += part);
            }
            zone.sums
                .iter()
                .zip(sums)
                .for_each(|(total, sum)| _ = total.fetch_add(sum, Relaxed));
        }
        Ok(())
    }

    /// The zones that have mapped water, the highest mean risk first.
    pub fn totals(self, sites: &[Site]) -> Vec<ZoneRisk> {
        let total = |zone: Zone| {
            let [cells, risk, called, applicable] = zone.sums.map(|sum| sum.into_inner() as f64);
            let inside =
                Vec::from_iter(sites.iter().filter(|site| zone.shapes.contains(site.point)));
            (cells > 0.0).then(|| ZoneRisk {
                name: zone.name,
                geometry: zone.geometry,
                mapped_km2: cells * self.cell_km2,
                mean_risk: risk / GRAIN / cells,
                share_called: called / cells,
                share_applicable: applicable / cells,
                samples: inside.len(),
                samples_above: inside.iter().filter(|site| site.label).count(),
            })
        };
        let mut totals = Vec::from_iter(self.zones.into_iter().filter_map(total));
        totals.sort_by(|a, b| b.mean_risk.total_cmp(&a.mean_risk));
        totals
    }
}
