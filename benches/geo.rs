//! Distance transforms and hydrology. The peers are in `peers/geo.py`.

mod common;

use std::path::Path;

use common::arrays::{load, save};
use ndarray::Array2;
use pfas_geo::distance::{self, PointSet};
use pfas_geo::hydrology::{D8Encoding, Flow, FlowGrid, fill_depressions};
use pfas_geo::{Crs, Grid, Raster};

fn main() {
    let save_metres = |folder: &Path, metres: Raster<f32>| save(folder, "ours", metres.view());
    for name in ["distance_points", "distance_points_50"] {
        common::case(name, distance_points, save_metres);
    }
    common::case("distance_mask", distance_mask, save_metres);
    for dem in ["", "_eno", "_salt_lake", "_lower_48"] {
        common::case(&format!("hydrology{dem}"), hydrology, save_drainage);
    }
}

/// Cells are a metre wide, because OpenCV measures in cells.
fn raster<T>(values: Array2<T>) -> Raster<T> {
    let grid = Grid::new(Crs::local(), (0.0, 0.0), 1.0, values.dim()).unwrap();
    Raster::new(grid, values).unwrap()
}

fn distance_points(folder: &Path) -> impl FnMut() -> Raster<f32> + use<> {
    let sources = raster(load::<u8>(folder, "sources"));
    let grid = sources.grid().clone();
    let view = sources.view();
    let cells = view.indexed_iter().filter(|cell| *cell.1 != 0);
    let points: Vec<_> = cells.map(|(cell, _)| grid.centre(cell)).collect();
    move || {
        let set = PointSet::new(grid.crs(), points.iter().copied()).unwrap();
        set.distances(&grid).unwrap()
    }
}

fn distance_mask(folder: &Path) -> impl FnMut() -> Raster<f32> + use<> {
    let sources = raster(load::<u8>(folder, "sources").mapv(|source| source != 0));
    move || distance::to_mask(&sources).unwrap()
}

type Drainage = (Raster<f32>, FlowGrid, Raster<u32>);

fn hydrology(folder: &Path) -> impl FnMut() -> Drainage + use<> {
    let dem = raster(load::<f32>(folder, "dem"));
    move || {
        let filled = fill_depressions(&dem).unwrap();
        let flow = FlowGrid::from_filled_dem(&filled).unwrap();
        let cells = flow.accumulation().unwrap();
        (filled, flow, cells)
    }
}

fn save_drainage(folder: &Path, (filled, flow, cells): Drainage) {
    let codes = flow.flows().map(|&flow| match flow {
        Flow::To(direction) => D8Encoding::Merit.code(direction),
        Flow::Sink => 0,
        Flow::Missing => 247,
    });
    save(folder, "ours_filled", filled.view());
    save(folder, "ours_d8", codes.view());
    save(folder, "ours_cells", cells.view());
}
