use pfas_geo::geo::Rect;
use pfas_geo::ndarray::{Array2, array, s};
use pfas_geo::{Crs, Error, Grid, Raster, Window};
use rand::RngExt;

use crate::common::{cells, plane, raster, rng};

#[test]
fn impossible_grids_are_refused() {
    let local = |corner, size: f64, shape| Grid::new(Crs::local(), corner, size, shape);
    for size in [0.0, -30.0, f64::NAN, f64::INFINITY] {
        assert!(local((0.0, 0.0), size, (1, 1)).is_err());
    }
    assert!(local((f64::NAN, 0.0), 30.0, (1, 1)).is_err());
    assert!(local((0.0, 0.0), 30.0, (0, 1)).is_err());
    assert!(Grid::new(Crs::lon_lat(), (5e5, 4e6), 30.0, (1, 1)).is_err());
    let far = Window::new(isize::MAX, isize::MIN, 1, 1);
    assert!(plane((1, 1), 1.0).sub_grid(far).is_err());
    assert!(matches!(
        Raster::new(plane((2, 3), 1.0), Array2::<u8>::zeros((3, 2))),
        Err(Error::Shape { .. })
    ));
}

#[test]
fn a_covering_grid_holds_the_corners_of_its_bounds() {
    let mut rng = rng(0);
    for size in [0.1, 0.3, 30.0, 4000.0].repeat(500) {
        let mut corner = || f64::from(rng.random_range(-3000..3000)) / 10.0;
        let bounds = Rect::new((corner(), corner()), (corner(), corner()));
        let grid = Grid::covering(Crs::local(), bounds, size).unwrap();
        assert!(
            grid.cell_of(bounds.min())
                .and(grid.cell_of(bounds.max()))
                .is_some(),
            "{bounds:?}"
        );
    }
}

#[test]
fn tiles_cover_each_cell_once_and_keep_its_centre() {
    let grid = Grid::new(Crs::local(), (0.1, 0.7), 0.3, (23, 17)).unwrap();
    let mut seen = Raster::filled(grid.clone(), 0).unwrap();
    for window in grid.tiles(5) {
        let tile = grid.sub_grid(window).unwrap();
        assert_eq!(grid.window_of(&tile).unwrap(), window);
        for inner in cells(&tile) {
            let cell = grid.cell_of(tile.centre(inner)).unwrap();
            assert_eq!(
                (grid.centre(cell), window.locate(cell)),
                (tile.centre(inner), Some(inner))
            );
            seen[cell] += 1;
        }
    }
    assert!(seen.as_slice().iter().all(|&count| count == 1));
    assert_eq!(grid.cell_of((f64::NAN, 0.0)), None);
}

#[test]
fn equal_shapes_in_another_system_or_shifted_do_not_mix() {
    let on =
        |crs, west| Raster::filled(Grid::new(crs, (west, 60.0), 30.0, (2, 2)).unwrap(), 1).unwrap();
    let sum = |other| on(Crs::local(), 0.0).zip_map(&other, |a, b| a + b);
    assert!(matches!(
        sum(on(Crs::lon_lat(), 0.0)),
        Err(Error::CrsMismatch { .. })
    ));
    for west in [15.0, 30.0] {
        assert!(matches!(
            sum(on(Crs::local(), west)),
            Err(Error::GridMismatch { .. })
        ));
    }
    assert_eq!(sum(on(Crs::local(), 1e-6)).unwrap().as_slice(), [2; 4]);
}

#[test]
fn arrays_of_any_layout_keep_their_cells_and_crops_may_overhang() {
    let values = array![[1, 2], [3, 4], [5, 6]];
    assert_eq!(
        raster(values.clone().reversed_axes()).as_slice(),
        [1, 3, 5, 2, 4, 6]
    );
    assert_eq!(
        raster(values.clone().slice_move(s![1..2, ..])).as_slice(),
        [3, 4]
    );
    assert_eq!(
        raster(values)
            .crop(Window::new(2, -1, 2, 2), 0)
            .unwrap()
            .as_slice(),
        [0, 5, 0, 0]
    );
}
