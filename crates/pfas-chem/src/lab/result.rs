//! Interpreting the cells of one result.

use super::cell::{self, Cell};
use super::facts::{SheetFacts, Tally};
use super::layout::{Layout, Quantity, Slot};
use super::marks::{Codes, Marks};
use super::measurement::measurement;
use super::memo::{Memo, Recent};
use super::subjects::Traits;
use super::{LabOptions, Reason};
use crate::text::{is_placeholder, key, mentions};
use crate::unit::Per;
use crate::{Analyte, Error, Matrix, Reading, Result, Row, Unit};

/// A limit, and its own unit if it has one.
type Bound = (f64, Option<Unit>);
/// A unit, or the reason why results in it are left out.
type Stated = Result<Unit, Reason>;

pub(super) struct Interpreter<'a> {
    layout: &'a Layout,
    facts: &'a SheetFacts,
    codes: Codes<'a>,
    marks: Memo<'a, Marks>,
    units: Memo<'a, Option<Stated>>,
    values: Recent<Option<Cell>, 8192>,
    limits: Memo<'a, Option<Cell>, 8192>,
    /// Whether a kind of limit is a detection limit, and whether it is an upper limit.
    limit_kinds: Memo<'a, (bool, bool)>,
    pub tally: Tally<'a>,
}

impl<'a> Interpreter<'a> {
    pub fn new(layout: &'a Layout, facts: &'a SheetFacts, options: &'a LabOptions) -> Self {
        Self {
            layout,
            facts,
            codes: Codes {
                source: layout.source,
                options,
            },
            marks: Memo::new(),
            units: Memo::new(),
            values: Recent::new(),
            limits: Memo::new(),
            limit_kinds: Memo::new(),
            tally: Tally::default(),
        }
    }

    #[inline]
    fn marks(&mut self, row: &Row<'a>, slot: &Slot) -> Marks {
        let mut all = Marks::NONE;
        for &(column, role) in &slot.marks {
            let read = |text| {
                let marks = self.codes.cell(text, role);
                if marks.has(Marks::UNKNOWN) {
                    self.tally.unknown_codes.insert(text);
                }
                marks
            };
            all |= self.marks.get(row, column, read).unwrap_or_default();
        }
        all
    }

    /// The unit that a quantity's own columns or header give.
    #[inline(always)]
    fn unit(&mut self, row: &Row<'a>, quantity: &Quantity) -> Option<Stated> {
        let mut found = None;
        for &column in &quantity.unit_columns {
            let read = |text: &str| {
                let is_recovery = text.contains('%') || mentions(&key(text), "percent pct");
                (!is_placeholder(text)).then(|| {
                    Unit::recognise(text).ok_or(if is_recovery {
                        Reason::LabelledStandard
                    } else {
                        Reason::OtherUnit
                    })
                })
            };
            let stated = self.units.get(row, column, read).flatten();
            match (found, stated) {
                (None, Some(Ok(unit))) if unit.per != Per::Parts => return stated,
                (None, _) => found = stated,
                // "ppb" in one column may be spelt out in the next.
                (Some(Ok(parts)), Some(Ok(unit))) => {
                    found = Some(Ok(Unit::agreed([parts, unit]).unwrap_or(parts)))
                }
                _ => {}
            }
        }
        found.or(quantity.unit.map(Ok))
    }

    /// The reporting limit and the detection limit, each with its own unit if it has one, and
    /// whether either belongs to this result alone.
    #[inline]
    fn limits(
        &mut self,
        row: &Row<'a>,
        slot: &Slot,
        marks: Marks,
    ) -> Result<([Option<Bound>; 2], bool)> {
        let (mut reporting, mut detection, mut has_own) = (None, None, false);
        for limit in &slot.limits {
            let read_kind = |text: &str| {
                (
                    mentions(&key(text), "detect dl lod") && !mentions(&key(text), "report rdl"),
                    key(text).contains("upper"),
                )
            };
            let kind = limit
                .kind_column
                .and_then(|column| self.limit_kinds.get(row, column, read_kind));
            let (is_detection_limit, is_upper) = kind.unwrap_or((limit.is_detection_limit, false));
            let is_known = if is_detection_limit {
                detection.is_some()
            } else {
                reporting.is_some()
            };
            if is_known || is_upper && !marks.has(Marks::GREATER) {
                continue;
            }
            let shared = limit.row.map(|index| self.layout.results.row_at(index));
            let (at, column) = (shared.as_ref().unwrap_or(row), limit.quantity.column);
            let cell = match self
                .limits
                .get(at, column, |_| cell::read(*at, column, self.codes).ok())
            {
                // Words may stand in for a limit, but a number must be readable.
                Some(None) if at.text(column).starts_with(char::is_numeric) => {
                    Some(cell::read(*at, column, self.codes)?)
                }
                cell => cell.flatten(),
            };
            if let Some(Cell {
                number: Some(number),
                unit,
                ..
            }) = cell
                && number > 0.0
                && let Ok(unit) = unit
                    .map(Ok)
                    .or_else(|| self.unit(row, &limit.quantity))
                    .transpose()
            {
                if is_detection_limit {
                    detection = Some((number, unit));
                } else {
                    reporting = Some((number, unit));
                }
                has_own |= limit.is_own;
            }
        }
        Ok(([reporting, detection], has_own))
    }

    /// Gives `keep` a reading in the unit of its matrix, or returns the reason why it is left out.
    #[inline]
    pub fn read(
        &mut self,
        row: &Row<'a>,
        slot: &'a Slot,
        (analyte, name_unit): (Analyte, Option<Unit>),
        subject: Traits,
        keep: impl FnOnce(Matrix, Reading),
    ) -> Result<Result<(), Reason>> {
        let mut marks = self.marks(row, slot);
        let mut filled = slot
            .values
            .iter()
            .filter(|value| slot.values.len() == 1 || !is_placeholder(row.text(value.column)));
        let value = filled.next().unwrap_or(&slot.values[0]);
        let stated = self.unit(row, value);
        let early = [
            (Marks::STANDARD, Reason::LabelledStandard),
            (Marks::OXIDISED, Reason::Oxidised),
            (Marks::REJECTED, Reason::Rejected),
            (Marks::VOID, Reason::NoResult),
        ];
        let excluded = |marks: Marks| {
            early
                .iter()
                .find(|(mark, _)| marks.has(*mark))
                .map(|(_, reason)| *reason)
        };
        if let Some(reason) = excluded(marks).or(stated.and_then(Result::err)) {
            return Ok(Err(reason));
        }
        let read_value = || cell::read(*row, value.column, self.codes);
        let remembered = self.values.get(row, value.column, || read_value().ok());
        let cell = remembered.map_or_else(read_value, Ok)?;
        marks |= cell.marks;
        // A second form of the result may keep the "<" that the first has lost.
        for other in filled.filter_map(|other| cell::read(*row, other.column, self.codes).ok()) {
            marks |= other.marks;
        }
        if let Some(reason) = excluded(marks) {
            return Ok(Err(reason));
        }
        if cell.marks.has(Marks::UNKNOWN) {
            self.tally.unknown_codes.insert(
                row.text(value.column)
                    .trim_start_matches(|c: char| !c.is_alphabetic()),
            );
        }

        let (limits, has_own_limit) = self.limits(row, slot, marks)?;
        if marks.has(Marks::K) && !marks.has(Marks::NOT_DETECTED | Marks::LESS) {
            let unsure = "is flagged K, which means a non-detect to some sources and an estimate to others; give its meaning under [qualifiers] in a mapping file";
            let is_non_detect = !marks.has(Marks::ESTIMATED | Marks::DETECTED)
                && self
                    .facts
                    .k_means_non_detect(self.layout, self.codes)
                    .ok_or_else(|| row.error(value.column, unsure))?;
            marks |= if is_non_detect {
                Marks::NOT_DETECTED
            } else {
                Marks::ESTIMATED
            };
        }
        let implied = has_own_limit && !marks.has(Marks::MISSING | Marks::DETECTED);
        if cell.number.is_none()
            && !marks.has(Marks::NOT_DETECTED | Marks::LESS | Marks::TRACE)
            && !implied
        {
            return Ok(Err(Reason::NoResult));
        }

        let mut file_unit = cell.unit.or(stated.and_then(Result::ok)).or(name_unit);
        let is_censored = cell.number.is_none() || marks.has(Marks::NOT_DETECTED | Marks::LESS);
        if file_unit.is_none() && is_censored {
            let own_unit = |limit: Option<Bound>| limit?.1;
            file_unit = own_unit(limits[0])
                .or(own_unit(limits[1]))
                .or_else(|| self.facts.column_unit(self.layout, value));
        }
        let file_unit = file_unit.or(self.facts.unit);
        self.tally.used_file_unit |= file_unit.is_some();
        let given_matrix = subject.matrix.or(self.codes.options.matrix);
        let has_no_number =
            cell.number.is_none_or(|number| number == 0.0) && matches!(limits, [None, None]);
        let any_unit = given_matrix.filter(|_| has_no_number).map(|matrix| {
            if matrix == Matrix::Water {
                Unit::NG_PER_L
            } else {
                Unit::NG_PER_G
            }
        });
        let Some(unit) = file_unit.or(self.codes.options.units).or(any_unit) else {
            return Err(Error::MissingUnits {
                at: Box::new(row.location_of(value.column)),
            });
        };
        let matrix = match (given_matrix, unit.per) {
            (Some(matrix), _) if matrix != Matrix::Solid || !subject.is_creature => matrix,
            (_, Per::Volume) => Matrix::Water,
            _ if subject.is_creature => Matrix::Tissue,
            (_, Per::Mass) => Matrix::Solid,
            (_, Per::Parts) => return Err(row.error(value.column, "is in ppt, ppb or ppm, which differ between water and solids, and no matrix is stated; give it with the matrix option: water, tissue or soil")),
        };
        let matrix = if matrix == Matrix::Tissue && (unit.dry || marks.has(Marks::DRY)) {
            Matrix::DryTissue
        } else {
            matrix
        };
        let Some(number) = unit.convert(cell.number.unwrap_or(0.0), matrix) else {
            return Ok(Err(Reason::OtherUnit));
        };
        let reporting_limit = convert(limits[0], unit, matrix);
        let detection_limit = convert(limits[1], unit, matrix);
        let is_excessive = |number: Option<f64>| number > Some(MAX_CONCENTRATION);
        if is_excessive(Some(number))
            || is_excessive(reporting_limit)
            || is_excessive(detection_limit)
        {
            return Err(row.error(
                value.column,
                "or its limit is more than the mass of the sample; check the number and its unit",
            ));
        }
        self.tally.zeros += usize::from(cell.number == Some(0.0) && !is_censored);
        self.tally.implied += usize::from(
            cell.number.is_none()
                && !marks.has(Marks::NOT_DETECTED | Marks::LESS | Marks::TRACE | Marks::GREATER),
        );
        let (measurement, flags) = measurement(
            number,
            marks,
            reporting_limit,
            detection_limit,
            self.codes.source,
        );
        let reading = Reading {
            analyte,
            measurement,
            detection_limit,
            reporting_limit,
            flags,
        };
        keep(matrix, reading);
        Ok(Ok(()))
    }
}

/// A limit in the unit of the matrix. `unit` is its result's.
#[inline(always)]
fn convert(limit: Option<Bound>, unit: Unit, matrix: Matrix) -> Option<f64> {
    let (number, own) = limit?;
    own.unwrap_or(unit).convert(number, matrix)
}

/// Ten kilograms in a litre, in ng/L.
const MAX_CONCENTRATION: f64 = 1e13;
