//! Going through a table, so that each result is either kept or counted.

use foldhash::HashMap;

use super::assemble::{self, Draft};
use super::exclusion::Origin;
use super::layout::{Layout, Shape, Slot};
use super::names::Identity;
use super::quality::Kind;
use super::result::Interpreter;
use super::subjects::{SampleColumns, Subjects};
use super::{LabFile, LabOptions, Reason};
use crate::error::listed;
use crate::lab::cell::looks_like_result;
use crate::{Column, Error, Result, Row, Unit};

pub(super) struct Sheet {
    pub file: LabFile,
    /// Whether the units came from the file, not the caller.
    pub states_units: bool,
}

/// The analyte that a row names, with any unit in that name. Each spelling is looked up once.
struct RowNames<'a> {
    layout: &'a Layout,
    seen: HashMap<[&'a str; 4], (Identity, Option<Unit>)>,
}

impl<'a> RowNames<'a> {
    fn of(&mut self, row: Row<'a>, slot: &Slot) -> Result<(Identity, Option<Unit>)> {
        if let Some((identity, _)) = slot.analyte {
            return Ok((identity, None));
        }
        let text = |column: Option<&Column>| column.map_or("", |&column| row.text(column));
        let names = &self.layout.name_columns;
        let cells = [
            text(names.first()),
            text(names.get(1)),
            text(names.get(2)),
            text(self.layout.cas_column.as_ref()),
        ];
        if let Some(&known) = self.seen.get(&cells) {
            return Ok(known);
        }
        let (unit, first) = Unit::take_from(cells[0]);
        let fault = |problem| row.error(names.first().copied().unwrap_or(Column(0)), problem);
        let identity = self
            .layout
            .names
            .identify(
                &[first.trim_end_matches([' ', ',']), cells[1], cells[2]],
                cells[3],
            )
            .map_err(fault)?;
        self.seen.insert(cells, (identity, unit));
        Ok((identity, unit))
    }
}

pub(super) fn read(layout: Layout, options: &LabOptions) -> Result<Sheet> {
    layout.check_named_columns(options)?;
    let columns = SampleColumns::new(&layout, options);
    let mut names = RowNames {
        layout: &layout,
        seen: HashMap::default(),
    };
    let mut subjects = Subjects::new(&columns, layout.shape, options);
    let mut interpreter = Interpreter::new(&layout, options);
    // For each subject, its results by matrix.
    let mut drafts: Vec<Vec<Draft>> = Vec::new();
    let mut left_out = Vec::new();

    for row in layout.results.rows() {
        let mut is_counted = false;
        let is_wordy = layout.shape == Shape::Wide && is_wordy(row, &layout);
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

    let mut notes = Vec::new();
    let (samples, used) =
        assemble::samples(&layout, &subjects.list, drafts, &mut left_out, &mut notes);
    left_out.sort_unstable();
    if interpreter.zeros > 0 {
        notes.push(format!(
            "{} results of zero were read as non-detects",
            interpreter.zeros
        ));
    }
    if !interpreter.unknown_codes.is_empty() {
        notes.push(format!(
            "qualifiers with codes of no known meaning, which changed nothing: {}",
            listed(&Vec::from_iter(interpreter.unknown_codes))
        ));
    }
    if columns.ids.is_empty() {
        notes.push("no column names the samples, so they are named by their rows".to_owned());
    }
    let states_units = interpreter.used_file_unit;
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
    !cells().any(looks_like_result) && cells().any(is_heading)
}
