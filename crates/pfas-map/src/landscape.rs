//! A study's land, water and facilities, read a window at a time.

use std::path::Path;
use std::sync::OnceLock;

use pfas_geo::distance::PointSet;
use pfas_geo::hydrology::{Drainage, Flow, FlowGrid};
use pfas_geo::{Cell, ClassId, Grid, Layer, Legend, Raster, RasterSource, Shapes, Window, water};

use crate::features::Maker;
use crate::inputs::facilities;
use crate::inputs::region::Outline;
use crate::learning::baselines::once;
use crate::terrain::Router;
use crate::{Exclusion, FacilityGroup, Result, Run, Study};

/// The most cells whose directions are given all at once.
const MAX_FLOW_CELLS: usize = 400_000_000;

/// Everything of a study but its samples: enough to make features anywhere.
///
/// Rasters stay on disk and are read by window, from any number of threads. So does the flow of a
/// large grid, in a temporary file of five bytes a cell.
#[derive(Debug)]
pub struct Landscape {
    study: Study,
    outline: Outline,
    cover: RasterSource,
    dem: Option<RasterSource>,
    drainage: Option<Drainage>,
    whole_flow: OnceLock<FlowGrid>,
    water: Option<Shapes>,
    groups: Vec<FacilityGroup>,
    dischargers: PointSet,
    exclusions: Vec<Exclusion>,
    pub(crate) maker: Maker,
}

/// The layers of one window. Past the grid's edge, flow and drained area are missing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Layers {
    /// The window, in the study's grid.
    pub window: Window,
    /// The land-cover classes.
    pub cover: Raster<Option<ClassId>>,
    /// The cells that are water, in the region or not.
    pub water: Raster<bool>,
    /// Flow directions, if the study has terrain.
    pub flow: Option<Raster<Flow>>,
    /// The area in square kilometres that drains through each cell, if the study has terrain.
    pub drained_km2: Option<Raster<f32>>,
}

impl Landscape {
    /// Opens a study's rasters, reads its facilities and routes its flow.
    ///
    /// # Errors
    /// Any setting out of range, and any file that is unreadable, has no coordinate system or does
    /// not reach the region. A facility group with no members.
    pub fn open(study: &Study) -> Result<Self> {
        Self::open_for(study, &Run::default(), None)
    }

    /// As [`open`](Self::open), with progress, and with the flow kept in a folder for other runs.
    pub(crate) fn open_for(study: &Study, run: &Run, shared: Option<&Path>) -> Result<Self> {
        study.training.check(study)?;
        Maker::check(study)?;
        let outline = Outline::read(study)?;
        let grid = &outline.grid;
        let open = |file| RasterSource::open(study.locate(file));
        let cover = open(&study.land_cover.file)?;
        let dem = study.terrain.dem.as_deref().map(open).transpose()?;
        let mut exclusions = Vec::new();
        let groups = facilities::read(study, grid, &mut exclusions)?;
        let dischargers = PointSet::new(grid.crs(), facilities::discharging(study, &groups))?;

        if let Some(area) = study.water.drained_km2 {
            study.require_positive("water.drained_km2", area)?;
            study.require(
                dem.is_some() || study.terrain.d8.is_some(),
                "water.drained_km2 needs terrain.dem or terrain.d8",
            )?;
        }
        let read_water = |file| {
            Layer::read(study.locate(file))?
                .to_crs(grid.crs())?
                .shapes()
        };
        let water = study.water.file.as_deref().map(read_water).transpose()?;
        let router = Router {
            study,
            grid,
            dem: dem.as_ref(),
            run,
        };
        let drainage = router.drainage(shared)?;
        let maker = Maker::new(study, &groups, drainage.is_some());
        Ok(Self {
            study: study.clone(),
            outline,
            cover,
            dem,
            drainage,
            whole_flow: OnceLock::new(),
            water,
            groups,
            dischargers,
            exclusions,
            maker,
        })
    }

    /// The study.
    pub fn study(&self) -> &Study {
        &self.study
    }

    /// The grid that covers the region.
    pub fn grid(&self) -> &Grid {
        &self.outline.grid
    }

    /// The region, with its buffer.
    pub fn region(&self) -> &Shapes {
        &self.outline.shapes
    }

    /// The land cover's legend.
    pub fn legend(&self) -> &Legend {
        &self.study.land_cover.legend.0
    }

    /// The facility groups, by name.
    pub fn groups(&self) -> &[FacilityGroup] {
        &self.groups
    }

    /// The flow, to read by window or to trace, if the study has terrain.
    pub fn drainage(&self) -> Option<&Drainage> {
        self.drainage.as_ref()
    }

    /// The flow directions of the whole grid, if the study has terrain. The first call reads them
    /// into memory, at a byte a cell.
    ///
    /// # Errors
    /// The grid has over 400 million cells, or the flow cannot be read.
    pub fn flow(&self) -> Result<Option<&FlowGrid>> {
        let read = |drainage: &Drainage| {
            let cells = self.grid().cell_count();
            self.study.require(
                cells <= MAX_FLOW_CELLS,
                format_args!(
                    "the grid has {cells} cells, and the rules and transport methods hold the flow of at most {MAX_FLOW_CELLS}; leave them out, or raise grid.cell_m"
                ),
            )?;
            Ok(FlowGrid::new(drainage.flows(self.grid().whole())?)?)
        };
        let whole = |drainage| once(&self.whole_flow, || read(drainage));
        self.drainage().map(whole).transpose()
    }

    /// The facility rows that were left out.
    pub fn exclusions(&self) -> &[Exclusion] {
        &self.exclusions
    }

    /// Reads a window, which may overhang the grid.
    ///
    /// # Errors
    /// A raster cannot be read, or holds a code that the legend lacks.
    pub fn layers(&self, window: Window) -> Result<Layers> {
        let cover = self.cover(window)?;
        let (mut flow, mut drained_km2) = (None, None);
        let mut water = water::from_land_cover(&cover, self.legend())
            .map(|&wet| wet && self.study.water.land_cover);
        if let Some(drainage) = &self.drainage {
            let drained = drainage.drained_km2(window)?;
            if let Some(least) = self.study.water.drained_km2 {
                water = water.zip_map(&drained, |&wet, &area| wet || area >= least as f32)?;
            }
            (flow, drained_km2) = (Some(drainage.flows(window)?), Some(drained));
        }
        if let Some(shapes) = &self.water {
            water = water.zip_map(&shapes.mask_touched(cover.grid())?, |&a, &b| a || b)?;
        }
        Ok(Layers {
            window,
            cover,
            water,
            flow,
            drained_km2,
        })
    }

    /// The cells of a window that are mapped: water in the region, where the land cover is known.
    ///
    /// # Errors
    /// None for layers that this landscape read.
    pub fn mapped(&self, layers: &Layers) -> Result<Raster<bool>> {
        let known = layers
            .water
            .zip_map(&layers.cover, |&wet, class| wet && class.is_some())?;
        Ok(known.zip_map(&self.region().mask(known.grid())?, |&a, &b| a && b)?)
    }

    pub(crate) fn outline(&self) -> &Outline {
        &self.outline
    }

    pub(crate) fn dischargers(&self) -> &PointSet {
        &self.dischargers
    }

    pub(crate) fn cover(&self, window: Window) -> Result<Raster<Option<ClassId>>> {
        Ok(self
            .cover
            .read_classes(&self.grid().sub_grid(window)?, self.legend())?)
    }

    pub(crate) fn elevation(&self, window: Window) -> Result<Option<Raster<f32>>> {
        let grid = self.grid().sub_grid(window)?;
        Ok(self
            .dem
            .as_ref()
            .map(|dem| dem.read_continuous(&grid))
            .transpose()?)
    }

    pub(crate) fn has_land_cover(&self, cell: Cell) -> Result<bool> {
        Ok(self.cover(Window::around(cell, 1))?[(0, 0)].is_some())
    }
}
