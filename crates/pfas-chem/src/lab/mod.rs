//! Laboratory and agency files.
//!
//! `layout` finds which cells make up each result, `subjects` which sample it belongs to, and
//! `result` what it says. `part` goes through the rows, `merge` joins those of one sample,
//! `settle` deals with repeats and isomers, and `assemble` with blanks. `read` runs them in turn.

mod assemble;
mod cell;
mod exclusion;
mod facts;
mod identifiers;
mod layout;
mod marks;
mod measurement;
mod memo;
mod merge;
mod names;
mod options;
mod part;
mod quality;
mod read;
mod result;
mod roles;
mod sample_columns;
mod settle;
mod spellings;
mod subjects;

use std::collections::BTreeMap;
use std::path::Path;

pub use exclusion::{Exclusion, Reason};
pub use options::{ColumnNames, LabOptions, Qualifier};

use crate::error::listed;
use crate::files::read_limited;
use crate::table::source;
use crate::{Error, Location, MAX_FILE_BYTES, Result, Sample, Table};

/// The field samples in a laboratory or agency file, and an account of everything else in it.
///
/// The file may have one result a row, one sample a row, or one sample a column. Columns are
/// recognised by what their headers mean. Blanks, spikes, labelled standards and totals are left
/// out and counted.
///
/// Samples of one name stay apart if their dates, places or coordinates differ, or if each has its
/// own row or column with a result for the same analyte. With one result a row, two for one analyte
/// in one sample are reruns: a detection is preferred to a non-detect, then one within the
/// calibrated range, then the higher value or the lower limit.
///
/// ```
/// use pfas_chem::{LabFile, LabOptions, Measurement, Reason};
///
/// let text = "\
/// Sample,Analyte,Result,Qualifier,Units
/// MW-1,Perfluorooctanoic acid,2.0,U,ng/L
/// MW-1,13C4-PFOA,95,,%
/// ";
/// let file = LabFile::from_bytes("delivery.csv", text, &LabOptions::default())?;
/// assert_eq!(file.samples[0].get("PFOA".parse()?), Measurement::BelowLimit(Some(2.0)));
/// assert_eq!(file.exclusion_counts()[&Reason::LabelledStandard], 1);
/// # Ok::<(), pfas_chem::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LabFile {
    /// The field samples, in the order of the file. There is at least one.
    pub samples: Vec<Sample>,
    /// Choices made in reading that the user should see.
    pub notes: Vec<String>,
    layout: layout::Layout,
    columns: sample_columns::SampleColumns,
    used: usize,
    left_out: exclusion::LeftOut,
}

impl LabFile {
    /// Reads a text file or a workbook, with the tolerance and the limits of [`Table::read`].
    ///
    /// # Errors
    /// As for [`Table::read`], and: no results are found, or several sheets have them; units are
    /// missing, or are ppt or ppb with no matrix; a result cannot be read or has no sample; a name
    /// contradicts its CAS number; results repeat that may be of different samples.
    pub fn read(path: impl AsRef<Path>, options: &LabOptions) -> Result<Self> {
        Self::from_bytes(&path, read_limited(path.as_ref(), MAX_FILE_BYTES)?, options)
    }

    /// Reads a file's contents. `name` stands for the file in messages.
    ///
    /// # Errors
    /// As for [`LabFile::read`].
    pub fn from_bytes(
        name: impl AsRef<Path>,
        bytes: impl Into<Vec<u8>>,
        options: &LabOptions,
    ) -> Result<Self> {
        let name = name.as_ref();
        let (mut found, mut passed_over) = (Vec::new(), Vec::new());
        for grid in source::grids(
            name,
            bytes.into(),
            options.sheet.as_deref(),
            options.encoding.as_deref(),
        )? {
            match layout::find(grid, options).and_then(|layout| read::read(layout, options)) {
                Ok(sheet) => found.push(sheet),
                Err(
                    fault @ (Error::NoResults { .. }
                    | Error::MissingUnits { .. }
                    | Error::MissingColumn { .. }),
                ) => passed_over.push(fault),
                Err(fault) => return Err(fault),
            }
        }
        // A sheet that states its units outranks one that would only be read on the caller's.
        if found.iter().any(|sheet| sheet.states_units) {
            let unstated = found.extract_if(.., |sheet| !sheet.states_units);
            passed_over.extend(unstated.map(|sheet| Error::MissingUnits {
                at: Box::new(sheet.file.table().location().clone()),
            }));
        }
        if found.len() > 1 {
            let sheets: Vec<_> = found
                .iter()
                .filter_map(|sheet| sheet.file.table().location().sheet.as_ref())
                .collect();
            return Err(Error::format(
                Location::of_file(name),
                format!(
                    "the sheets {} all hold results; name one with the sheet option",
                    listed(&sheets)
                ),
            ));
        }
        let Some(read::Sheet { mut file, .. }) = found.pop() else {
            let most_telling = passed_over
                .into_iter()
                .min_by_key(|fault| matches!(fault, Error::NoResults { .. }));
            return Err(most_telling
                .unwrap_or_else(|| Error::format(Location::of_file(name), "the file is empty")));
        };
        for fault in passed_over {
            if let Error::MissingUnits { at } = fault {
                file.notes.push(format!(
                    "sheet {:?} names PFAS but states no units, and was not read",
                    at.sheet.unwrap_or_default()
                ));
            }
        }
        Ok(file)
    }

    /// The table that was read, for finding the columns of [`Sample::row`]. A table with one sample
    /// a column is turned so that each has a row.
    pub fn table(&self) -> &Table {
        &self.layout.samples
    }

    /// The header of the column that identifies the samples, if one does.
    pub fn id_column(&self) -> Option<&str> {
        self.columns
            .ids
            .first()
            .map(|&column| self.table().header(column))
    }

    /// How many of the file's results went into [`LabFile::samples`]. Every other one is among the
    /// [exclusions](LabFile::exclusions).
    pub fn used(&self) -> usize {
        self.used
    }

    /// Every result that was left out, in the order of the file.
    pub fn exclusions(&self) -> impl ExactSizeIterator<Item = Exclusion<'_>> {
        self.left_out.iter().map(|&(origin, reason)| {
            let (row, slot) = (
                self.layout.results.row_at(origin.row as usize),
                &self.layout.slots[usize::from(origin.slot)],
            );
            let sample = self.columns.name(self.layout.sample_row(row, slot));
            Exclusion {
                line: row.line(),
                reason,
                sample,
                analyte: self.layout.name(row, slot),
                value: row.text(slot.values[0].column),
            }
        })
    }

    /// How many results were left out for each reason.
    pub fn exclusion_counts(&self) -> BTreeMap<Reason, usize> {
        let mut counts = BTreeMap::new();
        for (_, reason) in &self.left_out {
            *counts.entry(*reason).or_default() += 1;
        }
        counts
    }

    /// Lines for the user: what was read, what was left out with a few examples, and the notes.
    pub fn summary(&self) -> Vec<String> {
        let named = self
            .id_column()
            .map_or(String::new(), |column| format!(", named by {column:?}"));
        let read = format!(
            "{}: {} results in {} samples{named}",
            self.table().location(),
            self.used,
            self.samples.len()
        );
        [vec![read], self.exclusion_lines(), self.notes.clone()].concat()
    }

    fn exclusion_lines(&self) -> Vec<String> {
        let mut examples = BTreeMap::<_, Vec<_>>::new();
        for exclusion in self.exclusions() {
            let subject = if exclusion.reason.concerns_sample() {
                exclusion.sample
            } else {
                exclusion.analyte
            };
            let examples = examples.entry(exclusion.reason).or_default();
            if examples.len() < 3 && !subject.is_empty() && !examples.contains(&subject) {
                examples.push(subject);
            }
        }
        let line = |(reason, count)| match examples[&reason].as_slice() {
            [] => format!("left out {count}: {reason}"),
            examples => format!("left out {count}: {reason}, such as {}", listed(examples)),
        };
        self.exclusion_counts().into_iter().map(line).collect()
    }
}
