//! Reading a table in parts, side by side, and putting the parts together.

use rayon::prelude::*;

use super::exclusion::Origin;
use super::facts::{SheetFacts, Tally};
use super::layout::{Layout, Shape};
use super::merge::merge;
use super::part::{self, Results};
use super::sample_columns::SampleColumns;
use super::{LabFile, LabOptions, Reason, assemble};
use crate::error::clipped;
use crate::memory::with_room;
use crate::{Error, Result};

pub(super) struct Sheet {
    pub file: LabFile,
    /// Whether the units came from the file, not the caller.
    pub states_units: bool,
}

/// Fewer results than this are not worth a thread.
const PART: usize = 50_000;

pub(super) fn read(layout: Layout, options: &LabOptions) -> Result<Sheet> {
    layout.check_named_columns(options)?;
    let columns = SampleColumns::new(&layout, options);
    let facts = SheetFacts::new(&layout);
    let rows = layout.results.len();
    let step = rows
        .div_ceil(rayon::current_num_threads())
        .max(PART.div_ceil(layout.slots.len().max(1)));
    let starts: Vec<_> = (0..rows).step_by(step).collect();
    let parts: Vec<_> = starts
        .par_iter()
        .map(|&start| {
            part::read(
                &layout,
                &columns,
                &facts,
                options,
                start..rows.min(start + step),
            )
        })
        .collect();
    let parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
    let mut subjects = with_room(parts.iter().map(|part| part.subjects.len()).sum());
    let (mut results, mut left_out) = (Vec::new(), Vec::new());
    let mut tally = Tally::default();
    for part in parts {
        subjects.extend(part.subjects);
        results.push(part.results);
        left_out.extend(part.left_out);
        tally.add(part.tally);
    }
    let mut drafts: Vec<_> = results.par_iter().flat_map_iter(Results::drafts).collect();
    merge(&subjects, &mut drafts, &columns, layout.shape)?;

    let mut notes = tally.notes();
    let (samples, used) = assemble::samples(&layout, &subjects, &drafts, &mut left_out, &mut notes);
    // Most are in order already, which a stable sort makes use of.
    left_out.sort();
    if let Some(&(origin, _)) = left_out.iter().find(|(_, why)| *why == Reason::Repeat) {
        notes.extend(check_repeat(&layout, &columns, origin)?);
    }
    notes.extend(columns.unread(&layout));
    if columns.ids.is_empty() {
        notes.push(
            "no column names the samples, so they are named by their dates or rows".to_owned(),
        );
    }
    let states_units = tally.used_file_unit;
    if states_units && options.units.is_some() {
        notes.push(
            "the file states units, and these were used in preference to the units option"
                .to_owned(),
        );
    }
    let file = LabFile {
        samples,
        notes,
        layout,
        columns,
        used,
        left_out,
    };
    if file.samples.is_empty() {
        let reasons = file.exclusion_lines();
        let detail = if reasons.is_empty() {
            "the table has no rows".to_owned()
        } else {
            reasons.join("; ")
        };
        return Err(Error::NoResults {
            at: Box::new(file.table().location().clone()),
            detail,
        });
    }
    Ok(Sheet { file, states_units })
}

/// Refuses a repeated result that may be another sample's, or gives a note if nothing rules that out.
fn check_repeat(
    layout: &Layout,
    columns: &SampleColumns,
    origin: Origin,
) -> Result<Option<String>> {
    let row = layout.results.row_at(origin.row as usize);
    let problem = if layout.shape != Shape::Long {
        let slot = &layout.slots[usize::from(origin.slot)];
        format!(
            "sample {:?} has a duplicate result for {:?}; list each analyte once, and give each sample a row or column of its own",
            clipped(columns.name(layout.sample_row(row, slot))),
            clipped(layout.name(row, slot))
        )
    } else if !columns.identify_samples() {
        "an analyte repeats, and no recognised column tells the samples apart; name one with the id-column option".to_owned()
    } else {
        let note = "repeated results are taken for reruns of one sample, as no column of sampling dates is recognised; if they are of different samples, name `date` or `location` under [columns] in a mapping file";
        return Ok(columns.date.is_none().then(|| note.to_owned()));
    };
    Err(Error::format(row.location(), problem))
}
