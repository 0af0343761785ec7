//! Ordinary kriging onto a grid, solving the equations included. The peer is in `peers/kriging.py`.

mod common;

use std::path::Path;

use common::arrays::{load, save};
use pfas_baselines::kriging::{Distance, Kriging, KrigingParams, Shape, Variogram};
use pfas_geo::{Crs, Grid};

const SIDE: usize = 256;

fn main() {
    for (name, shape) in [
        ("kriging", Shape::Spherical),
        ("kriging_exponential", Shape::Exponential),
    ] {
        common::case(
            name,
            |folder| {
                let (fit, grid) = problem(folder, shape);
                move || fit().predict_grid_with_variance(&grid).unwrap()
            },
            |folder, (estimates, variances)| {
                save(folder, "ours_estimates", estimates.view());
                save(folder, "ours_variances", variances.view());
            },
        );
    }
    common::case(
        "kriging_estimates",
        |folder| {
            let (fit, grid) = problem(folder, Shape::Spherical);
            move || fit().predict_grid(&grid).unwrap()
        },
        |folder, estimates| save(folder, "ours_estimates", estimates.view()),
    );
}

fn problem(folder: &Path, shape: Shape) -> (impl Fn() -> Kriging + use<>, Grid) {
    let settings = load::<f64>(folder, "settings").into_flat();
    let variogram = Variogram {
        shape,
        partial_sill: settings[0],
        range: settings[1],
        nugget: settings[2],
    };
    let grid = Grid::new(Crs::local(), (0.0, 0.0), settings[3], (SIDE, SIDE)).unwrap();
    let table = load::<f64>(folder, "points");
    let rows = table.rows().into_iter();
    let (points, values): (Vec<_>, Vec<_>) = rows.map(|row| ((row[0], row[1]), row[2])).unzip();
    let params = KrigingParams::new(Distance::Planar).variogram(variogram);
    (move || params.fit(&points, &values).unwrap(), grid)
}
