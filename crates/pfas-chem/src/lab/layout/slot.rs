//! The cells that make up one result.

use crate::lab::names::Identity;
use crate::lab::roles::{Heading, Role, columns, having};
use crate::{Column, Unit};

/// A column of numbers, and where their unit is.
#[derive(Clone, Debug)]
pub(in crate::lab) struct Quantity {
    pub column: Column,
    pub unit_columns: Vec<Column>,
    /// From the header.
    pub unit: Option<Unit>,
}

#[derive(Clone, Debug)]
pub(in crate::lab) struct Limit {
    pub quantity: Quantity,
    pub is_detection_limit: bool,
    /// A column that says which limit it is, row by row.
    pub kind_column: Option<Column>,
    /// The row of the grid, if one row gives the limit for all.
    pub row: Option<usize>,
    /// Whether it belongs to this result alone, and so shows that there was an analysis.
    pub is_own: bool,
}

/// One result in each row. A long table has one slot, a wide table one for each analyte, and a
/// table with analytes down one for each sample.
#[derive(Clone, Debug)]
pub(in crate::lab) struct Slot {
    /// The analyte and its name, if the header gives them.
    pub analyte: Option<(Identity, String)>,
    /// The row of the table of samples, if the header gives the sample.
    pub sample: Option<usize>,
    /// The first that is filled holds the result. There is at least one.
    pub values: Vec<Quantity>,
    /// Best first.
    pub limits: Vec<Limit>,
    pub marks: Vec<(Column, Role)>,
}

/// How alike two headers are: the length of their common start, then whether they end alike.
fn kinship(first: &Heading, second: &Heading) -> (usize, bool) {
    let common = first
        .key
        .bytes()
        .zip(second.key.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    (
        common,
        first.key.bytes().last() == second.key.bytes().last(),
    )
}

impl Slot {
    pub fn uses(&self, column: Column) -> bool {
        let quantities = self
            .values
            .iter()
            .chain(self.limits.iter().map(|limit| &limit.quantity));
        let mut numbers =
            quantities.flat_map(|quantity| quantity.unit_columns.iter().chain([&quantity.column]));
        numbers.any(|used| *used == column) || self.marks.iter().any(|(used, _)| *used == column)
    }

    /// `own` are the columns about this result alone, and `shared` those about all in the row.
    pub fn new(values: &[&Heading], own: &[Heading], shared: &[Heading]) -> Self {
        let all: Vec<_> = own.iter().chain(shared).cloned().collect();
        let units = |of: &Heading, role: Role| {
            let mut found = having(&all, role);
            found.sort_by_key(|unit| {
                (
                    !own.iter().any(|heading| heading.column == unit.column),
                    std::cmp::Reverse(kinship(of, unit)),
                )
            });
            found
        };
        let quantity = |heading: &Heading, units: Vec<&Heading>| Quantity {
            column: heading.column,
            unit_columns: units.iter().map(|unit| unit.column).collect(),
            unit: heading.unit,
        };
        let mut limits = Vec::new();
        for (headings, is_own) in [(own, true), (shared, false)] {
            for limit in [Role::ReportingLimit, Role::DetectionLimit]
                .into_iter()
                .flat_map(|role| having(headings, role))
            {
                // EQuIS's REPORT_RESULT_LIMIT is in REPORT_RESULT_UNIT, whatever the other limits are in.
                let kindred = units(limit, Role::Unit)
                    .into_iter()
                    .filter(|unit| kinship(limit, unit).0 > "report".len());
                let kinds = units(limit, Role::LimitType);
                // Without a column to say which they are, these may be the bounds of a recovery.
                if kinds.is_empty() && matches!(limit.key.as_str(), "highlimit" | "lowlimit") {
                    continue;
                }
                limits.push(Limit {
                    quantity: quantity(
                        limit,
                        kindred
                            .chain(units(limit, Role::LimitUnit))
                            .take(1)
                            .collect(),
                    ),
                    is_detection_limit: limit.is(Role::DetectionLimit),
                    kind_column: kinds
                        .first()
                        .filter(|kind| kinship(limit, kind).0 > 0)
                        .map(|kind| kind.column),
                    row: None,
                    is_own,
                });
            }
        }
        let marking = [
            Role::Qualifier,
            Role::Status,
            Role::Detected,
            Role::Censored,
            Role::Reportable,
            Role::Method,
        ];
        Self {
            analyte: None,
            sample: None,
            values: values
                .iter()
                .map(|value| {
                    quantity(
                        value,
                        if value.unit.is_some() {
                            Vec::new()
                        } else {
                            units(value, Role::Unit)
                        },
                    )
                })
                .collect(),
            limits,
            marks: marking
                .into_iter()
                .flat_map(|role| {
                    columns(&all, &[role])
                        .into_iter()
                        .map(move |column| (column, role))
                })
                .collect(),
        }
    }
}
