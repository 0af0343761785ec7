//! Mapping a region, with a new model or a saved one.

use std::path::Path;

use serde_json::json;

use crate::guidance::{Planner, Sources, Trace, Zones, files};
use crate::outputs::rasters::{self, Cells, Rasters};
use crate::outputs::staging::Staging;
use crate::outputs::{picture, tables};
use crate::{
    Experiment, HeldOut, Landscape, Method, Predictor, Report, Result, RiskModel, Run, Site, Study,
    Survey, web,
};

/// Validates a method on a study, fits it to all the samples and maps the region.
///
/// Into `out` go the files of [`predict`], with `model.safetensors`, `metrics.json` and
/// `predictions.csv` (out of fold), together or not at all.
///
/// # Errors
/// Those of [`Landscape::open`], [`Survey::read`], [`Zones::read`] and [`Experiment::fit`], a region
/// with no water, a folder that cannot be written, or an input that a result would overwrite.
pub fn map(study: &Study, method: Method, out: &Path, run: &Run) -> Result<Report> {
    let landscape = Landscape::open_for(study, run, None)?;
    let survey = Survey::read(&landscape)?;
    let mapper = Mapper::new(&landscape, run)?;
    let own = ["model.safetensors", "metrics.json", "predictions.csv"];
    let staging = Staging::new(out, &mapper.names(&own), study, run)?;
    let (model, held_out) = Experiment::new(&landscape, &survey, run)?.fit(method)?;
    model.save(staging.path("model.safetensors"))?;
    tables::predictions(&staging, &survey, std::slice::from_ref(&held_out))?;

    let mut report = Report::new(&landscape, Some(&survey));
    report.held_out = vec![held_out, HeldOut::always_positive(&survey)?];
    let cells = mapper.write(
        &staging,
        &model.on(&landscape, run)?,
        &survey.sites,
        &[],
        &mut report,
    )?;
    let mut metrics = report.metrics(study, &survey);
    metrics["model"] = json!({
        "method": method.to_string(),
        "threshold": model.threshold(),
        "weights": model.weights().into_iter().collect::<std::collections::BTreeMap<_, _>>(),
        "mapped_cells": cells.mapped,
        "applicable_cells": cells.applicable,
        "unexplained_cells": cells.unexplained,
    });
    staging.write("metrics.json", format!("{metrics:#}\n"))?;
    report.files = staging.commit()?;
    Ok(report)
}

/// Maps a study's region with a saved model. The study needs no samples. Any that it has are shown,
/// and new ones are proposed away from them.
///
/// Into `out` go `risk.tif`, `uncertainty.tif`, `applicability.tif`, `unexplained.tif`, `risk.png`,
/// `index.html` with its folder `map-files`, `next_samples.csv` and `.geojson`, `unexplained.csv`,
/// `excluded.csv` and, if the study has zones, `zones.csv`: together or not at all.
///
/// # Errors
/// Those of [`Landscape::open`], [`Zones::read`] and [`RiskModel::check`], a region with no water, a
/// folder that cannot be written, or an input that a result would overwrite.
pub fn predict(study: &Study, model: &RiskModel, out: &Path, run: &Run) -> Result<Report> {
    let run = &run.clone().protect(&model.path);
    let landscape = Landscape::open_for(study, run, None)?;
    let (predictor, mapper) = (model.on(&landscape, run)?, Mapper::new(&landscape, run)?);
    let staging = Staging::new(out, &mapper.names(&[]), study, run)?;
    let mut report = Report::new(&landscape, None);
    let read = |_| {
        Survey::read(&landscape)
            .and_then(|survey| same_standard(&survey, model).map(|()| survey.sites))
    };
    let sites = study
        .samples
        .as_ref()
        .map_or(Ok(Vec::new()), read)
        .unwrap_or_else(|fault| {
            report
                .notes
                .push(format!("The study's samples are left off the map: {fault}"));
            Vec::new()
        });
    mapper.write(&staging, &predictor, &sites, &[], &mut report)?;
    report.files = staging.commit()?;
    Ok(report)
}

/// A map names one standard, so its samples must be judged by the model's.
pub(super) fn same_standard(survey: &Survey, model: &RiskModel) -> Result<()> {
    let (ours, theirs) = (survey.standard.name(), &model.card().standard);
    if ours == theirs {
        return Ok(());
    }
    let problem = format_args!("the study judges it by {ours}, and the model is for {theirs}");
    Err(crate::Error::input(&survey.file, problem))
}

/// All that a map needs besides its model. Make it first, so that a mistake shows before training.
pub(super) struct Mapper<'a> {
    pub sources: Sources<'a>,
    zones: Option<Zones>,
}

impl<'a> Mapper<'a> {
    pub fn new(landscape: &'a Landscape, run: &Run) -> Result<Self> {
        web::check(run)?;
        Ok(Self {
            sources: Sources::new(landscape)?,
            zones: Zones::read(landscape)?,
        })
    }

    /// The names that it writes, with a job's own.
    pub fn names(&self, own: &[&'static str]) -> Vec<&'static str> {
        let mut names = [own, &rasters::NAMES, &web::NAMES].concat();
        names.extend(["risk.png", "next_samples.csv", "next_samples.geojson"]);
        names.extend(["unexplained.csv", "excluded.csv"]);
        names.extend(self.zones.as_ref().map(|_| "zones.csv"));
        names
    }

    pub fn write(
        self,
        staging: &Staging,
        predictor: &Predictor<'_>,
        sites: &[Site],
        traces: &[Trace],
        report: &mut Report,
    ) -> Result<Cells> {
        let (
            Self { sources, zones },
            Predictor {
                landscape,
                model,
                run,
                ..
            },
        ) = (self, predictor);
        let shortlist = Planner::new(
            landscape,
            &landscape.study().guidance,
            sites.iter().map(|site| site.point),
        )?
        .shortlist();
        let paths = rasters::NAMES.map(|name| staging.path(name));
        let rasters = Rasters::create(paths, landscape.grid(), predictor, &[])?;
        predictor.region(|chunk| {
            rasters.write(chunk, &sources)?;
            shortlist.add(chunk)?;
            zones.iter().try_for_each(|zones| zones.add(chunk))
        })?;
        let cells = rasters.finish(run)?;
        let (picks, zones) = (shortlist.picks(), zones.map(|zones| zones.totals(sites)));
        let unexplained = sites
            .iter()
            .map(|site| Ok(site.label && sources.none_explains(site.point)?));
        let unexplained = unexplained.collect::<Result<Vec<_>>>()?;
        let listed = Vec::from_iter(
            sites
                .iter()
                .zip(&unexplained)
                .filter_map(|(site, &is)| is.then_some(site)),
        );

        let share = |count: usize| 100.0 * count as f64 / cells.mapped as f64;
        report.notes.extend([
            format!("{} water cells mapped; water is called contaminated from a risk of {:.3}", cells.mapped, model.threshold()),
            format!("{:.1}% of them are unlike any sample that trained the model", share(cells.mapped - cells.applicable)),
            format!(
                "With no known facility within {} m{}: high risk in {:.1}% of them, and {} of the samples above the standard",
                sources.near_m,
                if sources.upstream_m > 0.0 { " or upstream" } else { "" },
                share(cells.unexplained),
                listed.len()
            ),
        ]);
        files::next_samples(staging, landscape, &picks)?;
        files::unexplained(staging, &sources, listed)?;
        zones
            .iter()
            .try_for_each(|zones| files::zones(staging, zones))?;
        tables::exclusions(staging, &report.exclusions)?;
        picture::write(
            &staging.path("risk.png"),
            &staging.path("risk.tif"),
            landscape,
            model,
            sites,
        )?;
        let content = web::Content {
            model,
            sources: &sources,
            sites,
            unexplained: &unexplained,
            traces,
            picks: &picks,
            zones: zones.as_deref().unwrap_or_default(),
        };
        web::write(staging, &content, run)?;
        Ok(cells)
    }
}
