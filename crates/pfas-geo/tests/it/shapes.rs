use pfas_geo::geo::{Contains, Coord, Intersects, LineString, Point, Polygon, Rect};
use pfas_geo::{Crs, Raster, Shapes, water};
use rand::RngExt;

use crate::common::{plane, rng};

/// A ragged ring round a point near the grid, between `least` and `most` metres from it.
fn ring(rng: &mut impl RngExt, middle: Coord, least: f64, most: f64) -> LineString {
    let spoke = |i: i32| {
        let (sin, cos) = (f64::from(i) / 70.0 * std::f64::consts::TAU).sin_cos();
        middle + Coord { x: cos, y: sin } * rng.random_range(least..most)
    };
    (0..70).map(spoke).collect()
}

#[test]
fn masks_match_geos_predicates_in_every_window() {
    let grid = plane((40, 50), 10.0);
    let square = |cell| {
        Rect::new(
            grid.centre(cell) - (5.0, 5.0).into(),
            grid.centre(cell) + (5.0, 5.0).into(),
        )
    };
    for seed in 0..10 {
        let mut rng = rng(seed);
        let lakes = [(); 2].map(|()| {
            let middle = (rng.random_range(0.0..500.0), rng.random_range(-400.0..0.0)).into();
            Polygon::new(
                ring(&mut rng, middle, 100.0, 250.0),
                vec![ring(&mut rng, middle, 20.0, 90.0)],
            )
        });
        let river = ring(&mut rng, (250.0, -200.0).into(), 50.0, 400.0);
        let expected =
            |test: &dyn Fn((usize, usize)) -> bool| Raster::from_fn(grid.clone(), test).unwrap();
        let inside = expected(&|cell| lakes.iter().any(|lake| lake.contains(&grid.centre(cell))));
        let touched = expected(&|cell| lakes.iter().any(|lake| lake.intersects(&square(cell))));
        let crossed = expected(&|cell| river.intersects(&square(cell)));

        let (lakes, river) = (
            Shapes::new(grid.crs(), lakes).unwrap(),
            Shapes::new(grid.crs(), [river]).unwrap(),
        );
        assert_eq!(expected(&|cell| lakes.contains(grid.centre(cell))), inside);
        for window in grid.tiles(13).chain([grid.whole()]) {
            let (part, crop) = (grid.sub_grid(window).unwrap(), |all: &Raster<bool>| {
                all.crop(window, false).unwrap()
            });
            assert_eq!(lakes.mask(&part).unwrap(), crop(&inside));
            assert_eq!(lakes.mask_touched(&part).unwrap(), crop(&touched));
            assert_eq!(water::from_shapes(&river, &part).unwrap(), crop(&crossed));
        }
    }
}

#[test]
fn a_point_marks_its_cell_and_bad_shapes_are_refused() {
    let grid = plane((1, 3), 10.0);
    let well = |crs: &Crs, x| Shapes::new(crs, [Point::new(x, -5.0)]);
    assert_eq!(
        well(grid.crs(), 10.0)
            .unwrap()
            .mask(&grid)
            .unwrap()
            .as_slice(),
        [false, true, false]
    );
    assert!(well(&Crs::lon_lat(), 10.0).unwrap().mask(&grid).is_err());
    assert!(well(grid.crs(), f64::NAN).is_err());
    assert_eq!(
        Shapes::new(grid.crs(), Vec::<Point>::new())
            .unwrap()
            .bounds(),
        None
    );
}
