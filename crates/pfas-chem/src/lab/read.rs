//! Going through a table, so that each result is either kept or counted.

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;

use super::assemble::{self, Draft};
use super::exclusion::Origin;
use super::facts::{SheetFacts, Tally};
use super::layout::{Layout, Shape, Slot};
use super::merge::merge;
use super::names::Identity;
use super::quality::Kind;
use super::result::Interpreter;
use super::sample_columns::SampleColumns;
use super::subjects::{Subject, Subjects};
use super::{LabFile, LabOptions, Reason};

use crate::error::clipped;
use crate::lab::cell::looks_like_result;
use crate::text::is_same;
use crate::{Column, Error, Result, Row, Unit};

pub(super) struct Sheet {
    pub file: LabFile,
    /// Whether the units came from the file, not the caller.
    pub states_units: bool,
}

/// The analyte that a row names, with any unit in that name. Each spelling is looked up once.
struct RowNames<'a> {
    layout: &'a Layout,
    seen: Vec<Seen<'a>>,
    positions: HashMap<[&'a str; 4], usize>,
    previous: usize,
}

struct Seen<'a> {
    /// Up to three names, and the CAS number.
    cells: [&'a str; 4],
    meaning: (Identity, Option<Unit>),
    next: usize,
}

impl<'a> RowNames<'a> {
    fn of(&mut self, row: Row<'a>, slot: &Slot) -> Result<(Identity, Option<Unit>)> {
        if let Some((identity, _)) = slot.analyte {
            return Ok((identity, None));
        }
        let names = &self.layout.name_columns;
        let mut cells = [""; 4];
        for (cell, &column) in cells[..3].iter_mut().zip(names) {
            *cell = row.text(column);
        }
        if let Some(column) = self.layout.cas_column {
            cells[3] = row.text(column);
        }
        // Analytes mostly come in the same order, so the one that followed last time is tried first.
        let guess = self.seen.get(self.previous).map_or(0, |seen| seen.next);
        let same = |seen: &Seen<'_>| seen.cells.iter().zip(cells).all(|(a, b)| is_same(a, b));
        let at = if self.seen.get(guess).is_some_and(same) {
            guess
        } else {
            self.look_up(row, cells)?
        };
        self.seen[self.previous].next = at;
        self.previous = at;
        Ok(self.seen[at].meaning)
    }

    fn look_up(&mut self, row: Row<'a>, cells: [&'a str; 4]) -> Result<usize> {
        let names = &self.layout.name_columns;
        if let Some(&known) = self.positions.get(&cells) {
            return Ok(known);
        }
        let stripped = [0, 1, 2].map(|at| Unit::take_from(cells[at]));
        let unit = stripped.iter().find_map(|(unit, _)| *unit);
        let spellings = stripped
            .each_ref()
            .map(|(_, name)| name.trim_end_matches([' ', ',']));
        let fault = |problem| row.error(names.first().copied().unwrap_or(Column(0)), problem);
        let identity = self
            .layout
            .names
            .identify(&spellings, cells[3])
            .map_err(fault)?;
        self.positions.insert(cells, self.seen.len());
        self.seen.push(Seen {
            cells,
            meaning: (identity, unit),
            next: 0,
        });
        Ok(self.seen.len() - 1)
    }
}

/// What some rows hold.
#[derive(Default)]
struct Part<'a> {
    subjects: Vec<Subject<'a>>,
    /// For each subject, its results by matrix.
    drafts: Vec<Vec<Draft>>,
    left_out: Vec<(Origin, Reason)>,
    tally: Tally<'a>,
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
        .map(|&start| read_part(&layout, &columns, &facts, options, start..start + step))
        .collect();
    let mut all = Part::default();
    for part in parts {
        let part = part?;
        all.subjects.extend(part.subjects);
        all.drafts.extend(part.drafts);
        all.left_out.extend(part.left_out);
        all.tally.add(part.tally);
    }
    let Part {
        subjects,
        mut drafts,
        mut left_out,
        tally,
    } = all;
    merge(&subjects, &mut drafts, &columns, layout.shape)?;

    let mut notes = tally.notes();
    let (samples, used) = assemble::samples(&layout, &subjects, drafts, &mut left_out, &mut notes);
    left_out.par_sort_unstable();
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

fn read_part<'a>(
    layout: &'a Layout,
    columns: &'a SampleColumns,
    facts: &'a SheetFacts,
    options: &'a LabOptions,
    rows: Range<usize>,
) -> Result<Part<'a>> {
    let mut names = RowNames {
        layout,
        seen: Vec::new(),
        positions: HashMap::default(),
        previous: 0,
    };
    let mut subjects = Subjects::new(columns, layout.shape, options);
    let mut interpreter = Interpreter::new(layout, facts, options);
    let mut drafts: Vec<Vec<Draft>> = Vec::new();
    let mut left_out = Vec::new();
    for row in layout.results.rows_in(rows) {
        let mut is_counted = false;
        let is_wordy = layout.shape == Shape::Wide && is_wordy(row, layout);
        for (at, slot) in layout.slots.iter().enumerate() {
            if layout.shape != Shape::Long && is_vacant(row, slot) {
                continue;
            }
            is_counted = true;
            let origin = Origin {
                row: row.index as u32,
                slot: at as u16,
            };
            let ((analyte, isomers), unit) = match names.of(row, slot)? {
                (Ok(found), unit) if !is_wordy => (found, unit),
                (identity, _) => {
                    left_out.push((origin, identity.err().unwrap_or(Reason::NotASample)));
                    continue;
                }
            };
            let index = subjects.of(layout.sample_row(row, slot));
            let subject = &subjects.list[index];
            let outcome = match subject.kind {
                Kind::LabControl => Err(Reason::LabControl),
                Kind::Oxidised => Err(Reason::Oxidised),
                Kind::NotASample => Err(Reason::NotASample),
                _ if subject.is_other_matrix => Err(Reason::OtherMatrix),
                _ => interpreter.read(row, slot, analyte, subject, unit)?,
            };
            match outcome {
                Ok(_)
                    if subject.name.is_empty()
                        && subject.kind == Kind::Field
                        && !columns.ids.is_empty() =>
                {
                    return Err(Error::format(
                        row.location(),
                        format!(
                            "a result has no sample name in the column {:?}; fill it in",
                            layout.samples.header(columns.ids[0])
                        ),
                    ));
                }
                Ok((matrix, reading)) => {
                    drafts.resize_with(subjects.list.len(), Vec::new);
                    let like_previous = index
                        .checked_sub(1)
                        .and_then(|previous| drafts[previous].first())
                        .map_or(0, Draft::len);
                    Draft::of(&mut drafts[index], matrix, like_previous)
                        .push(reading, isomers, origin);
                }
                Err(reason) => left_out.push((origin, reason)),
            }
        }
        if !is_counted {
            left_out.push((
                Origin {
                    row: row.index as u32,
                    slot: 0,
                },
                Reason::NoResult,
            ));
        }
    }

    drafts.resize_with(subjects.list.len(), Vec::new);
    Ok(Part {
        subjects: subjects.list,
        drafts,
        left_out,
        tally: interpreter.tally,
    })
}

/// Whether a slot has neither a value, nor a flag or limit of its own.
fn is_vacant(row: Row<'_>, slot: &Slot) -> bool {
    let limits = slot
        .limits
        .iter()
        .filter(|limit| limit.is_own)
        .map(|limit| limit.quantity.column);
    let flags = slot
        .marks
        .iter()
        .filter(|(_, role)| role.is_flag())
        .map(|(column, _)| *column);
    std::iter::once(slot.values[0].column)
        .chain(flags)
        .chain(limits)
        .all(|column| row.text(column).is_empty())
}

/// Whether a row of a wide table continues the header, with units or words such as "Result".
fn is_wordy(row: Row<'_>, layout: &Layout) -> bool {
    let cells = || {
        layout
            .slots
            .iter()
            .map(|slot| row.text(slot.values[0].column))
            .filter(|cell| !cell.is_empty())
    };
    let is_heading = |cell| super::roles::Heading::new(0, cell).is(super::roles::Role::Value);
    !cells().any(|cell| {
        cell.starts_with(|c: char| c == '<' || c.is_ascii_digit()) || looks_like_result(cell)
    }) && cells().any(is_heading)
}
