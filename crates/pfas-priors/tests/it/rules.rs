//! Each stated rule on a stream small enough to check by eye.

use pfas_priors::pfas_geo::{CoverKind, Legend};
use pfas_priors::{LabelledCell, PriorParams, Priors, Weights};

use crate::Scene;

/// A value of each labelled cell, in hundredths.
fn percent(scene: &Scene, params: &PriorParams, value: fn(LabelledCell) -> f32) -> Vec<i32> {
    let labels = scene.try_label(params).unwrap();
    labels
        .iter()
        .map(|cell| (100.0 * value(cell)).round() as i32)
        .collect()
}

fn downstream(scene: &Scene, max_gap_m: f64) -> Vec<i32> {
    let mut params = PriorParams::default();
    params.max_gap_m = max_gap_m;
    percent(scene, &params, |cell| cell.downstream.unwrap())
}

#[test]
fn the_grid_of_weights_has_24_members_and_starts_with_the_papers() {
    let tenths =
        |w: Weights| [w.discharger, w.land_cover, w.sample, w.downstream].map(|x| (x * 10.0) as u8);
    let grid = Weights::permutations().map(tenths);
    assert_eq!(grid[0], [4, 2, 1, 3]);
    assert_eq!(std::collections::BTreeSet::from(grid).len(), 24);
    for mut member in grid {
        member.sort_unstable();
        assert_eq!(member, [1, 2, 3, 4]);
    }
}

#[test]
fn dischargers_support_a_positive_label_and_undermine_a_negative_one() {
    let mut scene = Scene::stream("~~~~");
    scene.distance = pfas_priors::ndarray::array![[0.0, 5000.0, 10_000.0, f32::INFINITY]];
    let prior = |scene: &Scene| percent(scene, &PriorParams::default(), |cell| cell.discharger);
    assert_eq!(prior(&scene), [100, 37, 14, 0]);
    scene.label = false;
    assert_eq!(prior(&scene), [0, 63, 86, 100]);
}

#[test]
fn a_samples_cell_keeps_its_own_label_even_on_land() {
    let scene = Scene::stream(".~.").with(0, true, 1.0).with(2, false, 0.7);
    let cells: Vec<_> = scene
        .labels()
        .iter()
        .map(|cell| (cell.label, cell.confidence))
        .collect();
    assert_eq!((cells[0], cells[2]), ((true, 1.0), (false, 0.7)));
    assert!(Scene::stream("...").labels().is_empty());
}

#[test]
fn only_a_negative_with_a_high_limit_is_doubted() {
    let priors = Priors::new(&PriorParams::default(), &Legend::nlcd()).unwrap();
    let cases = [(true, true), (true, false), (false, false), (false, true)];
    let found = cases.map(|(label, high)| priors.sample((0, 0), label, high).confidence);
    assert_eq!(found, [1.0, 1.0, 1.0, 0.7]);
}

#[test]
fn a_path_ends_at_the_next_sample() {
    let scene = Scene::stream("~~~~~")
        .with(1, true, 1.0)
        .with(3, false, 1.0);
    assert_eq!(downstream(&scene, 1000.0), [20, 90, 90, 10, 10]);
}

#[test]
fn a_path_finds_water_and_then_crosses_only_short_gaps() {
    let scene = Scene::stream("....~.~..~").with(0, true, 1.0);
    assert_eq!(downstream(&scene, 0.0), [90, 90, 20, 20]);
    assert_eq!(downstream(&scene, 30.0), [90, 90, 90, 20]);
    assert_eq!(downstream(&scene, 60.0), [90, 90, 90, 90]);
}

#[test]
fn a_value_by_code_beats_one_by_kind() {
    let (scene, mut params) = (Scene::stream("~"), PriorParams::default());
    params.land_cover_by_kind.insert(CoverKind::Forest, 0.4);
    assert_eq!(percent(&scene, &params, |cell| cell.land_cover), [40]);
    params.land_cover_by_code.insert(41, 0.6);
    assert_eq!(percent(&scene, &params, |cell| cell.land_cover), [60]);
}

#[test]
fn another_legend_goes_by_kind() {
    let legend = Legend::igbp();
    let priors = Priors::new(&PriorParams::default(), &legend).unwrap();
    for (code, value) in [(13, 0.75), (12, 0.5), (14, 0.3), (17, 0.05)] {
        let mut scene = Scene::stream("~");
        scene.land_cover.fill(legend.id_of(code));
        let labels = priors.label(&scene.patch()).unwrap();
        assert_eq!(labels.iter().next().unwrap().land_cover, value);
    }
    assert_eq!(priors.margin(30.0), Ok(21));
}
