//! Listing leads for the samples that are above the standard.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use pfas_chem::Sample;

use super::map::{Mapper, same_standard};
use crate::guidance::{Resemblance, Trace, files};
use crate::outputs::staging::Staging;
use crate::{Error, Landscape, Report, Result, RiskModel, Run, Study, Survey};

/// Ranks the facilities upstream of each sample that is above the standard, or near it, and writes
/// `leads.csv` into `out`. With a model it also writes all that [`predict`](crate::predict) does,
/// with the leads in the samples' pop-ups.
///
/// `resemble` gets those samples, and says what type of source each resembles.
///
/// # Errors
/// Those of [`predict`](crate::predict) and [`Survey::read`], a model of another standard, or
/// `resemble` fails or does not give one answer for each sample.
pub fn trace<E: Display>(
    study: &Study,
    model: Option<&RiskModel>,
    resemble: impl FnOnce(&[Sample]) -> Result<Vec<Resemblance>, E>,
    out: &Path,
    run: &Run,
) -> Result<Report> {
    let run = &model
        .iter()
        .fold(run.clone(), |run, model| run.protect(&model.path));
    let landscape = Landscape::open_for(study, run, None)?;
    let (survey, mapper) = (Survey::read(&landscape)?, Mapper::new(&landscape, run)?);
    let ready = |model| same_standard(&survey, model).and_then(|()| model.on(&landscape, run));
    let predictor = model.map(ready).transpose()?;
    let own = ["leads.csv"];
    let names = model.map_or(own.to_vec(), |_| mapper.names(&own));
    let staging = Staging::new(out, &names, study, run)?;
    let (sites, sources) = (&survey.sites, &mapper.sources);

    let above = Vec::from_iter((0..sites.len()).filter(|&site| sites[site].label));
    let samples = Vec::from_iter(above.iter().map(|&site| sites[site].sample.clone()));
    let answers = resemble(&samples).map_err(|fault| Error::input(&survey.file, fault))?;
    if answers.len() != above.len() {
        let problem = format_args!(
            "the classifier gave {} answers for {} samples",
            answers.len(),
            above.len()
        );
        return Err(Error::input(&survey.file, problem));
    }
    let trace = |(site, resemblance): (usize, Resemblance)| {
        Ok(Trace {
            site,
            leads: sources.leads(sites[site].point, resemblance.source_type.as_deref())?,
            resemblance,
        })
    };
    let traces = above
        .into_iter()
        .zip(answers)
        .map(trace)
        .collect::<Result<Vec<_>>>()?;
    files::leads(&staging, sources, sites, &traces)?;

    let mut report = Report::new(&landscape, Some(&survey));
    let count = |holds: fn(&Trace) -> bool| traces.iter().filter(|trace| holds(trace)).count();
    report.notes.push(format!(
        "Of {} samples above the standard, {} resemble a type of source, {} have a lead, and {} have one of that type",
        traces.len(),
        count(|trace| trace.resemblance.source_type.is_some()),
        count(|trace| !trace.leads.is_empty()),
        count(|trace| trace.leads.iter().any(|lead| lead.matches)),
    ));
    let types = BTreeSet::from_iter(
        traces
            .iter()
            .filter_map(|trace| trace.resemblance.source_type.as_deref()),
    );
    for name in types
        .into_iter()
        .filter(|name| sources.groups_of(name).is_empty())
    {
        report.notes.push(format!("No facility group matches the source type {name:?}; list its groups in guidance.source_types"));
    }
    if sources.upstream_m == 0.0 {
        report.notes.push("Flow is not followed, so every lead is a facility nearby; that needs terrain, and guidance.upstream_m above 0".into());
    }
    report.notes.push(
        "A lead is a place to look. It is not evidence that a facility released PFAS.".into(),
    );
    if let Some(predictor) = &predictor {
        mapper.write(&staging, predictor, sites, &traces, &mut report)?;
    }
    report.files = staging.commit()?;
    Ok(report)
}
