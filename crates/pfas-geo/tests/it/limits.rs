use pfas_geo::distance::{PointSet, to_mask};
use pfas_geo::geo::Rect;
use pfas_geo::hydrology::{FlowGrid, fill_depressions_in_place};
use pfas_geo::{Crs, Error, Grid, MAX_POINTS, Raster};
use rand::RngExt;

use crate::common::{alone, peak_bytes, plane, rng};

#[test]
fn too_much_is_refused_under_a_cap_on_memory() {
    alone("ulimit -v 1500000", || {
        let continent = Rect::new((0.0, 0.0), (5e6, 3e6));
        assert!(matches!(
            Grid::covering(Crs::local(), continent, 0.01),
            Err(Error::GridTooLarge { .. })
        ));

        let one = PointSet::new(&Crs::local(), [(0.0, 0.0)]).unwrap();
        // Past the limit, then within it but past the cap.
        for side in [Grid::MAX_SIDE, 40_000] {
            let grid = plane((side, side), 30.0);
            assert!(matches!(one.distances(&grid), Err(Error::Memory { .. })));
            assert!(matches!(
                Raster::filled(grid, 0.0),
                Err(Error::Memory { .. })
            ));
        }

        let unread = (0..=MAX_POINTS).map(|_| -> (f64, f64) { unreachable!() });
        assert!(matches!(
            PointSet::new(&Crs::local(), unread),
            Err(Error::TooMany { .. })
        ));
        let endless = std::iter::from_fn(|| Some((0.0, 0.0)));
        assert!(matches!(
            PointSet::new(&Crs::local(), endless),
            Err(Error::Memory { .. } | Error::TooMany { .. })
        ));
    });
}

#[test]
fn a_distance_transform_needs_little_but_its_result() {
    alone("true", || {
        let mask = Raster::from_fn(plane((4000, 4000), 30.0), |(row, col)| row == col).unwrap();
        let (bytes, _) = peak_bytes(|| to_mask(&mask).unwrap());
        assert!(bytes / 16e6 < 4.6, "{} bytes a cell", bytes / 16e6);
    });
}

#[test]
fn routing_pure_noise_takes_nine_bytes_a_cell() {
    alone("true", || {
        let (bytes, _) = peak_bytes(|| {
            let mut rng = rng(0);
            let mut dem = Raster::from_fn(plane((3000, 3000), 30.0), |_| rng.random()).unwrap();
            fill_depressions_in_place(&mut dem).unwrap();
            let flow = FlowGrid::from_filled_dem(&dem).unwrap();
            drop(dem);
            flow.accumulation().unwrap()
        });
        assert!(bytes / 9e6 < 9.5, "{} bytes a cell", bytes / 9e6);
    });
}
