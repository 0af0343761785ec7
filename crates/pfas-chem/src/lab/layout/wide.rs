//! Tables with one sample a row.

use std::collections::{BTreeSet, HashMap};

use super::contents::{glance, holds_flags};
use super::header::{self, Named};
use super::preamble::{labels, read_preamble};
use super::{Layout, Shape, Slot, headings, source};
use crate::lab::cell::looks_like_result;
use crate::lab::marks::phrase;
use crate::lab::names::{Isomers, Names, is_geotracker_code};
use crate::lab::roles::{Heading, Role};
use crate::lab::{LabOptions, Reason};
use crate::table::HEADER_SEARCH;
use crate::table::grid::Grid;
use crate::text::key;
use crate::{Column, Error, MAX_COLUMNS, Result, Table, Unit};

/// The row that names the most analytes, over results, and how many it names.
pub(super) fn find_header(grid: &Grid, names: &Names) -> Option<(usize, usize)> {
    let mut best = None;
    let mut seen = HashMap::new();
    for row in 0..grid.height().min(HEADER_SEARCH) {
        if seen.len() > MAX_COLUMNS as usize {
            break;
        }
        let found = grid.row(row).enumerate().filter_map(|(column, cell)| {
            let read = || Some(header::read(column, cell, names).ok()??.identity.ok()?.0);
            Some((column, (*seen.entry(cell).or_insert_with(read))?))
        });
        let (columns, analytes): (Vec<_>, BTreeSet<_>) = found.unzip();
        // One name beside numbers is a row of a table with analytes down.
        if analytes.is_empty()
            || analytes.len() == 1 && grid.row(row).skip(columns[0] + 1).any(looks_like_result)
        {
            continue;
        }
        let over_results = columns
            .iter()
            .any(|&column| glance(grid, row, column).into_iter().any(looks_like_result));
        let rank = (analytes.len(), grid.filled(row));
        if (over_results || analytes.len() > 1) && best.is_none_or(|(_, other)| rank > other) {
            best = Some((row, rank));
        }
        if over_results && analytes.len() > 3 {
            break;
        }
    }
    best.map(|(row, (analytes, _))| (row, analytes))
}

pub(super) fn layout(
    grid: Grid,
    header: usize,
    options: &LabOptions,
    mut names: Names,
) -> Result<Layout> {
    names.geotracker = grid
        .row(header)
        .any(|cell| is_geotracker_code(&Unit::take_from(cell).1));
    let labels = labels(&grid, header, &names);
    let mut headings = headings(labels.iter().map(String::as_str), options);
    let (mut values, mut companions) = (Vec::new(), Vec::new());
    for (column, label) in labels.iter().enumerate() {
        let fault = |problem| {
            Error::format(
                grid.locate(header, Some(label)),
                format!("the header {problem}"),
            )
        };
        if let Some(mut named) = header::read(column, label, &names).map_err(fault)? {
            if named.identity == Err(Reason::UnknownAnalyte)
                && let Some(analyte) = header::leading_analyte(label)
                && holds_flags(&grid, header, column)
            {
                (named.identity, named.heading.role) =
                    (Ok((analyte, Isomers::All)), Some(Role::Qualifier));
            }
            headings[column].role = None;
            if named.heading.is(Role::Value) {
                &mut values
            } else {
                &mut companions
            }
            .push(named);
        }
    }
    if values.is_empty() {
        let detail = "the headers name PFAS, but only for flags or limits".to_owned();
        return Err(Error::NoResults {
            at: Box::new(grid.origin),
            detail,
        });
    }
    let mut own = companion_columns(&grid, header, &values, &companions, &mut headings);
    let between = values
        .first()
        .zip(values.last())
        .map_or(0..0, |(first, last)| {
            first.heading.column.0..last.heading.column.0
        });
    let mut taken = vec![false; labels.len()];
    for heading in values
        .iter()
        .chain(&companions)
        .map(|named| &named.heading)
        .chain(own.iter().flatten())
    {
        taken[heading.column.0] = true;
    }
    for column in between.filter(|&column| {
        !taken[column] && headings[column].role.is_none() && !labels[column].is_empty()
    }) {
        if glance(&grid, header, column)
            .into_iter()
            .any(looks_like_result)
        {
            values.push(Named {
                name: labels[column].clone(),
                identity: Err(Reason::UnknownAnalyte),
                heading: headings[column].clone(),
            });
            own.push(Vec::new());
        }
    }

    // A qualifier column that stands apart from the analytes cannot be laid on any one of them.
    let shared: Vec<_> = headings
        .iter()
        .filter(|heading| {
            heading
                .role
                .is_some_and(|role| role.accompanies() && !role.is_flag() || values.len() == 1)
        })
        .cloned()
        .collect();
    let mut slots: Vec<_> = values
        .into_iter()
        .zip(&own)
        .map(|(value, own)| Slot {
            analyte: Some((value.identity, value.name)),
            ..Slot::new(&[&value.heading], own, &shared)
        })
        .collect();
    slots.sort_by_key(|slot| slot.values[0].column.0);
    read_preamble(&grid, header, &mut slots, &names)?;
    let source = source(labels.iter().map(String::as_str));
    let table = Table::with_labels(grid, header, labels);
    Ok(Layout {
        shape: Shape::Wide,
        samples: table.clone(),
        results: table,
        slots,
        name_columns: Vec::new(),
        cas_column: None,
        headings,
        names,
        source,
    })
}

/// For each column of values, the columns of its flags and limits: those that bear its name, and
/// those next to it that bear none.
fn companion_columns(
    grid: &Grid,
    header: usize,
    values: &[Named],
    named: &[Named],
    headings: &mut [Heading],
) -> Vec<Vec<Heading>> {
    let mut own = vec![Vec::new(); values.len()];
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (at, value) in values.iter().enumerate() {
        by_name
            .entry(value.identity.map_err(|_| key(&value.name)))
            .or_default()
            .push(at);
    }
    for companion in named {
        let namesakes = by_name
            .get(&companion.identity.map_err(|_| key(&companion.name)))
            .into_iter()
            .flatten();
        if let Some(&at) = namesakes.min_by_key(|&&at| {
            (values[at].heading.column.0 + 1).abs_diff(companion.heading.column.0 + 1)
        }) {
            own[at].push(companion.heading.clone());
        }
    }
    for heading in headings
        .iter_mut()
        .filter(|heading| grid.cell(header, heading.column.0).is_empty() && heading.role.is_none())
    {
        let is_code =
            |cell: &&str| cell.len() <= 6 && !cell.starts_with(|c: char| c.is_ascii_digit());
        let cells = glance(grid, header, heading.column.0);
        let beside_value = values
            .iter()
            .any(|value| value.heading.column.0.abs_diff(heading.column.0) == 1);
        if beside_value
            && heading.column.0 > 0
            && !cells.is_empty()
            && cells.iter().all(is_code)
            && !named
                .iter()
                .any(|named| named.heading.column == heading.column)
        {
            heading.role = Some(Role::Qualifier);
        }
    }
    for heading in headings.iter_mut().filter(|heading| heading.role.is_none()) {
        let Column(column) = heading.column;
        let is_named = || {
            values
                .iter()
                .chain(named)
                .any(|other| other.heading.column.0 == column)
        };
        // Codes only: a column of ND may be an unknown analyte's.
        if holds_flags(grid, header, column)
            && !glance(grid, header, column)
                .iter()
                .any(|cell| phrase(cell).is_some())
            && !is_named()
        {
            heading.role = Some(Role::Qualifier);
        }
    }
    let accompanies = |heading: &&Heading| heading.role.is_some_and(Role::accompanies);
    let is_qualifier = |column: Option<usize>| {
        column
            .and_then(|column| headings.get(column))
            .is_some_and(|heading| heading.is(Role::Qualifier))
    };
    let known = || values.iter().map(|value| value.heading.column.0);
    let signs_lead = known().all(|column| is_qualifier(column.checked_sub(1)))
        && !is_qualifier(known().next_back().map(|column| column + 1));
    for (at, column) in known().enumerate() {
        let following = headings[column + 1..].iter().take_while(accompanies);
        // A single Units column after the last analyte is for them all.
        let is_repeated = |heading: &&Heading| {
            heading.is(Role::Qualifier)
                || headings
                    .iter()
                    .filter(|other| other.role == heading.role)
                    .nth(1)
                    .is_some()
        };
        own[at].extend(
            following
                .filter(is_repeated)
                .filter(|heading| !(signs_lead && heading.is(Role::Qualifier)))
                .cloned(),
        );
        if signs_lead {
            own[at].push(headings[column - 1].clone());
        }
    }
    for heading in own.iter().flatten() {
        headings[heading.column.0].role = None;
    }
    own
}
