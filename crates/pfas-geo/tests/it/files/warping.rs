use approx::assert_abs_diff_eq;
use pfas_geo::geo::Coord;
use pfas_geo::ndarray::{Array2, array};
use pfas_geo::{CogWriter, Crs, Grid, Legend, Raster, RasterSource, Transform, Window};
use rand::RngExt;
use rayon::prelude::*;

use super::{Tiff, albers, grid, place};
use crate::common::{bits, cells, rng, with_threads};

/// A grid in `epsg` centred on a longitude and latitude.
fn around(epsg: u32, lon_lat: (f64, f64), size: f64, side: usize) -> Grid {
    let to_map = Transform::new(&Crs::lon_lat(), &Crs::epsg(epsg).unwrap()).unwrap();
    let (Coord { x, y }, half) = (to_map.point(lon_lat).unwrap(), size * side as f64 / 2.0);
    grid(epsg, (x - half, y + half), size, (side, side))
}

/// Pixels of 0.005 degrees from 86 W, 45 N.
fn in_degrees(values: &Array2<f32>) -> Tiff {
    Tiff::with(values, |dataset| {
        place(dataset, "EPSG:4269", [-86.0, 0.005, 0.0, 45.0, 0.0, -0.005])
    })
}

#[test]
fn each_cell_gets_the_value_at_its_own_place() {
    // Interpolating or averaging a pixel's own row or column gives back the place it was read at.
    let files = [0, 1].map(|axis| {
        in_degrees(&Array2::from_shape_fn((400, 400), |(row, col)| {
            [col, row][axis] as f32 + 0.5
        }))
    });
    // Albers, oblique Mercator, UTM, state plane in feet, and polar stereographic.
    for (epsg, size, side) in [
        (5070, 100.0, 300),
        (3078, 500.0, 150),
        (32616, 2500.0, 30),
        (2253, 900.0, 140),
        (3413, 300.0, 140),
    ] {
        let grid = around(epsg, (-85.0, 44.0), size, side);
        let [cols, rows] = files
            .each_ref()
            .map(|file| file.open().read_continuous(&grid).unwrap());
        let to_file = Transform::new(grid.crs(), &Crs::epsg(4269).unwrap()).unwrap();
        let places = to_file
            .points(cells(&grid).map(|cell| grid.centre(cell)))
            .unwrap();
        // A mean by area of a staircase is not quite that of its ramp.
        let epsilon = if size > 450.0 && epsg != 2253 {
            0.1
        } else {
            0.01
        };
        for (cell, place) in cells(&grid).zip(places.into_iter().flatten()) {
            assert_abs_diff_eq!(
                f64::from(cols[cell]),
                (place.x + 86.0) / 0.005,
                epsilon = epsilon
            );
            assert_abs_diff_eq!(
                f64::from(rows[cell]),
                (45.0 - place.y) / 0.005,
                epsilon = epsilon
            );
        }
    }
}

#[test]
fn coarse_cells_are_placed_within_a_hundredth_over_a_continent() {
    let ramp =
        |axis: usize| Array2::from_shape_fn((180, 360), |(row, col)| [col, row][axis] as f32 + 0.5);
    let globe = [-180.0, 1.0, 0.0, 90.0, 0.0, -1.0];
    let files =
        [0, 1].map(|axis| Tiff::with(&ramp(axis), |dataset| place(dataset, "EPSG:4326", globe)));
    for (epsg, size, side) in [
        (5070, 4000.0, 500),
        (5070, 20_000.0, 200),
        (3078, 10_000.0, 250),
    ] {
        let grid = around(epsg, (-96.0, 40.0), size, side);
        let [cols, rows] = files
            .each_ref()
            .map(|file| file.open().read_continuous(&grid).unwrap());
        let read_at =
            cells(&grid).map(|cell| (f64::from(cols[cell]) - 180.0, 90.0 - f64::from(rows[cell])));
        let back = Transform::new(&Crs::lon_lat(), grid.crs())
            .unwrap()
            .points(read_at)
            .unwrap();
        for (cell, place) in cells(&grid).zip(back) {
            let gap = place.unwrap() - grid.centre(cell);
            assert!(
                gap.x.hypot(gap.y) < size / 100.0,
                "{gap:?} at {cell:?} in {epsg}"
            );
        }
    }
}

#[test]
fn windows_read_in_parallel_equal_the_whole_bit_for_bit() {
    let (mut rng, legend) = (rng(0), Legend::nlcd());
    let file = in_degrees(&Array2::from_shape_simple_fn((400, 400), || {
        [11.0, 21.0, 95.0, f32::NAN][rng.random_range(0..4)]
    }));
    let source = file.open();
    let grids = [
        source.grid().clone(),
        around(4269, (-85.5, 44.5), 0.015, 150),
        around(5070, (-85.9, 44.9), 120.0, 400),
        around(3078, (-85.0, 44.0), 548.0, 380),
        around(5070, (-85.0, 44.0), 4000.0, 140),
    ];
    for grid in grids {
        let read = |grid: &Grid| {
            (
                source.read_continuous(grid).unwrap(),
                source.read_classes(grid, &legend).unwrap(),
            )
        };
        let (values, classes) = with_threads(1, || read(&grid));
        let mut windows: Vec<_> = grid.tiles(97).chain([grid.whole().padded(3)]).collect();
        windows.extend((0..20).map(|i| {
            Window::new(
                rng.random_range(-5..130i32) as isize,
                rng.random_range(-5..130i32) as isize,
                1 + i,
                20 - i,
            )
        }));
        let check = |&window: &Window| {
            let (part, shared) = (
                grid.sub_grid(window).unwrap(),
                window.intersection(grid.whole()),
            );
            let (Some(shared), found) = (shared, read(&part)) else {
                return;
            };
            let inner = part.window_of(&grid.sub_grid(shared).unwrap()).unwrap();
            assert_eq!(
                bits(&found.0.crop(inner, 0.0).unwrap()),
                bits(&values.crop(shared, 0.0).unwrap())
            );
            assert_eq!(
                found.1.crop(inner, None).unwrap(),
                classes.crop(shared, None).unwrap()
            );
        };
        with_threads(4, || windows.par_iter().for_each(check));
    }
}

#[test]
fn warping_classes_yields_no_other_code() {
    let file = in_degrees(&Array2::from_shape_fn((400, 400), |(row, col)| {
        [11.0, 21.0][(row / 3 + col / 2) % 2]
    }));
    for size in [100.0, 470.0, 1500.0] {
        let mut codes = file
            .open()
            .read_codes(&around(5070, (-85.0, 44.0), size, 60))
            .unwrap()
            .as_slice()
            .to_vec();
        codes.sort_unstable();
        codes.dedup();
        assert_eq!(codes, [Some(11), Some(21)]);
    }
}

#[test]
fn coarse_cells_take_the_mode_or_mean_by_area_without_the_missing() {
    let file = Tiff::tagged(
        &array![
            [21u8, 21, 41, 9, 9, 9],
            [21, 11, 41, 9, 9, 9],
            [21, 41, 11, 9, 9, 82]
        ],
        9.0,
    );
    let (source, coarse) = (file.open(), albers(90.0, (1, 2)));
    assert_eq!(
        source.read_codes(&coarse).unwrap().as_slice(),
        [Some(21), Some(82)]
    );
    assert_eq!(
        source.read_continuous(&coarse).unwrap().as_slice(),
        [229.0 / 9.0, 82.0]
    );
    // A pixel and a half a side: a whole 21, two halves of 21 and a quarter of 11.
    assert_abs_diff_eq!(
        source.read_continuous(&albers(45.0, (1, 1))).unwrap()[(0, 0)],
        44.75 / 2.25
    );
}

#[test]
fn a_few_cells_over_millions_of_pixels_count_them_all() {
    let file = Tiff::new(&Array2::from_shape_fn((2000, 2000), |(row, col)| {
        (row / 1000 * 2 + col / 1000) as u8
    }));
    assert_eq!(
        file.open()
            .read_continuous(&albers(30_000.0, (2, 2)))
            .unwrap()
            .as_slice(),
        [0.0, 1.0, 2.0, 3.0]
    );
    assert_eq!(
        file.open()
            .read_continuous(&albers(60_000.0, (1, 1)))
            .unwrap()
            .as_slice(),
        [1.5]
    );
}

#[test]
fn what_threads_share_is_send_and_sync() {
    fn shared<T: Send + Sync>() {}
    shared::<(
        Raster<f32>,
        RasterSource,
        Transform,
        CogWriter<f32>,
        pfas_geo::Error,
    )>();
}
