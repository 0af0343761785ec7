//! Mapping a region, with a new model or a saved one.

use std::path::Path;

use pfas_geo::CogWriter;
use serde_json::json;

use crate::outputs::staging::Staging;
use crate::outputs::{page, picture, tables};
use crate::{
    Experiment, HeldOut, Landscape, Method, Predictor, Report, Result, RiskModel, Run, Site, Study,
    Survey,
};

/// Validates a method on a study, fits it to all the samples and maps the region.
///
/// Into `out` go `risk.tif`, `uncertainty.tif`, `risk.png`, `index.html`, `model.safetensors`,
/// `metrics.json`, `predictions.csv` (out of fold) and `excluded.csv`, together or not at all.
///
/// # Errors
/// Those of [`Landscape::open`], [`Survey::read`] and [`Experiment::fit`], a region with no water,
/// or a folder that cannot be written.
pub fn map(study: &Study, method: Method, out: &Path, run: &Run) -> Result<Report> {
    let landscape = Landscape::open(study)?;
    let survey = Survey::read(&landscape)?;
    let staging = Staging::new(out)?;
    let (model, held_out) = Experiment::new(&landscape, &survey, run)?.fit(method)?;
    model.save(staging.path("model.safetensors"))?;
    tables::predictions(&staging, &survey, std::slice::from_ref(&held_out))?;

    let mut report = Report::new(&landscape, Some(&survey));
    report.held_out = vec![held_out, HeldOut::always_positive(&survey)?];
    let cells = write_map(
        &staging,
        &model.on(&landscape, run)?,
        &survey.sites,
        &mut report,
    )?;
    let mut metrics = report.metrics(study, &survey);
    metrics["model"] = json!({
        "method": method.to_string(),
        "threshold": model.threshold(),
        "weights": model.weights().into_iter().collect::<std::collections::BTreeMap<_, _>>(),
        "mapped_cells": cells,
    });
    staging.write("metrics.json", format!("{metrics:#}\n"))?;
    report.files = staging.commit()?;
    Ok(report)
}

/// Maps a study's region with a saved model. The study needs no samples.
///
/// Into `out` go `risk.tif`, `uncertainty.tif`, `risk.png`, `index.html` and `excluded.csv`,
/// together or not at all.
///
/// # Errors
/// Those of [`Landscape::open`] and [`RiskModel::check`], a region with no water, or a folder that
/// cannot be written.
pub fn predict(study: &Study, model: &RiskModel, out: &Path, run: &Run) -> Result<Report> {
    let landscape = Landscape::open(study)?;
    let predictor = model.on(&landscape, run)?;
    let (staging, mut report) = (Staging::new(out)?, Report::new(&landscape, None));
    write_map(&staging, &predictor, &[], &mut report)?;
    report.files = staging.commit()?;
    Ok(report)
}

fn write_map(
    staging: &Staging,
    predictor: &Predictor<'_>,
    sites: &[Site],
    report: &mut Report,
) -> Result<usize> {
    let (landscape, model) = (predictor.landscape, predictor.model);
    let (study, threshold) = (landscape.study(), model.threshold().to_string());
    let create = |name: &str, quantity: &str| {
        let metadata = [
            ("STUDY", study.name.as_str()),
            ("QUANTITY", quantity),
            ("STANDARD", &model.card().standard),
            ("THRESHOLD", &threshold),
            ("SYNTHETIC", if study.synthetic { "yes" } else { "no" }),
        ];
        CogWriter::<f32>::create(staging.path(name), landscape.grid(), &metadata)
    };
    let risk = create("risk.tif", "probability that water exceeds the standard")?;
    let uncertainty = create(
        "uncertainty.tif",
        "standard deviation of that probability among the model's members",
    )?;
    let cells = predictor.region(|chunk| {
        risk.write(&chunk.map(|cell| cell.map_or(f32::NAN, |cell| cell.risk)))?;
        Ok(uncertainty.write(&chunk.map(|cell| cell.map_or(f32::NAN, |cell| cell.uncertainty)))?)
    })?;
    let step = predictor.run.stage("Writing", 3);
    for writer in [risk, uncertainty] {
        writer.finish()?;
        step(1);
    }
    picture::write(
        &staging.path("risk.png"),
        &staging.path("risk.tif"),
        landscape,
        model,
        sites,
    )?;
    page::write(staging, landscape, model)?;
    tables::exclusions(staging, &report.exclusions)?;
    step(1);
    report.notes.push(format!(
        "{cells} water cells mapped; water is called contaminated from a risk of {:.3}",
        model.threshold()
    ));
    Ok(cells)
}
