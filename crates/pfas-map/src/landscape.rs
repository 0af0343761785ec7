//! A study's land, water and facilities, read a window at a time.

use pfas_geo::distance::PointSet;
use pfas_geo::hydrology::{Flow, FlowGrid};
use pfas_geo::{Cell, ClassId, Grid, Layer, Legend, Raster, RasterSource, Shapes, Window, water};

use crate::features::Maker;
use crate::inputs::facilities;
use crate::inputs::region::Outline;
use crate::{Error, Exclusion, FacilityGroup, Result, Study};

/// Flow is not local, so directions and drained areas are held for the whole grid.
const MAX_FLOW_CELLS: usize = 400_000_000;

/// Everything of a study but its samples: enough to make features anywhere.
///
/// Rasters stay on disk and are read by window, from any number of threads.
#[derive(Debug)]
pub struct Landscape {
    study: Study,
    outline: Outline,
    cover: RasterSource,
    dem: Option<RasterSource>,
    drainage: Option<(FlowGrid, Raster<f32>)>,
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
    /// not reach the region. A facility group with no members. Terrain on over 400 million cells.
    pub fn open(study: &Study) -> Result<Self> {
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

        let drainage = drainage(study, grid, dem.as_ref())?;
        if let Some(area) = study.water.drained_km2 {
            study.require_positive("water.drained_km2", area)?;
            study.require(
                drainage.is_some(),
                "water.drained_km2 needs terrain.dem or terrain.d8",
            )?;
        }
        let read_water = |file| {
            Layer::read(study.locate(file))?
                .to_crs(grid.crs())?
                .shapes()
        };
        let water = study.water.file.as_deref().map(read_water).transpose()?;
        let maker = Maker::new(
            study,
            grid,
            &groups,
            drainage.as_ref().map(|(flow, _)| flow),
        );
        Ok(Self {
            study: study.clone(),
            outline,
            cover,
            dem,
            drainage,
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

    /// The flow directions of the whole grid, if the study has terrain.
    pub fn flow(&self) -> Option<&FlowGrid> {
        self.drainage.as_ref().map(|(flow, _)| flow)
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
        if let Some((directions, drained)) = &self.drainage {
            let drained = drained.crop(window, f32::NAN)?;
            if let Some(least) = self.study.water.drained_km2 {
                water = water.zip_map(&drained, |&wet, &area| wet || area >= least as f32)?;
            }
            (flow, drained_km2) = (
                Some(directions.flows().crop(window, Flow::Missing)?),
                Some(drained),
            );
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

fn drainage(
    study: &Study,
    grid: &Grid,
    dem: Option<&RasterSource>,
) -> Result<Option<(FlowGrid, Raster<f32>)>> {
    let terrain = &study.terrain;
    study.require(
        terrain.d8.is_some() == terrain.encoding.is_some(),
        "terrain.d8 and terrain.encoding go together",
    )?;
    study.require(
        grid.cell_count() <= MAX_FLOW_CELLS || (dem.is_none() && terrain.d8.is_none()),
        format_args!(
            "the grid has {} cells, and flow is routed on at most {MAX_FLOW_CELLS}; map one basin at a time, or raise grid.cell_m",
            grid.cell_count()
        ),
    )?;
    let (flow, file) = match (terrain.d8.as_ref().zip(terrain.encoding), dem) {
        (Some((file, encoding)), _) => (
            RasterSource::open(study.locate(file))?.read_d8(grid, encoding)?,
            study.locate(file),
        ),
        (None, Some(dem)) => (
            {
                let mut heights = dem.read_continuous(grid)?;
                pfas_geo::hydrology::fill_depressions_in_place(&mut heights)?;
                FlowGrid::from_filled_dem(&heights)?
            },
            dem.path().into(),
        ),
        (None, None) => return Ok(None),
    };
    if flow
        .flows()
        .as_slice()
        .iter()
        .all(|&flow| flow == Flow::Missing)
    {
        return Err(Error::input(
            file,
            "it has no data in the region; check its coordinate system",
        ));
    }
    let cell_km2 = (study.grid.cell_m / 1e3).powi(2);
    let area = |&cells: &u32| {
        if cells == 0 {
            f32::NAN
        } else {
            (f64::from(cells) * cell_km2) as f32
        }
    };
    let drained = flow.accumulation()?.map(area);
    Ok(Some((flow, drained)))
}
