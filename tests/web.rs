//! The web map and the guidance files, on a synthetic watershed and in a browser.
#![cfg(feature = "mapping")]

mod common;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use pfas_map::guidance::{Outcome, Rehearsal, Resemblance, Sources, Trial};
use pfas_map::pfas_geo::geo::Coord;
use pfas_map::pfas_geo::{Cell, Crs, Raster, RasterSource, Transform};
use pfas_map::study::Guidance;
use pfas_map::{Experiment, Landscape, Method, RiskModel, Run, Study, Survey, synthetic};
use serde_json::json;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// It starts the name of the study, the zone, and every sample and facility.
const MARKUP: &str = "=1+1 <blink>é</blink></script>&amp;";

/// A traced map with zones, and another run alongside.
struct Mapped {
    out: PathBuf,
    study: Study,
    model: RiskModel,
    landscape: Landscape,
}

static MAPPED: LazyLock<Mapped> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("web");
    let _ = fs::remove_dir_all(&folder);
    let mut study = synthetic::watershed(&folder, 320, 1).unwrap();
    let run = Run::default().leaflet(Path::new(ROOT).join("node_modules/leaflet/dist"));
    pfas_map::map(&study, Method::IndexTrees, &folder.join("first"), &run)
        .expect("run `npm ci` first");

    for (file, start) in [
        ("samples.csv", "\nSYNTHETIC"),
        ("facilities.csv", "\nSynthetic"),
    ] {
        let text = fs::read_to_string(folder.join(file)).unwrap();
        fs::write(
            folder.join(file),
            text.replace(start, &format!("\n{MARKUP}")),
        )
        .unwrap();
    }
    // The western 200 columns.
    let [west, south, _, north] = study.region.metres.unwrap();
    let (east, south) = (west + 12_000.0, south - 100.0);
    let ring = [
        [west, south],
        [east, south],
        [east, north],
        [west, north],
        [west, south],
    ];
    let zones = json!({
        "type": "FeatureCollection",
        "crs": {"type": "name", "properties": {"name": study.grid.crs}},
        "features": [{"type": "Feature", "properties": {"name": MARKUP}, "geometry": {"type": "Polygon", "coordinates": [ring]}}],
    });
    fs::write(folder.join("zones.geojson"), zones.to_string()).unwrap();
    study.zones =
        serde_json::from_value(json!({"file": "zones.geojson", "field": "NAME", "kind": "basin"}))
            .unwrap();
    (study.name, study.guidance.near_m) = (MARKUP.into(), Some(300.0));
    (study.training.epochs, study.training.networks) = (Some(1), 1);
    study.training.unlabelled_patches = 8;

    let landscape = Landscape::open(&study).unwrap();
    let survey = Survey::read(&landscape).unwrap();
    let (model, _) = Experiment::new(&landscape, &survey, &run)
        .unwrap()
        .fit(Method::Default)
        .unwrap();
    let answer = Resemblance {
        source_type: Some(MARKUP.into()),
        note: MARKUP.into(),
    };
    let resemble = |samples: &[_]| Ok::<_, String>(vec![answer; samples.len()]);
    let out = folder.join("second");
    pfas_map::trace(
        &study,
        Some(&model),
        resemble,
        &out,
        &run.alongside(folder.join("first")),
    )
    .unwrap();
    Mapped {
        out,
        study,
        model,
        landscape,
    }
});

fn raster(name: &str) -> Raster<f32> {
    let source = RasterSource::open(MAPPED.out.join(name)).unwrap();
    source.read_continuous(source.grid()).unwrap()
}

fn table(name: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_path(MAPPED.out.join(name))
        .unwrap()
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn number(row: &HashMap<String, String>, column: &str) -> f64 {
    row[column].parse().unwrap()
}

fn water(risk: &Raster<f32>) -> Vec<Cell> {
    risk.view()
        .indexed_iter()
        .filter_map(|(cell, risk)| risk.is_finite().then_some(cell))
        .collect()
}

fn apart(a: Coord, b: Coord) -> f64 {
    (a.x - b.x).hypot(a.y - b.y)
}

#[test]
fn the_page_works_in_a_browser() {
    let Mapped {
        out,
        model,
        landscape,
        ..
    } = &*MAPPED;
    let [risk, uncertainty, applicable, unexplained] = [
        "risk.tif",
        "uncertainty.tif",
        "applicability.tif",
        "unexplained.tif",
    ]
    .map(raster);
    let (grid, sources, water) = (
        landscape.grid(),
        Sources::new(landscape).unwrap(),
        water(&risk),
    );
    let mut cells = Vec::from_iter(water.iter().step_by(water.len() / 8));
    let special: [&dyn Fn(Cell) -> bool; 4] = [
        &|cell| applicable[cell] == 0.0,
        &|cell| unexplained[cell] == 1.0,
        &|cell| !sources.upstream(grid.centre(cell)).is_empty(),
        &|(row, col)| row >= 256 && col >= 256,
    ];
    cells.extend(special.map(|holds| water.iter().find(|&&cell| holds(cell)).unwrap()));
    let to_degrees = Transform::new(grid.crs(), &Crs::lon_lat()).unwrap();
    let middle = |(row, col): Cell| [row as f64 + 0.5, col as f64 + 0.5];
    let describe = |&cell: &Cell| {
        let (centre, name) = (grid.centre(cell), |source: usize| {
            &sources.all()[source].name
        });
        json!({
            "place": middle(cell),
            "risk": risk[cell],
            "uncertainty": uncertainty[cell],
            "applicable": applicable[cell] == 1.0,
            "unexplained": unexplained[cell] == 1.0,
            "call": f64::from(risk[cell]) >= model.threshold(),
            "nearest": name(sources.nearest(centre).unwrap().source),
            "upstream": sources.upstream(centre).first().map(|link| name(link.source)),
            "degrees": to_degrees.point(centre).unwrap().x_y(),
        })
    };
    let sites = Survey::read(landscape).unwrap().sites;
    let expected = json!({
        "markup": MARKUP,
        "auc": format!("{:.2}", model.card().held_out.auc),
        "cells": Vec::from_iter(cells.into_iter().map(describe)),
        "land": (20..100).map(|i| (i, i)).find(|&cell| risk[cell].is_nan()).map(middle),
        "sample": sites.iter().find(|site| site.label).map(|site| middle(site.cell)),
    });
    fs::write(out.join("expected.json"), expected.to_string()).unwrap();
    let mut node = Command::new("node");
    node.args(["--test", "tests/browser/page.test.js"])
        .current_dir(ROOT)
        .env("PFAS_PAGE", out);
    let output = node.output().expect("the browser test needs Node.js");
    let [said, faults] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{said}{faults}");
}

#[test]
fn a_zone_sums_the_rasters() {
    let (risk, applicable, zones) = (
        raster("risk.tif"),
        raster("applicability.tif"),
        table("zones.csv"),
    );
    let cells = Vec::from_iter(water(&risk).into_iter().filter(|cell| cell.1 < 200));
    let mean = |raster: &Raster<f32>| {
        cells
            .iter()
            .map(|&cell| f64::from(raster[cell]))
            .sum::<f64>()
            / cells.len() as f64
    };
    let sites = Survey::read(&MAPPED.landscape).unwrap().sites;
    for (column, value) in [
        ("mapped_km2", cells.len() as f64 * 0.0036),
        ("mean_risk", mean(&risk)),
        ("share_applicable", mean(&applicable)),
        (
            "samples_above",
            sites
                .iter()
                .filter(|site| site.label && site.cell.1 < 200)
                .count() as f64,
        ),
    ] {
        assert!((number(&zones[0], column) - value).abs() < 1e-4, "{column}");
    }
}

#[test]
fn next_samples_are_ranked_apart_and_on_the_map() {
    let (risk, picks) = (raster("risk.tif"), table("next_samples.csv"));
    let geojson: serde_json::Value =
        serde_json::from_slice(&fs::read(MAPPED.out.join("next_samples.geojson")).unwrap())
            .unwrap();
    let to_grid = Transform::new(&Crs::lon_lat(), risk.grid().crs()).unwrap();
    let mut taken = Vec::from_iter(
        Survey::read(&MAPPED.landscape)
            .unwrap()
            .sites
            .iter()
            .map(|site| site.point),
    );
    assert_eq!(picks.len(), 20);
    assert!(picks.is_sorted_by(|a, b| number(a, "priority") >= number(b, "priority")));
    for (index, pick) in picks.iter().enumerate() {
        let degrees = (number(pick, "longitude"), number(pick, "latitude"));
        assert_eq!(
            geojson["features"][index]["geometry"]["coordinates"],
            json!(degrees)
        );
        let point = to_grid.point(degrees).unwrap();
        assert!((f64::from(*risk.at(point).unwrap()) - number(pick, "risk")).abs() < 1e-4);
        let nearest = taken
            .iter()
            .map(|&other| apart(other, point))
            .fold(f64::MAX, f64::min);
        assert!(nearest > 300.0 && (nearest - number(pick, "nearest_sample_m")).abs() < 1.0);
        taken.push(point);
    }
}

#[test]
fn unexplained_risk_and_upstream_facilities_agree_with_brute_force() {
    let landscape = &MAPPED.landscape;
    let (grid, flow, sources) = (
        landscape.grid(),
        landscape.flow().unwrap(),
        Sources::new(landscape).unwrap(),
    );
    let (risk, unexplained) = (raster("risk.tif"), raster("unexplained.tif"));
    let mut paths = Vec::new();
    for (index, source) in sources.all().iter().enumerate() {
        let start = grid.cell_of(source.point).unwrap();
        paths.push(grid.centre(start));
        for step in flow
            .trace(start)
            .take_while(|step| step.total_metres <= 20_000.0)
        {
            paths.push(grid.centre(step.cell));
            let links = sources.upstream(grid.centre(step.cell));
            let groups = |source: usize| &sources.all()[source].groups;
            // A facility lies up to 43 m from its cell's centre.
            let nearer = links
                .iter()
                .filter(|link| link.metres < step.total_metres + 43.0);
            let is_listed = nearer
                .clone()
                .any(|link| link.source == index && link.metres >= step.total_metres);
            let alike =
                nearer.filter(|link| link.source != index && groups(link.source) == groups(index));
            assert!(is_listed || alike.count() >= 3);
        }
    }
    let cover = landscape.layers(grid.whole()).unwrap().cover;
    for cell in water(&risk) {
        let (centre, class) = (
            grid.centre(cell),
            landscape.legend().class(cover[cell].unwrap()).unwrap(),
        );
        let reach = if class.is_water() { 300.0 } else { 90.0 };
        let clear = sources
            .all()
            .iter()
            .all(|source| apart(source.point, centre) > 300.0)
            && paths.iter().all(|&point| apart(point, centre) > reach);
        assert_eq!(
            unexplained[cell] == 1.0,
            clear && risk[cell] >= 2.0 / 3.0,
            "{cell:?}"
        );
    }
}

#[test]
fn the_area_of_applicability_holds_the_samples_and_survives_saving() {
    let Mapped {
        out,
        model,
        landscape,
        ..
    } = &*MAPPED;
    let (applicable, run) = (raster("applicability.tif"), Run::default());
    assert!(
        Survey::read(landscape)
            .unwrap()
            .sites
            .iter()
            .all(|site| applicable[site.cell] == 1.0)
    );
    model.save(out.join("model.safetensors")).unwrap();
    let water = water(&applicable);
    let of = |value| {
        water
            .iter()
            .copied()
            .filter(|&cell| applicable[cell] == value)
            .take(10)
            .collect::<Vec<_>>()
    };
    let cells = [of(0.0), of(1.0)].concat();
    let points = Vec::from_iter(cells.iter().map(|&cell| landscape.grid().centre(cell)));
    let loaded = RiskModel::load(out.join("model.safetensors")).unwrap();
    for (&cell, answer) in cells
        .iter()
        .zip(loaded.on(landscape, &run).unwrap().points(&points).unwrap())
    {
        assert_eq!(answer.unwrap().applicable, applicable[cell] == 1.0);
    }
}

#[test]
fn names_stay_text_in_tables() {
    for (file, columns) in [
        ("zones.csv", &["zone"][..]),
        ("unexplained.csv", &["sample_id", "nearest_facility"]),
        (
            "leads.csv",
            &["sample_id", "source_type", "facility", "note"],
        ),
    ] {
        for &column in columns {
            let cells = Vec::from_iter(
                table(file)
                    .into_iter()
                    .map(|row| row[column].clone())
                    .filter(|cell| !cell.is_empty()),
            );
            assert!(
                !cells.is_empty()
                    && cells
                        .iter()
                        .all(|cell| cell.starts_with(&format!("'{MARKUP}"))),
                "{file} {column}"
            );
        }
    }
}

#[test]
fn mistakes_are_refused_before_any_work() {
    let Mapped { out, study, .. } = &*MAPPED;
    let refusal = |change: fn(&mut Study), run: Run| {
        let mut study = study.clone();
        change(&mut study);
        let fault = pfas_map::map(&study, Method::Default, &out.join("refused"), &run).unwrap_err();
        assert!(!out.join("refused").exists());
        fault.to_string()
    };
    assert!(refusal(|_| (), Run::default().leaflet(out)).contains("no leaflet.js"));
    assert!(refusal(|_| (), Run::default().alongside(&study.data)).contains("holds no web map"));
    assert!(
        refusal(|study| study.guidance.budget = usize::MAX, Run::default())
            .contains("guidance.budget")
    );
    assert!(
        refusal(
            |study| study.guidance.risk_weight = f64::NAN,
            Run::default()
        )
        .contains("guidance.risk_weight")
    );
    assert!(
        refusal(
            |study| study.zones.as_mut().unwrap().field = "huc".into(),
            Run::default()
        )
        .contains("its fields are")
    );
}

#[test]
fn by_default_leaflet_is_the_pinned_one_with_a_hash() {
    let (out, first) = (
        MAPPED.out.with_file_name("online"),
        MAPPED.out.with_file_name("first"),
    );
    let mut predict = common::example("predict");
    predict
        .arg(&MAPPED.study.path)
        .arg("--model")
        .arg(first.join("model.safetensors"))
        .arg("--out")
        .arg(&out);
    assert!(predict.output().unwrap().status.success());
    let page = fs::read_to_string(out.join("index.html")).unwrap();
    for name in ["leaflet.js", "leaflet.css"] {
        let hash =
            "crypto.createHash('sha256').update(fs.readFileSync(process.argv[1])).digest('base64')";
        let hash = Command::new("node")
            .args(["-p", hash])
            .arg(first.join("map-files").join(name))
            .output()
            .unwrap();
        let hash = String::from_utf8(hash.stdout).unwrap();
        assert!(page.contains(&format!("{name}\" integrity=\"sha256-{}\"", hash.trim())));
    }
}

#[test]
#[ignore = "needs PFAS_DATA"]
fn guided_samples_find_more_exceedances_in_michigan() {
    let study = Study::read(
        Path::new(ROOT).join("examples/studies/michigan.toml"),
        Some(&common::data().join("mapping")),
    );
    let (landscape, run) = (Landscape::open(&study.unwrap()).unwrap(), Run::default());
    let survey = Survey::read(&landscape).unwrap();
    let planner = |&(risk_weight, spacing_m): &(f64, Option<f64>)| {
        let mut settings = Guidance::default();
        (settings.risk_weight, settings.spacing_m) = (risk_weight, spacing_m);
        settings
    };
    let settings = [(0.5, None), (1.0, None), (0.0, None), (0.5, Some(16_000.0))];
    let rehearsal = Rehearsal {
        known: 100,
        budget: 50,
        repeats: 8,
        seed: 0,
        planners: settings.iter().map(planner).collect(),
    };
    let trials = Experiment::new(&landscape, &survey, &run)
        .unwrap()
        .rehearse(&rehearsal)
        .unwrap();
    let summary = |value: &dyn Fn(&Trial) -> f64| {
        let count = trials.len() as f64;
        let mean = trials.iter().map(value).sum::<f64>() / count;
        let squares: f64 = trials
            .iter()
            .map(|trial| (value(trial) - mean).powi(2))
            .sum();
        (mean, (squares / (count - 1.0)).sqrt())
    };
    println!(
        "Means and standard deviations. AUC before: {:.3?}",
        summary(&|trial| trial.auc_before)
    );
    let found = |name: &str, outcome: &dyn Fn(&Trial) -> Outcome| {
        let found = summary(&|trial| outcome(trial).exceedances as f64);
        println!(
            "{name}: exceedances {found:.1?}, AUC gain {:.3?}",
            summary(&|trial| outcome(trial).auc_gain)
        );
        found.0
    };
    let random_samples = found("Random samples", &|trial| trial.random_samples);
    let random_places = found("Random places", &|trial| trial.random_places);
    let guided = |i: usize| {
        found(&format!("Weight and spacing {:?}", settings[i]), &|trial| {
            trial.guided[i]
        })
    };
    let guided = Vec::from_iter((0..settings.len()).map(guided));
    assert!(guided[0] > random_places.max(random_samples) && guided[1] > guided[0]);
}
