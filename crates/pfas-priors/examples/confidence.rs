//! Prints the priors and M along a synthetic river that passes a town and a discharger.
//!
//! `cargo run -p pfas-priors --example confidence`

use pfas_priors::ndarray::Array2;
use pfas_priors::pfas_geo::Legend;
use pfas_priors::pfas_geo::hydrology::{Direction, Flow};
use pfas_priors::{Patch, PriorParams, Priors};

fn main() -> pfas_priors::Result<()> {
    let legend = Legend::nlcd();
    let priors = Priors::new(&PriorParams::default(), &legend)?;
    let shape = (64, 256);
    let water = Array2::from_shape_fn(shape, |(row, _)| row == 32);
    let land_cover = Array2::from_shape_fn(shape, |(_, column)| {
        legend.id_of(if (60..120).contains(&column) { 23 } else { 41 })
    });
    let distance = Array2::from_shape_fn(shape, |(row, column)| {
        30.0 * (row as f32 - 25.0).hypot(column as f32 - 90.0)
    });
    let flow = Array2::from_elem(shape, Flow::To(Direction::East));

    let labels = priors.label(&Patch {
        cell_size: 30.0.into(),
        water: water.view(),
        land_cover: land_cover.view(),
        discharger_distance: distance.view(),
        flow: Some(flow.view()),
        label: true,
        samples: &[priors.sample((32, 128), true, false)],
    })?;
    println!("A synthetic river flows east, with a positive sample in column 128.");
    println!("column  discharger  land cover  sample  downstream     M");
    for cell in labels.iter().step_by(16) {
        println!(
            "{:6}  {:10.2}  {:10.2}  {:6.2}  {:10.2}  {:4.2}",
            cell.cell.1,
            cell.discharger,
            cell.land_cover,
            cell.sample,
            cell.downstream.unwrap_or(f32::NAN),
            cell.confidence
        );
    }
    Ok(())
}
