//! Kriges synthetic points onto a grid, and prints the variogram, a coarse map and the time taken.
//!
//! `cargo run --release -p pfas-baselines --example krige -- [POINTS] [SIDE]`

use std::time::Instant;

use pfas_baselines::kriging::{Distance, KrigingParams};
use pfas_baselines::pfas_geo::{Crs, Grid};
use rand::{RngExt, SeedableRng};

const METRES: f64 = 100_000.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let number = |place, usual| {
        std::env::args()
            .nth(place)
            .map_or(Ok(usual), |text| text.parse())
    };
    let (count, side): (usize, usize) = (number(1, 866)?, number(2, 256)?);
    let grid = Grid::new(
        Crs::local(),
        (0.0, METRES),
        METRES / side as f64,
        (side, side),
    )?;

    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let sample = |_| {
        let (x, y) = (rng.random_range(0.0..METRES), rng.random_range(0.0..METRES));
        (
            (x, y),
            (x / 12e3).sin() * (y / 15e3).cos() > rng.random_range(-0.4..0.4),
        )
    };
    let (points, labels): (Vec<_>, Vec<_>) = (0..count).map(sample).unzip();

    let start = Instant::now();
    let model = KrigingParams::new(Distance::Planar).fit_indicator(&points, &labels)?;
    println!(
        "{count} synthetic points, fitted in {:.0?}: {:.3?}",
        start.elapsed(),
        model.variogram()
    );
    let start = Instant::now();
    let chances = model.predict_grid(&grid)?;
    println!("{side} x {side} estimates in {:.0?}", start.elapsed());
    let start = Instant::now();
    let (_, variances) = model.predict_grid_with_variance(&grid)?;
    let (time, mean) = (start.elapsed(), variances.view().mean().unwrap_or_default());
    println!("with variances, whose mean is {mean:.3}, in {time:.0?}");

    for row in 0..16 {
        let chance = |column| chances[(row * side / 16, column * side / 48)];
        let shade = |column| [' ', '.', '+', '#'][(chance(column) * 3.0).round() as usize];
        println!("|{}|", (0..48).map(shade).collect::<String>());
    }
    Ok(())
}
