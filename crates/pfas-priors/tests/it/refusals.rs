//! Bad parameters and layers are errors that name their cause.

use pfas_priors::ndarray::Array2;
use pfas_priors::pfas_geo::Legend;
use pfas_priors::pfas_geo::hydrology::{Direction, Flow};
use pfas_priors::{Error, PriorParams, Priors};

use crate::Scene;

#[test]
fn parameters_are_checked_on_loading() {
    for (text, cause) in [
        ("weights = { sample = 0.3 }", "sum of the four weights"),
        (
            "weights = { sample = -0.1, downstream = 0.5 }",
            "weights.sample is -0.1",
        ),
        ("sample_decay_m = 0", "sample_decay_m is 0"),
        ("discharger_decay_m = nan", "discharger_decay_m is NaN"),
        ("max_gap_m = -1", "max_gap_m is -1"),
        ("high_limit_confidence = 70", "from 0 to 1"),
        (
            "land_cover_by_kind = { crops = 2 }",
            "land_cover_by_kind.crops",
        ),
        ("decay = 1", "unknown field"),
    ] {
        let message = toml::from_str::<PriorParams>(text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    let params: PriorParams = toml::from_str("land_cover_by_code = { 13 = 0.5 }").unwrap();
    assert_eq!(
        toml::from_str(&toml::to_string(&params).unwrap()),
        Ok(params.clone())
    );
    let refused = Priors::new(&params, &Legend::nlcd());
    assert!(matches!(refused, Err(Error::UnknownCode { code: 13, .. })));
}

#[test]
fn layers_are_checked() {
    let refused = |change: fn(&mut Scene), cause: &str| {
        let mut scene = Scene::stream("~~~~").with(0, true, 1.0);
        change(&mut scene);
        let message = scene
            .try_label(&PriorParams::default())
            .unwrap_err()
            .to_string();
        assert!(message.contains(cause), "{message}");
    };
    refused(
        |scene| scene.distance[(0, 2)] = f32::NAN,
        "cell (0, 2) is NaN",
    );
    refused(|scene| scene.distance[(0, 1)] = -9999.0, "is -9999");
    refused(
        |scene| scene.distance = Array2::zeros((4, 1)),
        "shape (4, 1)",
    );
    refused(
        |scene| scene.land_cover = Array2::default((1, 5)),
        "opposite sides",
    );
    refused(|scene| scene.samples[0].cell = (1, 0), "outside the patch");
    refused(|scene| scene.samples[0].confidence = f32::NAN, "confidence");
    refused(|scene| scene.cell_size = 0.00027.into(), "cell height");
    refused(|scene| scene.cell_size = 0.1.into(), "2,000 cells");
    refused(|scene| *scene = Scene::stream(""), "number of cells");
    refused(
        |scene| scene.flow.as_mut().unwrap()[(0, 2)] = Flow::To(Direction::West),
        "circle",
    );
}

#[test]
fn classes_past_the_legend_and_weight_on_absent_flow_are_refused() {
    let mut scene = Scene::stream("~");
    scene.land_cover.fill(Legend::nlcd().id_of(95));
    let priors = Priors::new(&PriorParams::default(), &Legend::igbp()).unwrap();
    assert_eq!(
        priors.label(&scene.patch()),
        Err(Error::ForeignClass { row: 0 })
    );

    scene.flow = None;
    let text = "weights = { discharger = 0, land_cover = 0, sample = 0, downstream = 1 }";
    assert_eq!(
        scene.try_label(&toml::from_str(text).unwrap()),
        Err(Error::NoFlow)
    );
}
