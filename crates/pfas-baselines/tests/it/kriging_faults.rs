//! Inputs on which other kriging libraries have failed their users.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use pfas_baselines::Error;
use pfas_baselines::kriging::*;
use pfas_baselines::pfas_geo::{Crs, Grid};

use crate::assert_refused;
use crate::kriging::{Point, field, planar, spherical};

#[test]
fn repeated_locations_become_their_mean() {
    let params = planar().variogram(spherical(0.0, 1.0, 20.0));
    let model = params
        .fit(&[(0.0, 0.0), (-0.0, 0.0), (10.0, 0.0)], &[0.0, 1.0, 1.0])
        .unwrap();
    assert_eq!(model.locations(), 2);
    let estimates = model.predict(&[(0.0, 0.0), (5.0, 0.0)]).unwrap();
    assert_abs_diff_eq!(&estimates[..], &[0.5, 0.75][..], epsilon = 1e-12);
}

#[test]
fn points_on_a_line_cannot_fix_a_linear_drift() {
    let points: Vec<Point> = (0..20)
        .map(f64::from)
        .map(|i| (5e5 + 0.1 * i, 4e6 + 0.7 * i))
        .collect();
    let result = planar().drift(Drift::Linear).fit(&points, &field(20, 0).1);
    assert!(matches!(result, Err(Error::Collinear { count: 20, .. })));
    assert!(planar().fit(&points, &field(20, 0).1).is_ok());
}

#[test]
fn a_field_without_structure_is_reported_and_gives_its_mean() {
    let points: Vec<Point> = (0..60).map(|i| (f64::from(i), 0.0)).collect();
    let labels: Vec<bool> = (0..60).map(|i| i % 2 == 0).collect();
    let model = planar().fit_indicator(&points, &labels).unwrap();
    assert!(model.variogram().is_pure_nugget());
    assert_abs_diff_eq!(
        model.predict(&[(7.1, 0.0)]).unwrap()[0],
        0.5,
        epsilon = 1e-12
    );

    for count in [1, 60] {
        let model = planar()
            .fit_indicator(&points[..count], &vec![true; count])
            .unwrap();
        assert!(model.variogram().is_pure_nugget());
        assert_eq!(
            model.predict_with_variance(&[(7.1, 3.0)]).unwrap(),
            (vec![1.0], vec![0.0])
        );
    }
}

#[test]
fn points_a_hair_apart_are_named_or_exact() {
    let (mut points, mut values) = field(100, 1);
    points.extend([(0.0, 0.0), (1e-9, 0.0)]);
    values.extend([0.0, 1.0]);
    let result = planar()
        .variogram(spherical(0.0, 1.0, 10.0))
        .fit(&points, &values);
    assert_refused(result, "(0.0, 0.0) and (1e-9, 0.0), are 1e-9 apart");

    for shape in [
        Shape::Spherical,
        Shape::Exponential,
        Shape::Gaussian,
        Shape::Linear,
    ] {
        let model = planar().shape(shape).fit(&points, &values).unwrap();
        let (estimates, variances) = model.predict_with_variance(&points).unwrap();
        assert_abs_diff_eq!(&estimates[..], &values[..], epsilon = 1e-6);
        assert!(
            variances
                .iter()
                .all(|variance| (0.0..1e-6).contains(variance))
        );
    }
}

#[test]
fn a_million_targets_equal_their_tiles() {
    let (points, values) = field(100, 2);
    let model = planar().fit(&points, &values).unwrap();
    let grid = Grid::new(Crs::local(), (0.0, 100.0), 0.1, (1000, 1000)).unwrap();
    let (whole, window) = (
        model.predict_grid(&grid).unwrap(),
        grid.tiles(77).nth(40).unwrap(),
    );
    let (tile, _) = model
        .predict_grid_with_variance(&grid.sub_grid(window).unwrap())
        .unwrap();
    assert_eq!(tile, whole.crop(window, f64::NAN).unwrap());
}

#[test]
fn a_hundred_thousand_points_use_their_neighbours() {
    let ((points, values), (targets, truth)) = (field(100_000, 3), field(200, 4));
    let estimates = planar()
        .fit(&points, &values)
        .unwrap()
        .predict(&targets)
        .unwrap();
    // The noise spans 0.2.
    assert_abs_diff_eq!(&estimates[..], &truth[..], epsilon = 0.2);
    assert_refused(
        planar().neighbours(100_000).fit(&points, &values),
        "from 1 to 5,000",
    );
}

#[test]
fn great_circles_are_exact_at_60_north_and_across_longitude_180() {
    let (square, values) = field(80, 5);
    let around = |middle: f64| -> Vec<Point> {
        let wrap = |east: f64| if east > 180.0 { east - 360.0 } else { east };
        square
            .iter()
            .map(|(x, y)| (wrap(middle + x / 10.0 - 5.0), 58.0 + y / 25.0))
            .collect()
    };
    for neighbours in [80, 12] {
        let params = KrigingParams::new(Distance::GreatCircle).variogram(spherical(0.1, 1.0, 2e5));
        let [split, whole] = [180.0, 0.0].map(|middle| {
            params
                .neighbours(neighbours)
                .fit(&around(middle), &values)
                .unwrap()
        });
        assert_abs_diff_eq!(
            &split.predict(&around(180.0)).unwrap()[..],
            &values[..],
            epsilon = 1e-10
        );
        let across = split.predict(&[(180.0, 60.0), (-179.0, 61.0)]).unwrap();
        assert_abs_diff_eq!(
            &across[..],
            &whole.predict(&[(0.0, 60.0), (1.0, 61.0)]).unwrap()[..],
            epsilon = 1e-10
        );
    }

    // By the haversine formula, one degree of longitude is 55,597 m here.
    let pair = [(179.5, 60.0), (-179.5, 60.0)];
    let lags =
        EmpiricalVariogram::with_bins(&pair, &[0.0, 1.0], Distance::GreatCircle, 1e6, 1).unwrap();
    assert_relative_eq!(lags.lags()[0].distance, 55_597.0, max_relative = 1e-6);
}

#[test]
fn degrees_and_metres_are_not_mixed() {
    let (points, values) = field(30, 6);
    let degrees: Vec<Point> = points.iter().map(|(x, y)| (x / 10.0, y / 10.0)).collect();
    let sphere = KrigingParams::new(Distance::GreatCircle);
    assert_refused(sphere.fit(&[(5e5, 4e6)], &[1.0]), "is it projected");
    assert_refused(
        sphere.drift(Drift::Linear).fit(&degrees, &values),
        "project the points first",
    );
    assert_refused(
        sphere.shape(Shape::Gaussian).fit(&degrees, &values),
        "negative variances",
    );

    let grid = |crs| Grid::new(crs, (0.0, 10.0), 1.0, (5, 5)).unwrap();
    let [sphere, plane] = [sphere, planar()].map(|params| params.fit(&degrees, &values).unwrap());
    assert!(sphere.predict_grid(&grid(Crs::lon_lat())).is_ok());
    assert_refused(sphere.predict_grid(&grid(Crs::local())), "unit is Metres");
    assert_refused(plane.predict_grid(&grid(Crs::lon_lat())), "unit is Degrees");
}

#[test]
fn bad_numbers_are_named() {
    let pair = [(0.0, 0.0), (1.0, 0.0)];
    assert_refused(planar().fit(&pair[..0], &[]), "number of points is 0");
    assert_refused(planar().fit(&pair, &[1.0, f64::NAN]), "value 1 is NaN");
    assert_refused(planar().fit(&[(0.0, f64::INFINITY)], &[1.0]), "point 0");
    assert_refused(planar().fit(&pair, &[0.0, 1.0]), "a variogram needs 3");
    assert_refused(
        planar()
            .variogram(spherical(0.0, 1.0, 0.0))
            .fit(&pair, &[0.0, 1.0]),
        "range is 0",
    );
    let model = planar().fit(&pair, &[1.0, 1.0]).unwrap();
    assert_refused(model.predict(&[(0.0, 0.0), (f64::NAN, 0.0)]), "point 1");
    assert_eq!(model.predict(&pair[..0]).unwrap().len(), 0);
}
