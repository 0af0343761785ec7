//! Kriges synthetic samples onto a grid, and prints the variogram and a coarse map.
//!
//! `cargo run -p pfas-baselines --example krige`

use pfas_baselines::kriging::{Distance, KrigingParams};
use pfas_baselines::pfas_geo::{Crs, Grid};
use rand::{RngExt, SeedableRng};

const METRES: f64 = 100_000.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let sample = |_| {
        let (x, y) = (rng.random_range(0.0..METRES), rng.random_range(0.0..METRES));
        let field = (x / 12e3).sin() * (y / 15e3).cos();
        ((x, y), field > rng.random_range(-0.4..0.4))
    };
    let (points, labels): (Vec<_>, Vec<_>) = (0..300).map(sample).unzip();

    let model = KrigingParams::new(Distance::Planar).fit_indicator(&points, &labels)?;
    let grid = Grid::new(Crs::local(), (0.0, METRES), METRES / 24.0, (24, 24))?;
    let (chances, variances) = model.predict_grid_with_variance(&grid)?;

    println!(
        "{} synthetic samples: {:.3?}",
        points.len(),
        model.variogram()
    );
    println!("The chance of a positive, from blank (0) to # (1):");
    for row in chances.view().rows() {
        let shade = |chance: &f64| ["  ", "..", "++", "##"][(chance * 3.0).round() as usize];
        println!("|{}|", row.iter().map(shade).collect::<String>());
    }
    let mean = variances.view().mean().unwrap_or_default();
    println!("The mean kriging variance is {mean:.3}.");
    Ok(())
}
