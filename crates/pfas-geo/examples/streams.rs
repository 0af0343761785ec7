//! Finds the streams of a DEM, and writes each cell's distance to the nearest as a GeoTIFF.
//!
//! ```sh
//! cargo run --release -p pfas-geo --example streams -- OUT.tif [DEM EPSG CELL_METRES]
//! ```
//!
//! With no DEM it uses a synthetic valley.

use std::error::Error;
use std::process::ExitCode;

use pfas_geo::geo::BoundingRect;
use pfas_geo::hydrology::FlowGrid;
use pfas_geo::{Crs, Grid, Raster, RasterSource, Transform, distance, water, write_cog};

/// The least area that a stream drains.
const STREAM_KM2: f64 = 1.0;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (out, dem, source) = match &arguments[..] {
        [out] if !out.starts_with('-') => (out, valley()?, "a synthetic valley"),
        [out, dem, crs, size] => {
            let size = size
                .parse()
                .map_err(|_| format!("{size:?} is not a cell size"))?;
            (out, read(dem, Crs::parse(crs)?, size)?, dem.as_str())
        }
        _ => return Err("expected OUT.tif [DEM EPSG CELL_METRES]".into()),
    };

    let streams = water::from_drained_area(&FlowGrid::from_dem(&dem)?, STREAM_KM2)?;
    let metres = distance::to_mask(&streams)?;
    let metres = metres.zip_map(
        &dem,
        |&metres, z| if z.is_nan() { f32::NAN } else { metres },
    )?;
    write_cog(out, &metres, &[("SOURCE", source), ("UNITS", "m")])?;

    let wet = streams.as_slice().iter().filter(|&&wet| wet).count();
    println!("{source}: {}", dem.grid());
    println!("{wet} cells drain {STREAM_KM2} km2 or more. Distances to them are in {out}.");
    Ok(())
}

/// The whole of a file, on square cells in `crs`.
fn read(path: &str, crs: Crs, cell_metres: f64) -> Result<Raster<f32>, Box<dyn Error>> {
    crs.require_metres()?;
    let source = RasterSource::open(path)?;
    let outline =
        Transform::new(source.grid().crs(), &crs)?.geometry(&source.grid().bounds().into())?;
    let bounds = outline.bounding_rect().ok_or("the DEM has no extent")?;
    Ok(source.read_continuous(&Grid::covering(crs, bounds, cell_metres)?)?)
}

/// A winding valley that falls to the south.
fn valley() -> pfas_geo::Result<Raster<f32>> {
    let grid = Grid::new(Crs::epsg(5070)?, (900_000.0, 2_400_000.0), 30.0, (600, 400))?;
    Raster::from_fn(grid, |(row, col)| {
        let (row, col) = (row as f32, col as f32);
        let from_river = (col - 200.0 - 60.0 * (row / 70.0).sin()).abs();
        300.0 - 0.1 * row + 0.3 * from_river + 0.05 * from_river * (row / 15.0).sin()
    })
}
