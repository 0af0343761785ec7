//! Which sample each row is about.

use foldhash::{HashMap, HashSet};

use super::LabOptions;
use super::layout::{Layout, Shape};
use super::quality::{self, Kind};
use super::roles::{Role, columns, having};
use crate::text::{among, is_placeholder, key, mentions, words};
use crate::{Column, Date, Matrix, Result, Row};

/// The columns that say what a sample is.
#[derive(Clone, Debug)]
pub(super) struct SampleColumns {
    /// The first that is filled names the sample.
    pub ids: Vec<Column>,
    /// Whether rows of one name are different samples, because the name is only a place's.
    row_is_sample: bool,
    names: Vec<Column>,
    places: Vec<Column>,
    date: Option<Column>,
    /// Samples of one name differ if any of these does.
    details: Vec<(Column, Role)>,
    coordinates: Vec<Column>,
    matrices: Vec<Column>,
    tissues: Vec<Column>,
    /// With whether the column holds standard codes.
    types: Vec<(Column, bool)>,
    /// Every column that is looked at.
    all: Vec<Column>,
}

impl SampleColumns {
    pub fn new(layout: &Layout, options: &LabOptions) -> Self {
        let (table, headings) = (&layout.samples, layout.headings.as_slice());
        let of = |roles: &[Role]| columns(headings, roles);
        let is_filled = |column: &Column| table.rows().any(|row| !row.text(*column).is_empty());
        let is_unique = |column: &Column| {
            let mut seen = HashSet::default();
            table
                .rows()
                .map(|row| row.text(*column))
                .all(|text| text.is_empty() || seen.insert(text))
        };
        let (names, places) = (of(&[Role::Id, Role::LabId]), of(&[Role::Place]));
        let mut ids = if layout.shape == Shape::Long {
            of(&[Role::Id, Role::LabId, Role::Place, Role::Label])
        } else {
            of(&[Role::Id, Role::LabId, Role::Label, Role::Place])
        };
        ids.retain(is_filled);
        if layout.shape == Shape::Wide && options.id_column.is_none() {
            let first_value = layout
                .slots
                .first()
                .map_or(0, |slot| slot.values[0].column.0);
            if ids.is_empty() {
                ids.extend(
                    headings[..first_value]
                        .iter()
                        .filter(|heading| {
                            heading.role.is_none()
                                && !layout.slots.iter().any(|slot| {
                                    slot.marks
                                        .iter()
                                        .any(|(column, _)| *column == heading.column)
                                })
                        })
                        .map(|heading| heading.column)
                        .find(is_filled),
                );
            }
            if !ids.first().is_some_and(is_unique) {
                ids.splice(
                    ..0,
                    of(&[Role::RowKey])
                        .into_iter()
                        .filter(is_filled)
                        .find(is_unique),
                );
            }
        }
        let date = of(&[Role::Date]).into_iter().find(is_filled);
        let mut details: Vec<_> = date
            .map(|column| (column, Role::Date))
            .into_iter()
            .collect();
        for role in [
            Role::Place,
            Role::Time,
            Role::Detail,
            Role::Tissue,
            Role::Fraction,
            Role::Coordinate,
        ] {
            details.extend(of(&[role]).into_iter().map(|column| (column, role)));
        }
        let types: Vec<_> = having(headings, Role::SampleType)
            .iter()
            .map(|heading| (heading.column, mentions(&heading.key, "qc code")))
            .collect();
        let matrices = of(&[Role::Matrix, Role::SampleType]);
        let mut all: Vec<_> = ids
            .iter()
            .chain(&names)
            .chain(&matrices)
            .copied()
            .chain(details.iter().map(|(column, _)| *column))
            .collect();
        all.sort_by_key(|column| column.0);
        all.dedup();
        let row_is_sample =
            layout.shape != Shape::Long && !ids.first().is_some_and(|id| names.contains(id));
        Self {
            ids,
            row_is_sample,
            names,
            places,
            date,
            details,
            coordinates: of(&[Role::Coordinate]),
            matrices,
            tissues: of(&[Role::Tissue]),
            types,
            all,
        }
    }

    /// The sample's name as the file writes it.
    pub fn name<'a>(&self, row: Row<'a>) -> &'a str {
        self.ids
            .iter()
            .map(|&column| row.text(column))
            .find(|text| !text.is_empty())
            .unwrap_or("")
    }

    fn kind(&self, row: Row<'_>, shape: Shape, options: &LabOptions) -> Kind {
        let is_listed = |list: &[String]| {
            self.ids.iter().any(|&column| {
                list.iter()
                    .any(|name| name.trim().eq_ignore_ascii_case(row.text(column)))
            })
        };
        if is_listed(&options.keep) {
            return Kind::Field;
        }
        if is_listed(&options.blanks) {
            return Kind::FieldBlank;
        }
        let first = (0..4)
            .map(|column| row.text(Column(column)))
            .find(|text| !text.is_empty())
            .unwrap_or("");
        let label = Some(self.name(row))
            .filter(|name| !name.is_empty())
            .unwrap_or(first);
        if shape != Shape::Long && quality::is_annotation(label) {
            return Kind::NotASample;
        }
        let typed = self
            .types
            .iter()
            .map(|&(column, coded)| quality::of_type(row.text(column), coded))
            .max();
        if let Some(kind) = typed.filter(|kind| *kind != Kind::Field) {
            return kind;
        }
        let names = self
            .ids
            .first()
            .into_iter()
            .filter(|id| !self.names.contains(id))
            .chain(&self.names)
            .map(|&column| quality::of_name(row.text(column), true));
        let named = names
            .chain(
                self.places
                    .iter()
                    .map(|&column| quality::of_name(row.text(column), false)),
            )
            .max();
        let is_control_water = self.matrices.iter().any(|&column| {
            ["wq", "sq"]
                .iter()
                .any(|code| row.text(column).eq_ignore_ascii_case(code))
        });
        match named.unwrap_or(Kind::Field) {
            Kind::Field | Kind::PerhapsBlank if is_control_water => Kind::FieldBlank,
            Kind::PerhapsBlank
                if self
                    .coordinates
                    .iter()
                    .any(|&column| !is_placeholder(row.text(column))) =>
            {
                Kind::Field
            }
            kind => kind,
        }
    }

    /// One spelling of each detail, empty where it is not given.
    fn details(&self, row: Row<'_>, date: Option<Date>) -> Vec<String> {
        let spell = |&(column, role): &(Column, Role)| match (row.text(column), role, date) {
            (text, Role::Fraction, _) => ["dissolved", "suspended"]
                .into_iter()
                .find(|part| key(text).contains(part) || text.eq_ignore_ascii_case(&part[..1]))
                .unwrap_or("whole")
                .to_owned(),
            (text, ..) if is_placeholder(text) => String::new(),
            (text, Role::Date, Some(date)) => {
                clock(text).map_or(date.to_string(), |time| format!("{date} {time}"))
            }
            (text, Role::Coordinate, _) => row
                .number(column)
                .ok()
                .flatten()
                .map_or(text.to_owned(), |number| number.to_string()),
            (text, ..) => text.to_owned(),
        };
        self.details.iter().map(spell).collect()
    }
}

/// The time of day in a date, unless it is midnight.
fn clock(text: &str) -> Option<String> {
    let (before, after) = text.split_once(':')?;
    let hour: u8 = before
        .rsplit(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()?;
    let minute: u8 = after.get(..2)?.parse().ok()?;
    let after = after.to_ascii_lowercase();
    let hour = if after.ends_with("pm") {
        hour % 12 + 12
    } else if after.ends_with("am") {
        hour % 12
    } else {
        hour
    };
    (hour != 0 || minute != 0).then(|| format!("{hour:02}:{minute:02}"))
}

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

pub(super) struct Subjects<'a> {
    pub list: Vec<Subject<'a>>,
    columns: &'a SampleColumns,
    shape: Shape,
    options: &'a LabOptions,
    /// By the cells of a row as written, so that each spelling is interpreted once.
    by_cells: HashMap<Box<[u8]>, usize>,
    by_details: HashMap<(&'a str, Kind, Vec<String>), usize>,
    latest_of_name: HashMap<(&'a str, Kind), usize>,
    cells: Vec<u8>,
    previous: (Vec<u8>, usize, usize),
}

impl<'a> Subjects<'a> {
    pub fn new(columns: &'a SampleColumns, shape: Shape, options: &'a LabOptions) -> Self {
        let (by_cells, by_details, latest_of_name) = Default::default();
        Self {
            list: Vec::new(),
            columns,
            shape,
            options,
            by_cells,
            by_details,
            latest_of_name,
            cells: Vec::new(),
            previous: (Vec::new(), usize::MAX, 0),
        }
    }

    /// The position in `list` of a row's subject.
    pub fn of(&mut self, row: Row<'a>) -> usize {
        let (previous_cells, previous_row, previous) = &self.previous;
        if row.index == *previous_row {
            return *previous;
        }
        self.cells.clear();
        for &column in &self.columns.all {
            self.cells.extend_from_slice(row.text(column).as_bytes());
            self.cells.push(0xff);
        }
        if self.shape != Shape::Long {
            self.cells.extend(row.index.to_le_bytes());
        }
        let known = if self.cells == *previous_cells && !self.list.is_empty() {
            Some(*previous)
        } else {
            self.by_cells.get(self.cells.as_slice()).copied()
        };
        let subject = known.unwrap_or_else(|| {
            let subject = self.interpret(row);
            self.by_cells.insert(self.cells.as_slice().into(), subject);
            subject
        });
        std::mem::swap(&mut self.cells, &mut self.previous.0);
        (self.previous.1, self.previous.2) = (row.index, subject);
        subject
    }

    fn interpret(&mut self, row: Row<'a>) -> usize {
        let columns = self.columns;
        let (name, kind) = (
            columns.name(row),
            columns.kind(row, self.shape, self.options),
        );
        let read_date = columns
            .date
            .map(|column| row.date(column).map_err(|_| row.text(column)));
        let date = read_date.and_then(|date| date.ok().flatten());
        let matrices = || columns.matrices.iter().map(|&column| row.text(column));
        let matrix = matrices().find_map(Matrix::recognise);
        let is_other = |text: &str| {
            words(text).iter().any(|word| {
                among(
                    word,
                    "air gas vapor vapour serum plasma blood urine milk wipe",
                )
            })
        };
        let is_other_matrix = matrix.is_none() && matrices().any(is_other);
        let mut details = columns.details(row, date);
        details.push(matrix.map_or(
            if is_other_matrix {
                "other".to_owned()
            } else {
                String::new()
            },
            |matrix| matrix.to_string(),
        ));

        let next = self.list.len();
        if !columns.row_is_sample {
            // A detail that some rows leave empty does not make another sample.
            let agrees = |other: &usize| {
                self.list[*other]
                    .details
                    .iter()
                    .zip(&details)
                    .all(|(a, b)| a == b || a.is_empty() || b.is_empty())
            };
            let is_true_id = columns
                .ids
                .first()
                .is_some_and(|id| columns.names.contains(id));
            let latest = self
                .latest_of_name
                .get(&(name, kind))
                .copied()
                .filter(|_| is_true_id)
                .filter(agrees);
            let found = *self
                .by_details
                .entry((name, kind, details.clone()))
                .or_insert(latest.unwrap_or(next));
            self.latest_of_name.insert((name, kind), found);
            if found != next {
                return found;
            }
        }
        self.list.push(Subject {
            row,
            name,
            details,
            kind,
            date,
            unread_date: read_date
                .and_then(Result::err)
                .and_then(|text| text.split(' ').next()),
            matrix,
            is_other_matrix,
            is_creature: columns
                .tissues
                .iter()
                .any(|&column| !is_placeholder(row.text(column))),
        });
        next
    }
}
