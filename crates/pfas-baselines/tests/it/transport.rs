//! The single pass against the paper's iteration, and the response units.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use pfas_baselines::pfas_geo::hydrology::{Direction, Flow, FlowGrid};
use pfas_baselines::pfas_geo::{Crs, Grid, Legend, Raster, Window};
use pfas_baselines::transport::*;
use rand::RngExt;

use crate::{assert_refused, rng};

fn grid(size: f64, shape: (usize, usize)) -> Grid {
    Grid::new(Crs::local(), (0.0, 0.0), size, shape).unwrap()
}

/// A row of cells that drains east, over the edge.
pub fn channel(size: f64, cells: usize) -> FlowGrid {
    FlowGrid::new(Raster::filled(grid(size, (1, cells)), Flow::To(Direction::East)).unwrap())
        .unwrap()
}

/// Rough synthetic ground with pits and holes, and a random load and rates.
fn rough(seed: u64) -> (FlowGrid, Raster<f64>, Raster<Rates>) {
    let mut rng = rng(seed);
    let height = |(row, _)| {
        if rng.random_bool(0.03) {
            f32::NAN
        } else {
            row as f32 + rng.random_range(0.0..6.0)
        }
    };
    let dem = Raster::from_fn(grid(30.0, (25, 18)), height).unwrap();
    let load = dem.map(|height| {
        if height.is_nan() {
            0.0
        } else {
            rng.random_range(0.0..9.0)
        }
    });
    let rates = dem.map(|_| Rates {
        runoff: rng.random_range(0.1..0.8),
        infiltration: rng.random_range(0.02..0.2),
    });
    (FlowGrid::from_filled_dem(&dem).unwrap(), load, rates)
}

fn known(raster: &Raster<f64>) -> Vec<f64> {
    raster
        .as_slice()
        .iter()
        .map(|&value| if value.is_nan() { 0.0 } else { value })
        .collect()
}

#[test]
fn the_pass_equals_the_iteration_and_conserves_mass() {
    for seed in 0..5 {
        let (flow, load, rates) = rough(seed);
        let zero = load.map(|_| 0.0);
        let pits = Raster::from_fn(flow.grid().clone(), |cell| {
            let around = flow.crop(Window::around(cell, 3)).unwrap();
            flow.direction(cell).is_none() && !around.flows().as_slice().contains(&Flow::Missing)
        })
        .unwrap();
        let (mut mass, mut reached, mut retained, mut exported) =
            (load.clone(), load.clone(), zero.clone(), 0.0);
        for _ in 0..2500 {
            let mut next = zero.clone();
            for (cell, &here) in mass.view().indexed_iter() {
                let pit = pits[cell];
                let sent = if pit {
                    0.0
                } else {
                    here * f64::from(rates[cell].runoff)
                };
                let soaked = here * f64::from(rates[cell].infiltration);
                retained[cell] += soaked;
                next[cell] += here - sent - soaked;
                match flow.downstream(cell) {
                    Some(below) => {
                        (next[below], reached[below]) = (next[below] + sent, reached[below] + sent)
                    }
                    None => exported += sent,
                }
            }
            mass = next;
        }
        let fate = route(&flow, &load, &rates).unwrap();
        assert!(pits.as_slice().contains(&true) && fate.exported > 0.0);
        assert_abs_diff_eq!(
            &known(&fate.retained)[..],
            retained.as_slice(),
            epsilon = 1e-10
        );
        assert_abs_diff_eq!(
            &known(&fate.throughput)[..],
            reached.as_slice(),
            epsilon = 1e-10
        );
        assert_abs_diff_eq!(fate.exported, exported, epsilon = 1e-9);
        let kept = known(&fate.retained);
        assert!(kept.iter().all(|&mass| mass >= 0.0));
        assert_relative_eq!(
            kept.iter().sum::<f64>() + fate.exported,
            load.view().sum(),
            max_relative = 1e-13
        );
    }
}

#[test]
fn throughput_is_linear_in_the_load() {
    let (flow, first, rates) = rough(7);
    let second = first.map(|load| (7.0 * load).fract());
    let mixed = first.zip_map(&second, |a, b| 2.0 * a + 3.0 * b).unwrap();
    let [first, second, mixed] =
        [first, second, mixed].map(|load| route(&flow, &load, &rates).unwrap().throughput);
    let sum = first.zip_map(&second, |a, b| 2.0 * a + 3.0 * b).unwrap();
    assert_abs_diff_eq!(&known(&mixed)[..], &known(&sum)[..], epsilon = 1e-10);
}

/// The share of a discharger's load that crosses 1 km of one response unit, far from any channel.
fn delivered(size: f64, code: i32, soil: Soil, slope: f64) -> f64 {
    let (flow, legend) = (channel(size, (1000.0 / size) as usize + 1), Legend::nlcd());
    let grid = flow.grid();
    let mut params = TransportParams::default();
    params.channel_km2 = 1e12;
    params
        .load_per_km2
        .insert(legend.class_of(code).unwrap().kind, 0.0);
    let catchment = Catchment {
        flow: &flow,
        land_cover: &Raster::filled(grid.clone(), legend.id_of(code)).unwrap(),
        legend: &legend,
        soil: Some(&Raster::filled(grid.clone(), Some(soil)).unwrap()),
        elevation: Some(
            &Raster::from_fn(grid.clone(), |cell| -(cell.1 as f64 * size * slope) as f32).unwrap(),
        ),
    };
    params.simulate(&catchment, &[(0, 0)]).unwrap().throughput[(0, grid.cols() - 1)] / 100.0
}

#[test]
fn land_cover_soil_and_slope_set_the_runoff_at_any_cell_size() {
    let with_odds = |odds: f64| odds / (1.0 + odds);
    for size in [10.0, 250.0] {
        for (code, soil, slope, share) in [
            (41, Soil::B, 0.0, 0.12),
            (23, Soil::B, 0.01, 0.7),
            (31, Soil::D, 0.0, with_odds(2.2)),
            (31, Soil::B, 0.04, with_odds(1.3)),
            (31, Soil::A, 0.1, with_odds(0.6 * 1.7)),
        ] {
            assert_relative_eq!(
                delivered(size, code, soil, slope),
                share,
                max_relative = 1e-5
            );
        }
    }
}

#[test]
fn rivers_lose_less_and_dilute_more() {
    let (flow, legend) = (channel(1000.0, 4), Legend::nlcd());
    let cover = Raster::filled(flow.grid().clone(), legend.id_of(23)).unwrap();
    let catchment = Catchment {
        flow: &flow,
        land_cover: &cover,
        legend: &legend,
        soil: None,
        elevation: None,
    };
    let fate = TransportParams::default()
        .simulate(&catchment, &[(0, 0), (0, 0)])
        .unwrap();
    let second = 205.0 * 0.7f64.sqrt() + 5.0;
    let expected = [205.0, second / 2.0, (second * 0.7f64.cbrt() + 5.0) / 3.0];
    assert_relative_eq!(
        &fate.concentration(&flow).unwrap().as_slice()[..3],
        &expected[..],
        max_relative = 1e-6
    );
    assert_refused(
        TransportParams::default().simulate(&catchment, &[(1, 0)]),
        "discharger's cell is (1, 0)",
    );
}

#[test]
fn circles_and_bad_numbers_are_refused() {
    let flow = channel(30.0, 3);
    let mut circle = flow.flows().clone();
    circle[(0, 1)] = Flow::To(Direction::West);
    assert!(matches!(
        FlowGrid::new(circle),
        Err(pfas_baselines::pfas_geo::Error::Cycle { .. })
    ));

    let run = |flow: &FlowGrid, load: f64, runoff, infiltration| {
        let layer = channel(30.0, 3).flows().clone();
        route(
            flow,
            &layer.map(|_| load),
            &layer.map(|_| Rates {
                runoff,
                infiltration,
            }),
        )
    };
    assert_refused(run(&flow, -1.0, 0.5, 0.5), "load in cell (0, 0) is -1");
    for (runoff, infiltration) in [(0.0, 0.0), (3.0, 0.1), (f32::NAN, 0.1), (0.5, -0.1)] {
        assert_refused(run(&flow, 1.0, runoff, infiltration), "pair of rates");
    }
    let missing = FlowGrid::new(flow.flows().map(|_| Flow::Missing)).unwrap();
    assert_refused(run(&missing, 1.0, 0.5, 0.5), "no flow direction");
    assert!(run(&channel(31.0, 3), 1.0, 0.5, 0.5).is_err());
}
