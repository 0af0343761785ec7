use pfas_geo::ndarray::array;
use pfas_geo::{Class, CoverKind, Error, Legend, water};

use crate::common::raster;

#[test]
fn zero_is_missing_in_nlcd_and_water_in_igbp() {
    let codes = raster(array![[0.0, 11.0, 255.0, f32::NAN]]);
    let read = |legend: Legend| {
        let cover = legend.classify(&codes).unwrap();
        let wet = water::from_land_cover(&cover, &legend);
        (
            cover.map(Option::is_some).as_slice().to_vec(),
            wet.as_slice().to_vec(),
        )
    };
    assert_eq!(
        read(Legend::nlcd()),
        (
            vec![false, true, false, false],
            vec![false, true, false, false]
        )
    );
    assert_eq!(
        read(Legend::igbp()),
        (
            vec![true, true, false, false],
            vec![true, false, false, false]
        )
    );
}

#[test]
fn an_unknown_or_fractional_code_is_named_with_its_cell() {
    for code in [13.0, 21.5, -11.0, 267.0, f64::INFINITY] {
        let error = Legend::nlcd()
            .classify(&raster(array![[11.0], [code]]))
            .unwrap_err();
        assert!(matches!(error, Error::UnknownCode { value, cell: (1, 0), .. } if value == code));
    }
}

#[test]
fn a_legend_of_ones_own_survives_serde_and_is_checked_on_loading() {
    let classes = vec![
        Class::new(-1, "Sea", CoverKind::Water),
        Class::new(1100, "Town", CoverKind::Developed),
    ];
    let text = toml::to_string(&Legend::new("Survey", classes, vec![9999]).unwrap()).unwrap();
    let legend: Legend = toml::from_str(&text).unwrap();
    assert!(legend.class_of(-1).unwrap().is_water());
    assert_eq!(legend.class_of(1100).unwrap().name, "Town");
    let error = toml::from_str::<Legend>(&text.replace("9999", "1100")).unwrap_err();
    assert!(error.to_string().contains("1100 is used twice"));
    assert!(Legend::new("Empty", vec![], vec![]).is_err());
}
