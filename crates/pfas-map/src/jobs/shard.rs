//! Mapping one part of a region, apart from the others.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use pfas_geo::{RasterSource, Stamp, Window};

use crate::guidance::Sources;
use crate::outputs::rasters::{NAMES, Rasters};
use crate::outputs::staging::Staging;
use crate::{Error, Landscape, Report, Result, RiskModel, Run, Shard, Study, digest};

/// The metadata item that says what a part was made from.
const MADE_FROM: &str = "INPUTS_DIGEST";

/// Maps one rectangle of a study's region. Together, the parts hold exactly the cells of the four
/// rasters that [`predict`](crate::predict) writes. They may run in any order, or at once.
///
/// Into `out` go `risk-I-of-N.tif`, and likewise `uncertainty`, `applicability` and `unexplained`.
/// The first part to run routes the flow of the whole grid into `drainage-*.bin` there, and the
/// others read it. If the parts outnumber the grid's chunks, the last ones write nothing.
///
/// A finished part is kept if it came from this model, study, device and precision, and from input
/// files of the same sizes and times. Otherwise it is removed before the work starts.
///
/// # Errors
/// Those of [`Landscape::open`] and [`RiskModel::check`], a folder that cannot be written, or an
/// input that a result would overwrite.
pub fn predict_shard(
    study: &Study,
    model: &RiskModel,
    shard: Shard,
    out: &Path,
    run: &Run,
) -> Result<Report> {
    let (run, names) = (
        &run.clone().protect(&model.path),
        NAMES.map(|name| shard.name_of(name)),
    );
    let made_from = made_from(study, model, shard, run);
    let is_finished = |name: &String| made_from.is_some() && mark_of(&out.join(name)) == made_from;
    if names.iter().all(is_finished) {
        let mut report = Report::titled(study);
        report
            .notes
            .push(format!("Part {shard} is finished already"));
        return Ok(report);
    }
    let staging = Staging::new(out, &names.each_ref().map(String::as_str), study, run)?;
    let landscape = Landscape::open_for(study, run, Some(out))?;
    let (predictor, sources) = (model.on(&landscape, run)?, Sources::new(&landscape)?);
    // If this run dies, a part from other inputs must not pass for its work.
    names.iter().try_for_each(|name| remove(out.join(name)))?;

    let (grid, mut report) = (landscape.grid(), Report::new(&landscape, None));
    let Some(window) = shard.window(grid.whole(), predictor.tiling.chunk_side()) else {
        report.notes.push(format!(
            "Part {shard} is empty: the parts before it cover the grid"
        ));
        return Ok(report);
    };
    let paths = names.each_ref().map(|name| staging.path(name));
    let mark = made_from.as_deref().map(|digest| (MADE_FROM, digest));
    let rasters = Rasters::create(paths, &grid.sub_grid(window)?, &predictor, mark.as_slice())?;
    predictor.part(window, |chunk| rasters.write(chunk, &sources))?;
    report.notes.push(format!(
        "Part {shard}: {} x {} cells from row {}, column {}; {} water cells mapped; water is called contaminated from a risk of {:.3}",
        window.rows,
        window.cols,
        window.row,
        window.col,
        rasters.finish(run)?.mapped,
        model.threshold()
    ));
    report.files = staging.commit()?;
    Ok(report)
}

/// A digest of all that decides a part's files.
fn made_from(study: &Study, model: &RiskModel, shard: Shard, run: &Run) -> Option<String> {
    let land = (
        &study.region,
        &study.grid,
        &study.land_cover,
        &study.terrain,
        &study.water,
    );
    let sources = (
        study.year,
        &study.facilities,
        &study.groups,
        &study.features,
        &study.guidance,
    );
    let marks = (&study.name, study.synthetic);
    let settings = (
        shard,
        model.digest(),
        run.arithmetic(),
        land,
        sources,
        marks,
    );
    let datasets = study.datasets().flat_map(pfas_geo::stamps);
    digest::of(
        settings,
        datasets.chain(study.facility_files().map(Stamp::of)),
    )
}

/// What a whole file was made from. Its last cell is stored last, so a copy cut short lacks it.
fn mark_of(file: &Path) -> Option<String> {
    let raster = RasterSource::open(file).ok()?;
    let (rows, cols) = raster.grid().shape();
    let last = raster
        .grid()
        .sub_grid(Window::around((rows - 1, cols - 1), 1));
    raster.read_continuous(&last.ok()?).ok()?;
    raster.metadata(MADE_FROM)
}

fn remove(file: PathBuf) -> Result<()> {
    match fs::remove_file(&file) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io(file)(cause)),
        _ => Ok(()),
    }
}
