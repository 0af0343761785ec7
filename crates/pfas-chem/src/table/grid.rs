//! The cells of a sheet or a text file, before any row is known to be the header.

use std::sync::OnceLock;

use super::date::DayOrder;
use super::number::Marks;
use super::{MAX_CELLS, MAX_COLUMNS, MAX_FILE_BYTES};
use crate::error::clipped;
use crate::{Error, Location, Result};

#[derive(Clone, Copy, Debug)]
struct Span {
    first_cell: u32,
    cells: u32,
    line: u32,
}

/// What a column's other cells say about a cell that could be read two ways.
#[derive(Debug, Default)]
pub(super) struct Habits {
    pub marks: OnceLock<Marks>,
    pub decimal_comma: OnceLock<bool>,
    pub day_order: OnceLock<Option<DayOrder>>,
}

/// Non-empty rows of cells, stored end to end in one string.
#[derive(Debug)]
pub(crate) struct Grid {
    pub origin: Location,
    /// `None` for a workbook.
    pub separator: Option<u8>,
    text: String,
    /// Cell `i` is `text[ends[i]..ends[i + 1]]`.
    ends: Vec<u32>,
    rows: Vec<Span>,
    pub(super) habits: Vec<Habits>,
    pub(super) marks: OnceLock<Marks>,
}

impl Grid {
    pub fn height(&self) -> usize {
        self.rows.len()
    }

    /// The length of the longest row.
    pub fn width(&self) -> usize {
        self.habits.len()
    }

    pub fn row_length(&self, row: usize) -> usize {
        self.rows[row].cells as usize
    }

    /// The row's number in the file, from 1.
    pub fn line(&self, row: usize) -> usize {
        self.rows[row].line as usize
    }

    /// A cell without the spaces around it; empty past the end of its row.
    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> &str {
        let span = self.rows[row];
        if column >= span.cells as usize {
            return "";
        }
        let cell = span.first_cell as usize + column;
        let text = &self.text[self.ends[cell] as usize..self.ends[cell + 1] as usize];
        match text.as_bytes() {
            [] => text,
            [first, .., last]
                if *first != b'=' && first.is_ascii_graphic() && last.is_ascii_graphic() =>
            {
                text
            }
            _ => tidy(text),
        }
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = &str> {
        (0..self.row_length(row)).map(move |column| self.cell(row, column))
    }

    /// The number of non-empty cells in a row.
    pub fn filled(&self, row: usize) -> usize {
        self.row(row).filter(|cell| !cell.is_empty()).count()
    }

    /// A grid of other cells from the same place, all said to be on one line.
    pub fn derived(&self, line: usize, rows: impl Iterator<Item = Vec<String>>) -> Result<Self> {
        let (mut builder, mut text) = (GridBuilder::new(self.origin.clone()), String::new());
        for row in rows {
            builder.push_cells(row.iter().map(|cell| {
                text.push_str(cell);
                text.len()
            }))?;
            builder.end_row(line)?;
        }
        Ok(builder.finish(text, self.separator))
    }

    pub fn locate(&self, row: usize, column: Option<&str>) -> Location {
        Location {
            row: Some(self.line(row)),
            column: column.map(|name| clipped(name).to_owned()),
            ..self.origin.clone()
        }
    }
}

/// Drops spaces, invisible characters, and the `="007"` that exports use to keep leading zeros.
fn tidy(text: &str) -> &str {
    let text = text.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}' | '\0')
    });
    text.strip_prefix("=\"")
        .and_then(|rest| rest.strip_suffix('"'))
        .unwrap_or(text)
}

/// Collects the boundaries of cells whose text the caller stores.
pub(super) struct GridBuilder {
    origin: Location,
    ends: Vec<u32>,
    rows: Vec<Span>,
    row_start: usize,
}

impl GridBuilder {
    pub fn new(origin: Location) -> Self {
        Self {
            origin,
            ends: vec![0],
            rows: Vec::new(),
            row_start: 0,
        }
    }

    pub fn origin(&self) -> &Location {
        &self.origin
    }

    pub fn cells_in_row(&self) -> usize {
        self.ends.len() - 1 - self.row_start
    }

    /// Adds cells to the current row, given where each ends in the text.
    pub fn push_cells(&mut self, ends: impl ExactSizeIterator<Item = usize>) -> Result<()> {
        self.within(self.cells_in_row() + ends.len(), MAX_COLUMNS, "columns")?;
        self.within(self.ends.len() - 1 + ends.len(), MAX_CELLS, "cells")?;
        self.ends
            .try_reserve(ends.len())
            .map_err(|cause| Error::io(&self.origin.file)(cause.into()))?;
        self.ends.extend(ends.map(|end| end as u32));
        Ok(())
    }

    /// Keeps offsets into the text within 32 bits.
    pub fn check_text(&self, bytes: usize) -> Result<()> {
        self.within(bytes, MAX_FILE_BYTES, "bytes of text")
    }

    fn within(&self, count: usize, limit: u64, what: &'static str) -> Result<()> {
        if count as u64 > limit {
            return Err(Error::TooLarge {
                at: Box::new(self.origin.clone()),
                limit,
                what,
            });
        }
        Ok(())
    }

    pub fn end_row(&mut self, line: usize) -> Result<()> {
        let cells = self.cells_in_row();
        self.rows
            .try_reserve(1)
            .map_err(|cause| Error::io(&self.origin.file)(cause.into()))?;
        self.rows.push(Span {
            first_cell: self.row_start as u32,
            cells: cells as u32,
            line: line as u32,
        });
        self.row_start += cells;
        Ok(())
    }

    pub fn finish(self, text: String, separator: Option<u8>) -> Grid {
        let mut grid = Grid {
            origin: self.origin,
            separator,
            text,
            ends: self.ends,
            rows: self.rows,
            habits: Vec::new(),
            marks: OnceLock::new(),
        };
        let (mut kept, mut width) = (0, 0);
        for row in 0..grid.height() {
            if grid.row(row).any(|cell| !cell.is_empty()) {
                width = width.max(grid.row_length(row));
                grid.rows[kept] = grid.rows[row];
                kept += 1;
            }
        }
        grid.rows.truncate(kept);
        grid.habits.resize_with(width, Habits::default);
        grid
    }
}
