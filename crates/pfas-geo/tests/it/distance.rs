use approx::assert_relative_eq;
use pfas_geo::distance::{PointSet, to_mask, to_mask_within};
use pfas_geo::geo::Coord;
use pfas_geo::{CellSize, Crs, Error, Grid, Raster, Window};
use rand::RngExt;

use crate::common::{bits, cells, plane, rng, with_threads};

fn assert_brute_force(found: &Raster<f32>, sources: &[Coord], every: usize) {
    for cell in cells(found.grid()).step_by(every) {
        let centre = found.grid().centre(cell);
        let squares = sources
            .iter()
            .map(|p| (p.x - centre.x).powi(2) + (p.y - centre.y).powi(2));
        let expected = squares.fold(f64::INFINITY, f64::min).sqrt() as f32;
        assert_relative_eq!(found[cell], expected, max_relative = 4e-7);
    }
}

fn centres(mask: &Raster<bool>) -> Vec<Coord> {
    cells(mask.grid())
        .filter(|&cell| mask[cell])
        .map(|cell| mask.grid().centre(cell))
        .collect()
}

#[test]
fn masks_match_brute_force() {
    for seed in 0..120 {
        let mut rng = rng(seed);
        let shape = (rng.random_range(1..80), rng.random_range(1..200));
        let (height, width) =
            [(30.0, 30.0), (10.0, 30.0), (99.987, 0.7), (0.01, 500.0)][seed as usize % 4];
        let share = [0.0003, 0.003, 0.03, 0.2, 0.9][seed as usize % 5];
        let grid = plane(shape, CellSize { height, width });
        let mask = Raster::from_fn(grid, |_| rng.random_bool(share)).unwrap();
        assert_brute_force(
            &to_mask(&mask).unwrap(),
            &centres(&mask),
            if share > 0.1 { 7 } else { 1 },
        );
    }
}

#[test]
fn far_sources_in_near_ties_match_brute_force() {
    // Squared distances here are past what `f32` holds exactly.
    let mask =
        Raster::from_fn(plane((9000, 300), 30.0), |(row, col)| row == col * col % 3).unwrap();
    assert_brute_force(&to_mask(&mask).unwrap(), &centres(&mask), 101);
}

#[test]
fn points_match_brute_force_on_and_off_the_grid() {
    for seed in 0..40 {
        let mut rng = rng(seed);
        let size = CellSize {
            height: 30.0,
            width: [30.0, 7.5][seed as usize % 2],
        };
        let shape = (rng.random_range(1..300), rng.random_range(1..300));
        let grid = Grid::new(Crs::local(), (1.2e6, 2.4e6), size, shape).unwrap();
        let (spread, middle) = ([50.0, 5e3, 1e6][seed as usize % 3], grid.bounds().center());
        let mut near = |x: f64| x + rng.random_range(-spread..spread);
        let count = [1, 2, 10, 100, 1000][seed as usize % 5];
        let points: Vec<Coord> = (0..count)
            .map(|_| (near(middle.x), near(middle.y)).into())
            .collect();
        let set = PointSet::new(grid.crs(), points.clone()).unwrap();
        assert_brute_force(&set.distances(&grid).unwrap(), &points, 3);
    }
}

#[test]
fn windows_and_thread_counts_change_no_distance() {
    let (grid, mut rng) = (plane((700, 600), 30.0), rng(1));
    let mask = Raster::from_fn(grid.clone(), |_| rng.random_bool(0.001)).unwrap();
    let set = PointSet::new(grid.crs(), centres(&mask)).unwrap();
    let both = || (set.distances(&grid).unwrap(), to_mask(&mask).unwrap());
    let (to_points, to_cells) = with_threads(1, both);
    assert_eq!(with_threads(3, both), (to_points.clone(), to_cells.clone()));
    for window in grid.tiles(177) {
        let part = grid.sub_grid(window).unwrap();
        assert_eq!(
            bits(&set.distances(&part).unwrap()),
            bits(&to_points.crop(window, 0.0).unwrap())
        );
        let capped = to_mask_within(&part, 900.0, |wide| mask.crop(grid.window_of(wide)?, false));
        assert_eq!(
            capped.unwrap(),
            to_cells.crop(window, 0.0).unwrap().map(|d| d.min(900.0))
        );
    }
}

#[test]
fn no_source_is_infinitely_far_and_one_just_outside_counts() {
    let grid = plane((3, 3), 30.0);
    let none = PointSet::new(grid.crs(), Vec::<Coord>::new()).unwrap();
    assert_eq!(
        none.distances(&grid).unwrap().as_slice(),
        [f32::INFINITY; 9]
    );
    assert_eq!(none.nearest((0.0, 0.0)), None);
    let empty = Raster::filled(grid.clone(), false).unwrap();
    assert_eq!(to_mask(&empty).unwrap().as_slice(), [f32::INFINITY; 9]);

    let outside = grid
        .sub_grid(Window::new(-1, 0, 1, 1))
        .unwrap()
        .centre((0, 0));
    let one = PointSet::new(grid.crs(), [outside]).unwrap();
    assert_eq!(one.distances(&grid).unwrap()[(2, 0)], 90.0);
}

#[test]
fn a_source_is_at_zero_and_cells_need_not_be_square() {
    let grid = plane(
        (2, 2),
        CellSize {
            height: 10.0,
            width: 30.0,
        },
    );
    let mask = Raster::from_fn(grid.clone(), |cell| cell == (0, 0)).unwrap();
    let set = PointSet::new(grid.crs(), centres(&mask)).unwrap();
    for found in [to_mask(&mask), set.distances(&grid)] {
        assert_eq!(found.unwrap().as_slice(), [0.0, 30.0, 10.0, 31.622_776]);
    }
}

#[test]
fn squared_distances_do_not_overflow_along_a_strip() {
    for shape in [(1, 70_000), (70_000, 1)] {
        let mask = Raster::from_fn(plane(shape, 1.0), |cell| cell == (0, 0)).unwrap();
        assert_brute_force(&to_mask(&mask).unwrap(), &centres(&mask), 1);
    }
}

#[test]
fn degrees_and_points_that_are_not_finite_are_refused() {
    let grid = Grid::new(Crs::lon_lat(), (-85.0, 45.0), 0.1, (2, 2)).unwrap();
    let mask = Raster::filled(grid.clone(), true).unwrap();
    assert!(matches!(to_mask(&mask), Err(Error::NotMetres { .. })));
    assert!(matches!(
        PointSet::new(grid.crs(), [(-85.0, 45.0)]),
        Err(Error::NotMetres { .. })
    ));
    let set = PointSet::new(&Crs::local(), [(0.0, 0.0)]).unwrap();
    assert!(matches!(
        set.distances(&grid),
        Err(Error::CrsMismatch { .. })
    ));
    assert!(PointSet::new(&Crs::local(), [(f64::NAN, 0.0)]).is_err());
}
