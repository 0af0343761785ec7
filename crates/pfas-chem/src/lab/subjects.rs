//! Which sample each row is about.

use foldhash::HashMap;

use super::LabOptions;
use super::layout::Shape;
use super::quality::Kind;
use super::sample_columns::SampleColumns;
use crate::text::{among, is_placeholder, is_same, words};
use crate::{Date, Matrix, Row};

/// Something that was sampled, or that stands in the file as if it were.
#[derive(Debug)]
pub(super) struct Subject<'a> {
    /// Its first row.
    pub row: Row<'a>,
    pub name: &'a str,
    pub details: Vec<String>,
    pub kind: Kind,
    pub date: Option<Date>,
    /// The day as written, where it could not be read.
    pub unread_date: Option<&'a str>,
    pub matrix: Option<Matrix>,
    pub is_other_matrix: bool,
    /// Whether the row names a tissue or a species.
    pub is_creature: bool,
}

/// The subjects of some rows, one for each way in which their cells are written.
pub(super) struct Subjects<'a> {
    pub list: Vec<Subject<'a>>,
    columns: &'a SampleColumns,
    shape: Shape,
    options: &'a LabOptions,
    by_cells: HashMap<Box<[u8]>, usize>,
    by_row: HashMap<usize, usize>,
    matrices: HashMap<&'a str, (Option<Matrix>, bool)>,
    /// The last row's cells and subject.
    previous: (Vec<&'a str>, usize),
    joined: Vec<u8>,
}

impl<'a> Subjects<'a> {
    pub fn new(columns: &'a SampleColumns, shape: Shape, options: &'a LabOptions) -> Self {
        let (list, by_cells, by_row, matrices, previous, joined) = Default::default();
        Self {
            list,
            columns,
            shape,
            options,
            by_cells,
            by_row,
            matrices,
            previous,
            joined,
        }
    }

    /// The position in `list` of a row's subject.
    #[inline]
    pub fn of(&mut self, row: Row<'a>) -> usize {
        let cells = self.columns.all.iter().map(|&column| row.text(column));
        let is_as_before = match self.shape {
            Shape::Long => {
                !self.list.is_empty() && cells.zip(&self.previous.0).all(|(a, b)| is_same(a, b))
            }
            _ => self
                .list
                .get(self.previous.1)
                .is_some_and(|subject| subject.row.index == row.index),
        };
        if !is_as_before {
            self.previous.1 = self.look_up(row);
        }
        self.previous.1
    }

    fn look_up(&mut self, row: Row<'a>) -> usize {
        let next = self.list.len();
        let found = if self.shape == Shape::Long {
            self.previous.0.clear();
            self.previous
                .0
                .extend(self.columns.all.iter().map(|&column| row.text(column)));
            self.joined.clear();
            for cell in &self.previous.0 {
                self.joined.extend_from_slice(cell.as_bytes());
                // No text holds this byte.
                self.joined.push(0xff);
            }
            self.by_cells
                .get(self.joined.as_slice())
                .copied()
                .unwrap_or_else(|| {
                    self.by_cells.insert(self.joined.as_slice().into(), next);
                    next
                })
        } else {
            *self.by_row.entry(row.index).or_insert(next)
        };
        if found == next {
            let subject = self.describe(row);
            self.list.push(subject);
        }
        found
    }

    fn describe(&mut self, row: Row<'a>) -> Subject<'a> {
        let columns = self.columns;
        let read_date = columns
            .date
            .map(|column| row.date(column).map_err(|_| row.text(column)));
        let date = read_date.and_then(|date| date.ok().flatten());
        let (mut matrix, mut is_other) = (None, false);
        for text in columns.matrices.iter().map(|&column| row.text(column)) {
            let said = self.matrices.entry(text).or_insert_with(|| {
                let is_other = words(text).iter().any(|word| {
                    among(
                        word,
                        "air gas vapor vapour serum plasma blood urine milk wipe",
                    )
                });
                (Matrix::recognise(text), is_other)
            });
            (matrix, is_other) = (matrix.or(said.0), is_other || said.1);
        }
        Subject {
            row,
            name: columns.name(row),
            details: columns.details(row, date),
            kind: columns.kind(row, self.shape, self.options),
            date,
            unread_date: read_date
                .and_then(Result::err)
                .and_then(|text| text.split(' ').next()),
            matrix,
            is_other_matrix: is_other,
            is_creature: columns
                .tissues
                .iter()
                .any(|&column| !is_placeholder(row.text(column))),
        }
    }
}
