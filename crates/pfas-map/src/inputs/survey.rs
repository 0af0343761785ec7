//! The labelled samples of a study.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use pfas_chem::{LabFile, Location, Row, Sample, Standard, Table};
use pfas_geo::Cell;
use pfas_geo::geo::Coord;

use super::folds::{FoldColumn, Plan};
use super::locations::{IDENTIFIERS, Misplaced};
use crate::study::Samples;
use crate::{Error, Exclusion, Landscape, Result};

/// Kriging and the forests are refitted in every fold, and grow faster than the samples do.
const MAX_SAMPLES: usize = 100_000;

/// A sample with its place and its label.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Site {
    /// The measurements.
    pub sample: Sample,
    /// Its place, in the grid's coordinates.
    pub point: Coord,
    /// Its cell.
    pub cell: Cell,
    /// Whether it is above the standard.
    pub label: bool,
    /// Its hazard index with non-detects as zero, as a multiple of the standard's action level.
    pub index: f64,
    /// 0 if it is not above, 1 up to an index of 1,000, and 2 past that.
    pub ternary_label: u8,
    /// Whether it is negative although its detection limits leave room for an exceedance.
    pub uncertain: bool,
}

/// A study's samples, labelled, placed and put in folds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Survey {
    /// The samples that are used, in the order of their file. Both labels occur.
    pub sites: Vec<Site>,
    /// The standard that labelled them.
    pub standard: Standard,
    /// The samples that are not used.
    pub exclusions: Vec<Exclusion>,
    /// What the lab file's reader had to say.
    pub notes: Vec<String>,
    /// The folds.
    pub folds: Plan,
    pub(crate) file: PathBuf,
}

impl Survey {
    /// Reads the samples that the landscape's study names.
    ///
    /// # Errors
    /// A file cannot be read, its coordinates are swapped or all outside the region, the samples
    /// are of one class or over 100,000, or a fold leaves only one class to train on.
    pub fn read(landscape: &Landscape) -> Result<Self> {
        let study = landscape.study();
        let source = study
            .samples
            .as_ref()
            .ok_or_else(|| study.fault("training needs a [samples] section"))?;
        let standard = match Path::new(&source.standard) {
            path if path
                .extension()
                .is_some_and(|e| e.eq_ignore_ascii_case("toml")) =>
            {
                Standard::read(study.locate(path))?
            }
            _ => Standard::named(&source.standard).map_err(|e| study.fault(e))?,
        };
        let file = study.locate(&source.file);
        let mut options = source.read.clone();
        if source.locations_file.is_none() && source.locations_sheet.is_none() {
            // Rows of one name at two places are two samples, whatever their coordinates are called.
            options.columns.location = options.columns.location.or(source.coordinates.x.clone());
        }
        let lab = LabFile::read(&file, &options)?;
        if lab.samples.len() > MAX_SAMPLES {
            return Err(Error::input(
                file,
                format_args!(
                    "{} samples, and the limit is {MAX_SAMPLES}",
                    lab.samples.len()
                ),
            ));
        }
        let places = places(landscape, source, &lab)?;
        let column = FoldColumn::read(study, &lab)?;

        let (mut sites, mut exclusions) = (Vec::new(), Vec::new());
        for (sample, place) in lab.samples.iter().zip(places) {
            match site(landscape, source, &standard, sample, place, column.as_ref())? {
                Ok(site) => sites.push(site),
                Err(reason) => {
                    let at = sample.location().unwrap_or_else(|| Location {
                        file: file.clone(),
                        ..Location::default()
                    });
                    exclusions.push(Exclusion::new(at, &sample.id, reason));
                }
            }
        }
        exclusions.extend(column.iter().flat_map(|column| column.unmatched(&lab)));
        let above = sites.iter().filter(|site| site.label).count();
        if sites.is_empty() {
            let reasons = Exclusion::summary(&exclusions).join("; ");
            return Err(Error::input(
                file,
                format_args!("no sample can be used ({reasons})"),
            ));
        } else if above == 0 || above == sites.len() {
            let side = if above == 0 { "none" } else { "all" };
            let (count, name) = (sites.len(), standard.name());
            let problem =
                format!("{side} of its {count} samples are above {name}; a map needs both classes");
            return Err(Error::input(file, problem));
        }
        let folds = Plan::new(study, &sites, column.as_ref())?;
        Ok(Self {
            sites,
            standard,
            exclusions,
            notes: lab.summary(),
            folds,
            file,
        })
    }

    /// Each site's label.
    pub fn labels(&self) -> Vec<bool> {
        self.sites.iter().map(|site| site.label).collect()
    }
}

/// The site, or why the sample is left out.
fn site(
    landscape: &Landscape,
    source: &Samples,
    standard: &Standard,
    sample: &Sample,
    place: Result<Coord, Misplaced>,
    column: Option<&FoldColumn>,
) -> Result<Result<Site, String>> {
    let refuse = |reason: &dyn ToString| Ok(Err(reason.to_string()));
    let (point, cell) =
        match place.and_then(|p| Ok((p, landscape.grid().cell_of(p).ok_or(Misplaced::Outside)?))) {
            Ok(found) => found,
            Err(fault) => return refuse(&fault),
        };
    if !source.years.is_empty()
        && !sample
            .date
            .is_some_and(|date| source.years.contains(&date.year))
    {
        return refuse(&"not dated in one of samples.years");
    }
    if !standard
        .thresholds()
        .any(|(analyte, _)| sample.get(analyte).is_analysed())
    {
        return refuse(&"none of the standard's analytes was analysed");
    }
    let Ok(hazard) = standard.assess(sample) else {
        return refuse(&format!(
            "it is {}, and the standard is for {}",
            sample.matrix,
            standard.matrix()
        ));
    };
    if column.is_some_and(|column| column.of(&sample.id).is_none()) {
        return refuse(&"no fold or group is given for it");
    }
    if !landscape.has_land_cover(cell)? {
        return refuse(&"the land-cover raster has no data there");
    }
    Ok(Ok(Site {
        sample: sample.clone(),
        point,
        cell,
        label: hazard.label(),
        index: hazard.low / standard.action_level(),
        ternary_label: hazard.ternary_label(),
        uncertain: hazard.is_uncertain_negative(),
    }))
}

/// Each sample's place, from its own row or from a table of locations.
fn places(
    landscape: &Landscape,
    source: &Samples,
    lab: &LabFile,
) -> Result<Vec<Result<Coord, Misplaced>>> {
    let (study, outline) = (landscape.study(), landscape.outline());
    let (table, rows): (_, Vec<Option<Row<'_>>>);
    if source.locations_file.is_none() && source.locations_sheet.is_none() {
        table = lab.table().clone();
        rows = lab.samples.iter().map(Sample::row).collect();
    } else {
        let file = study.locate(source.locations_file.as_ref().unwrap_or(&source.file));
        table = Table::read(
            file,
            &source
                .coordinates
                .table_options(source.locations_sheet.as_deref()),
        )?;
        rows = joined(source, lab, &table, outline.grid.crs())?;
    }
    let found: Vec<_> = rows.iter().flatten().copied().collect();
    let placed = source
        .coordinates
        .place(&table, &found, outline.grid.crs(), |point| {
            outline.reaches(point, 0.0)
        })?;
    let mut placed = placed.into_iter();
    Ok(rows
        .iter()
        .map(|row| {
            row.and_then(|_| placed.next())
                .unwrap_or(Err(Misplaced::Missing))
        })
        .collect())
}

/// Each sample's row in a table of locations, which may repeat a key but not move it.
fn joined<'a>(
    source: &Samples,
    lab: &LabFile,
    table: &'a Table,
    crs: &pfas_geo::Crs,
) -> Result<Vec<Option<Row<'a>>>> {
    let key = match &source.join {
        Some(name) => lab
            .table()
            .require(name)
            .and_then(|_| table.require(name))?,
        None => table.require_any(IDENTIFIERS)?,
    };
    let rows: Vec<_> = table
        .rows()
        .filter(|row| !row.text(key).is_empty())
        .collect();
    let places = source.coordinates.place(table, &rows, crs, |_| true)?;
    let mut by_key = HashMap::<_, (Row<'_>, Result<Coord, Misplaced>)>::new();
    for (row, place) in rows.into_iter().zip(places) {
        let first = by_key
            .entry(row.text(key).to_lowercase())
            .or_insert((row, place));
        match (first.1, place) {
            (Ok(a), Ok(b)) if (a.x - b.x).hypot(a.y - b.y) > 100.0 => {
                let problem = format!(
                    "is placed elsewhere in row {}; keep one location",
                    first.0.line()
                );
                return Err(row.error(key, problem).into());
            }
            (Err(_), Ok(_)) => *first = (row, place),
            _ => {}
        }
    }
    let row_of = |sample: &Sample| {
        let key = source
            .join
            .as_ref()
            .map_or(Some(sample.id.as_str()), |name| sample.attribute(name))?;
        by_key.get(&key.to_lowercase()).map(|found| found.0)
    };
    Ok(lab.samples.iter().map(row_of).collect())
}
