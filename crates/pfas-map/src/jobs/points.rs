//! Scoring a table of points with a saved model.

use std::path::Path;

use pfas_chem::Table;

use crate::inputs::locations::IDENTIFIERS;
use crate::outputs::staging::Staging;
use crate::outputs::tables;
use crate::study::Coordinates;
use crate::{Error, Exclusion, Landscape, Report, Result, RiskModel, Run, Study};

/// Outlines are coarse and often stop at the shore, so points this far outside one are still scored.
const REACH_M: f64 = 25_000.0;

/// Scores the points of a table with `sample_id`, `longitude` and `latitude`, on mapped water or
/// not, and writes `points.csv` (`sample_id,risk,call`) into `out`.
///
/// A point with bad coordinates, with no land cover, or over 25 km outside the region keeps its row
/// with an empty risk and call, and is among the report's exclusions.
///
/// # Errors
/// Those of [`Landscape::open`] and [`RiskModel::check`], a table that lacks a column or has its
/// coordinates swapped, no point that can be scored, or an input that the results would overwrite.
pub fn predict_points(
    study: &Study,
    model: &RiskModel,
    points: &Path,
    out: &Path,
    run: &Run,
) -> Result<Report> {
    let coordinates = Coordinates::default();
    let table = Table::read(points, &coordinates.table_options(None))?;
    let (id, rows) = (
        table.require_any(IDENTIFIERS)?,
        Vec::from_iter(table.rows()),
    );
    let run = &run.clone().protect(points).protect(&model.path);
    let landscape = Landscape::open_for(study, run, None)?;
    let predictor = model.on(&landscape, run)?;
    let places = coordinates.place(&table, &rows, landscape.grid().crs(), |point| {
        landscape.outline().reaches(point, REACH_M)
    })?;
    let mut predictions = predictor
        .points(&Vec::from_iter(places.iter().flatten().copied()))?
        .into_iter();
    let mut unlike = Vec::new();

    let (mut report, mut lines) = (Report::titled(study), Vec::new());
    for (row, place) in rows.iter().zip(&places) {
        let scored = place.map_err(|fault| fault.to_string());
        let scored = scored.and_then(|_| {
            predictions
                .next()
                .flatten()
                .ok_or("the land-cover raster has no data there".into())
        });
        let [risk, call] = match scored {
            Ok(prediction) => {
                unlike.extend((!prediction.applicable).then(|| row.text(id)));
                [
                    prediction.risk.to_string(),
                    u8::from(prediction.call).to_string(),
                ]
            }
            Err(reason) => {
                report.notes.push(format!(
                    "Not scored: {:?} in row {}: {reason}",
                    row.text(id),
                    row.line()
                ));
                report
                    .exclusions
                    .push(Exclusion::new(row.location(), row.text(id), reason));
                Default::default()
            }
        };
        lines.push([tables::text(row.text(id)), risk, call]);
    }
    let scored = rows.len() - report.exclusions.len();
    if scored == 0 {
        let reasons = Exclusion::summary(&report.exclusions)
            .pop()
            .unwrap_or("it has no rows".into());
        return Err(Error::input(
            points,
            format_args!("no point can be scored ({reasons})"),
        ));
    }
    let outside = places
        .iter()
        .flatten()
        .filter(|&&point| !landscape.region().contains(point))
        .count();
    report.notes.push(format!(
        "{scored} of {} points scored, {outside} of them just outside the region",
        rows.len()
    ));
    if !unlike.is_empty() {
        report.notes.push(format!(
            "{} of them are unlike any sample that trained the model, so do not rely on their risk. The first are {:?}",
            unlike.len(),
            &unlike[..unlike.len().min(10)]
        ));
    }
    let staging = Staging::new(out, &["points.csv"], study, run)?;
    tables::write(&staging, "points.csv", ["sample_id", "risk", "call"], lines)?;
    report.files = staging.commit()?;
    Ok(report)
}
