//! Interpreting the cells of one result.

use super::cell::{self, Cell};
use super::facts::{SheetFacts, Tally};
use super::layout::{Layout, Quantity, Slot};
use super::marks::{Codes, Marks, Source};
use super::memo::Memo;
use super::subjects::Subject;
use super::{LabOptions, Reason};
use crate::text::{is_placeholder, key, mentions};
use crate::unit::Per;
use crate::{Analyte, Error, Flags, Matrix, Measurement, Reading, Result, Row, Unit};

/// A limit, and its own unit if it has one.
type Bound = (f64, Option<Unit>);
/// A unit, or the reason why results in it are left out.
type Stated = Result<Unit, Reason>;
/// A reading in the unit of its matrix, or the reason why it is left out.
pub(super) type Outcome = Result<(Matrix, Reading), Reason>;

pub(super) struct Interpreter<'a> {
    layout: &'a Layout,
    facts: &'a SheetFacts,
    codes: Codes<'a>,
    marks: Memo<'a, Marks>,
    units: Memo<'a, Option<Stated>>,
    limits: Memo<'a, Option<Cell>>,
    /// Whether a kind of limit is a detection limit, and whether it is an upper limit.
    limit_kinds: Memo<'a, (bool, bool)>,
    pub tally: Tally<'a>,
}

impl<'a> Interpreter<'a> {
    pub fn new(layout: &'a Layout, facts: &'a SheetFacts, options: &'a LabOptions) -> Self {
        let width = layout.results.headers().len();
        Self {
            layout,
            facts,
            codes: Codes {
                source: layout.source,
                options,
            },
            marks: Memo::new(width),
            units: Memo::new(width),
            limits: Memo::new(width),
            limit_kinds: Memo::new(width),
            tally: Tally::default(),
        }
    }

    #[inline]
    fn marks(&mut self, row: Row<'a>, slot: &Slot) -> Marks {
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
    fn unit(&mut self, row: Row<'a>, quantity: &Quantity) -> Option<Stated> {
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
        row: Row<'a>,
        slot: &Slot,
        marks: Marks,
    ) -> Result<([Option<Bound>; 2], bool)> {
        let (mut limits, mut has_own) = ([None; 2], false);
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
            if limits[usize::from(is_detection_limit)].is_some()
                || is_upper && !marks.has(Marks::GREATER)
            {
                continue;
            }
            let (at, column) = (
                limit
                    .row
                    .map_or(row, |index| self.layout.results.row_at(index)),
                limit.quantity.column,
            );
            let cell = match self
                .limits
                .get(at, column, |_| cell::read(at, column, self.codes).ok())
            {
                // Words may stand in for a limit, but a number must be readable.
                Some(None) if at.text(column).starts_with(char::is_numeric) => {
                    Some(cell::read(at, column, self.codes)?)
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
                limits[usize::from(is_detection_limit)] = Some((number, unit));
                has_own |= limit.is_own;
            }
        }
        Ok((limits, has_own))
    }

    #[inline]
    pub fn read(
        &mut self,
        row: Row<'a>,
        slot: &'a Slot,
        analyte: Analyte,
        subject: &Subject<'_>,
        name_unit: Option<Unit>,
    ) -> Result<Outcome> {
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
        let cell = cell::read(row, value.column, self.codes)?;
        marks |= cell.marks;
        // A second form of the result may keep the "<" that the first has lost.
        for other in filled.filter_map(|other| cell::read(row, other.column, self.codes).ok()) {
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
            file_unit = limits
                .iter()
                .flatten()
                .find_map(|(_, unit)| *unit)
                .or_else(|| self.facts.column_unit(self.layout, value));
        }
        let file_unit = file_unit.or(self.facts.unit);
        self.tally.used_file_unit |= file_unit.is_some();
        let given_matrix = subject.matrix.or(self.codes.options.matrix);
        let has_no_number = cell.number.is_none_or(|number| number == 0.0) && limits == [None; 2];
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
        let [reporting_limit, detection_limit] = limits.map(|limit| {
            limit.and_then(|(number, own)| own.unwrap_or(unit).convert(number, matrix))
        });
        if [Some(number), reporting_limit, detection_limit]
            .iter()
            .flatten()
            .any(|number| *number > MAX_CONCENTRATION)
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
        Ok(Ok((
            matrix,
            Reading {
                analyte,
                measurement,
                detection_limit,
                reporting_limit,
                flags,
            },
        )))
    }
}

/// Ten kilograms in a litre, in ng/L.
const MAX_CONCENTRATION: f64 = 1e13;

/// `number` is zero where there is none.
fn measurement(
    number: f64,
    marks: Marks,
    reporting: Option<f64>,
    detection: Option<f64>,
    source: Source,
) -> (Measurement, Flags) {
    // GeoTracker's "<" with J gives an estimate that is less than the reporting limit.
    let is_estimate = source == Source::GeoTracker
        && marks.has(Marks::ESTIMATED)
        && reporting.is_some_and(|limit| number < limit);
    let is_censored = marks.has(Marks::NOT_DETECTED) || marks.has(Marks::LESS) && !is_estimate;
    let given = (number > 0.0).then_some(number);
    let measurement = match given {
        Some(number) if !is_censored => Measurement::Detected(number),
        None if marks.has(Marks::GREATER)
            && let Some(limit) = reporting =>
        {
            Measurement::Detected(limit)
        }
        None if marks.has(Marks::UNDER_DETECTION_LIMIT) => {
            Measurement::BelowLimit(detection.or(reporting))
        }
        None if marks.has(Marks::TRACE) => Measurement::BelowLimit(reporting),
        _ => Measurement::BelowLimit(given.or(reporting).or(detection)),
    };
    let is_detected = measurement.detected().is_some();
    let flags = Flags {
        estimated: marks.has(Marks::ESTIMATED | Marks::TRACE),
        over_range: is_detected && marks.has(Marks::OVER_RANGE),
        greater_than: is_detected && marks.has(Marks::GREATER),
        lab_blank: marks.has(Marks::LAB_BLANK),
        ..Flags::default()
    };
    (measurement, flags)
}
