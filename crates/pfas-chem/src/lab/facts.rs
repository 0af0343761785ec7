//! What only a whole sheet can tell, and what the user should hear about it.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::cell;
use super::layout::{Layout, Quantity};
use super::marks::{Codes, Marks};
use crate::Unit;
use crate::error::listed;

pub(super) struct SheetFacts {
    /// The unit in the sheet's title, footnotes or name.
    pub unit: Option<Unit>,
    column_units: Vec<OnceLock<Option<Unit>>>,
    k_means_non_detect: OnceLock<Option<bool>>,
}

impl SheetFacts {
    pub fn new(layout: &Layout) -> Self {
        let column_units = layout.results.headers().map(|_| OnceLock::new()).collect();
        Self {
            unit: layout.stated_unit(),
            column_units,
            k_means_non_detect: OnceLock::new(),
        }
    }

    /// The one unit in a quantity's column of units, for non-detects whose own cell is empty.
    pub fn column_unit(&self, layout: &Layout, quantity: &Quantity) -> Option<Unit> {
        let column = *quantity.unit_columns.first()?;
        *self.column_units[column.0].get_or_init(|| {
            let texts: BTreeSet<_> = layout.results.rows().map(|row| row.text(column)).collect();
            Unit::agreed(texts.into_iter().filter_map(Unit::recognise))
        })
    }

    /// Whether K marks non-detects: it does if most of its values equal a limit or, in a file with
    /// no limits, if nothing else marks them. `None` if that leaves it open.
    pub fn k_means_non_detect(&self, layout: &Layout, codes: Codes<'_>) -> Option<bool> {
        *self.k_means_non_detect.get_or_init(|| {
            let (mut at_limit, mut elsewhere, mut other_marks) = (0, 0, false);
            let mut seen = HashMap::default();
            for (row, slot) in layout
                .results
                .rows()
                .flat_map(|row| layout.slots.iter().map(move |slot| (row, slot)))
            {
                let value = cell::read(row, slot.values[0].column, codes).unwrap_or_default();
                let marks = slot
                    .marks
                    .iter()
                    .fold(value.marks, |marks, &(column, role)| {
                        marks
                            | *seen
                                .entry((row.text(column), role))
                                .or_insert_with(|| codes.cell(row.text(column), role))
                    });
                other_marks |= marks.has(Marks::NOT_DETECTED | Marks::LESS);
                let limits = slot.limits.iter().filter_map(|limit| {
                    let row = limit.row.map_or(row, |index| layout.results.row_at(index));
                    cell::read(row, limit.quantity.column, codes).ok()?.number
                });
                let mut limits = limits.peekable();
                if marks.has(Marks::K) && limits.peek().is_some() {
                    if limits.any(|limit| value.number.is_none_or(|value| value == limit)) {
                        at_limit += 1;
                    } else {
                        elsewhere += 1;
                    }
                }
            }
            if at_limit + elsewhere > 0 {
                Some(at_limit > elsewhere)
            } else {
                (!other_marks).then_some(true)
            }
        })
    }
}

/// What was met in reading results.
#[derive(Default)]
pub(super) struct Tally<'a> {
    pub used_file_unit: bool,
    pub zeros: usize,
    /// Empty results with a limit and no flag.
    pub implied: usize,
    pub unknown_codes: BTreeSet<&'a str>,
}

impl Tally<'_> {
    pub fn add(&mut self, other: Self) {
        self.used_file_unit |= other.used_file_unit;
        self.zeros += other.zeros;
        self.implied += other.implied;
        self.unknown_codes.extend(other.unknown_codes);
    }

    pub fn notes(&self) -> Vec<String> {
        let counts = [
            (self.zeros, "results of zero"),
            (self.implied, "empty results with a limit but no flag"),
        ];
        let counted = counts.into_iter().filter(|(count, _)| *count > 0);
        let mut notes: Vec<_> = counted
            .map(|(count, what)| format!("{count} {what} were read as non-detects"))
            .collect();
        if !self.unknown_codes.is_empty() {
            notes.push(format!(
                "these qualifiers have codes of no known meaning, which were ignored: {}",
                listed(&Vec::from_iter(&self.unknown_codes))
            ));
        }
        notes
    }
}
