use approx::assert_abs_diff_eq;
use pfas_geo::{Crs, Error, Raster, Transform, Units};

use super::{albers, grid};

#[test]
fn longitude_comes_first_both_ways() {
    let albers = Crs::epsg(5070).unwrap();
    for degrees in [
        Crs::lon_lat(),
        Crs::epsg(4326).unwrap(),
        Crs::epsg(4269).unwrap(),
    ] {
        let origin = Transform::new(&degrees, &albers)
            .unwrap()
            .point((-96.0, 23.0))
            .unwrap();
        assert_abs_diff_eq!(origin.x.hypot(origin.y), 0.0, epsilon = 2.0);
        let back = Transform::new(&albers, &degrees)
            .unwrap()
            .point((0.0, 0.0))
            .unwrap();
        assert_abs_diff_eq!(&[back.x, back.y][..], &[-96.0, 23.0][..], epsilon = 1e-4);
    }
}

#[test]
fn a_bad_point_spoils_only_itself() {
    let transform = Transform::new(&Crs::lon_lat(), &Crs::epsg(5070).unwrap()).unwrap();
    let moved = transform
        .points([(40.0, -110.0), (f64::NAN, 40.0), (-110.0, 40.0)])
        .unwrap();
    assert_eq!(
        moved.iter().map(Option::is_some).collect::<Vec<_>>(),
        [false, false, true]
    );
    assert!(
        transform
            .point((40.0, -110.0))
            .unwrap_err()
            .to_string()
            .contains("swapped")
    );
}

#[test]
fn spellings_of_one_system_are_equal() {
    let albers = Crs::epsg(5070).unwrap();
    for text in [
        "5070",
        " epsg:5070 ",
        "EPSG 5070",
        "urn:ogc:def:crs:EPSG::5070",
        albers.definition(),
    ] {
        assert_eq!(Crs::parse(text).unwrap(), albers, "{text}");
    }
    assert_ne!(Crs::epsg(3078).unwrap(), albers);
    for text in ["ESRI:102003", "+proj=utm +zone=16 +datum=WGS84"] {
        assert_eq!(Crs::parse(text).unwrap().units(), Units::Metres);
    }
    for text in ["", "EPSG:1", "albers", "EPSG:4978", "PROJCS[", "a\0b"] {
        assert!(matches!(Crs::parse(text), Err(Error::Crs { .. })), "{text}");
    }
}

#[test]
fn a_definition_is_never_taken_for_a_path() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Crs::epsg(5070).unwrap().definition()).unwrap();
    assert!(Crs::parse(file.path().to_str().unwrap()).is_err());
}

#[test]
fn feet_and_distortion_are_reported() {
    assert!(matches!(
        Crs::epsg(2253).unwrap().require_metres(),
        Err(Error::NotMetres { .. })
    ));
    let at_45_north = Crs::epsg(3857)
        .unwrap()
        .distortion_at((0.0, 5_621_521.0))
        .unwrap();
    assert_abs_diff_eq!(at_45_north, 0.419, epsilon = 0.003);
    assert!(
        Crs::epsg(5070)
            .unwrap()
            .distortion_at((9e5, 2.4e6))
            .unwrap()
            < 0.01
    );
}

#[test]
fn the_same_numbers_in_two_projections_do_not_mix() {
    let [a, b] = [albers(30.0, (2, 2)), grid(3078, (9e5, 2.4e6), 30.0, (2, 2))]
        .map(|grid| Raster::filled(grid, 0).unwrap());
    assert!(matches!(
        a.zip_map(&b, |a, b| a + b),
        Err(Error::CrsMismatch { .. })
    ));
}
