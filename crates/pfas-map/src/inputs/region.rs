//! The outline of a study, and the grid that covers it.

use pfas_geo::geo::{Buffer, Coord, Distance, Euclidean, Geometry, Point, Rect};
use pfas_geo::{Crs, Grid, Layer, Shapes, Transform};

use crate::{Result, Study};

/// Distances are features, so a projection that bends them by more than this is refused.
const MAX_DISTORTION: f64 = 0.05;
/// The lower 48 states at 10 m are 130 billion cells.
const MAX_CELLS: usize = 200_000_000_000;

/// A region in the grid's coordinates.
#[derive(Debug)]
pub struct Outline {
    pub geometries: Vec<Geometry>,
    pub shapes: Shapes,
    pub grid: Grid,
}

impl Outline {
    pub fn read(study: &Study) -> Result<Self> {
        let in_grid = |e: pfas_geo::Error| study.fault(format_args!("[grid]: {e}"));
        let crs = Crs::parse(&study.grid.crs).map_err(in_grid)?;
        crs.require_metres().map_err(in_grid)?;

        let buffer = study.region.buffer_m;
        study.require(
            (0.0..=1e6).contains(&buffer),
            "region.buffer_m must be from 0 to 1000000",
        )?;

        let mut geometries = geometries(study, &crs)?;
        if buffer > 0.0 {
            geometries = geometries
                .iter()
                .map(|shape| shape.buffer(buffer).into())
                .collect();
        }
        let shapes = Shapes::new(&crs, geometries.iter().cloned())?;
        let bounds = shapes
            .bounds()
            .ok_or_else(|| study.fault("[region] holds no polygon"))?;
        let distortion = crs.distortion_at(bounds.center()).map_err(in_grid)?;
        study.require(
            distortion <= MAX_DISTORTION,
            format_args!(
                "grid.crs {crs} distorts distances in this region by {:.0}%; choose a system made \
                 for it, such as its UTM zone, or EPSG:5070 in the lower 48 states",
                100.0 * distortion
            ),
        )?;
        let grid = Grid::covering(crs, bounds, study.grid.cell_m).map_err(in_grid)?;
        study.require(
            grid.cell_count() <= MAX_CELLS,
            format_args!(
                "the grid has {} cells and the limit is {MAX_CELLS}; raise grid.cell_m",
                grid.cell_count()
            ),
        )?;
        Ok(Self {
            geometries,
            shapes,
            grid,
        })
    }

    /// Whether a point is in the region, or within `metres` of it.
    pub fn reaches(&self, point: Coord, metres: f64) -> bool {
        let near = |shape: &Geometry| Euclidean.distance(&Point(point), shape) <= metres;
        self.shapes.contains(point) || (metres > 0.0 && self.geometries.iter().any(near))
    }
}

fn geometries(study: &Study, crs: &Crs) -> Result<Vec<Geometry>> {
    let region = &study.region;
    let rectangle = |key: &str, [west, south, east, north]: [f64; 4]| {
        let problem = format!("region.{key} must be [west, south, east, north]");
        study.require(west < east && south < north, problem)?;
        Ok::<_, crate::Error>(Geometry::from(
            Rect::new((west, south), (east, north)).to_polygon(),
        ))
    };
    let file = match (&region.file, region.degrees, region.metres) {
        (Some(file), None, None) => study.locate(file),
        (None, None, Some(sides)) => return Ok(vec![rectangle("metres", sides)?]),
        (None, Some(sides), None) => {
            let moved =
                Transform::new(&Crs::lon_lat(), crs)?.geometry(&rectangle("degrees", sides)?);
            return Ok(vec![
                moved.map_err(|e| study.fault(format_args!("region.degrees: {e}")))?,
            ]);
        }
        _ => return Err(study.fault("[region] needs exactly one of file, degrees and metres")),
    };
    let mut layer = Layer::read(&file)?;
    if !region.include.is_empty() || !region.exclude.is_empty() {
        let field = region.field.as_deref();
        let field = field
            .ok_or_else(|| study.fault("region.include and region.exclude need region.field"))?;
        if !region.include.is_empty() {
            layer = layer.select(field, &region.include)?;
        }
        if !region.exclude.is_empty() {
            let unwanted = layer.clone().select(field, &region.exclude)?;
            let column = layer
                .fields()
                .iter()
                .position(|name| name.eq_ignore_ascii_case(field.trim()));
            let kept = layer
                .features()
                .iter()
                .filter(|feature| !unwanted.features().contains(feature));
            let values: Vec<_> = kept
                .filter_map(|feature| Some(feature.values[column?].clone()))
                .collect();
            study.require(!values.is_empty(), "region.exclude leaves no polygon")?;
            layer = layer.select(field, &values)?;
        }
    }
    Ok(layer
        .to_crs(crs)?
        .features()
        .iter()
        .map(|feature| feature.geometry.clone())
        .collect())
}
