//! The facilities of a study, by group.

use std::collections::HashMap;

use pfas_chem::{Column, Row, Table};
use pfas_geo::Grid;
use pfas_geo::distance::PointSet;
use pfas_geo::geo::{Coord, Intersects, Rect};

use super::locations::Misplaced;
use crate::study::{FacilityTable, Group};
use crate::{Error, Exclusion, Result, Study};

/// Members of a group that are this near each other are one facility, listed twice.
const SAME_PLACE_M: f64 = 200.0;
const MAX_GROUPS: usize = 200;

/// One facility.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Facility {
    /// Its name, which may be empty.
    pub name: String,
    /// Its place, in the grid's coordinates.
    pub point: Coord,
}

/// The facilities of one kind that were open by the study's year, in the region or near it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FacilityGroup {
    /// The group's name in the study.
    pub name: String,
    /// The members; at least one.
    pub members: Vec<Facility>,
    /// Their places, in the same order.
    pub points: PointSet,
}

/// Reads every table. Rows of no group, and rows far from the grid, are simply not part of the study.
pub fn read(
    study: &Study,
    grid: &Grid,
    exclusions: &mut Vec<Exclusion>,
) -> Result<Vec<FacilityGroup>> {
    let limit = format!("a study needs from 1 to {MAX_GROUPS} [groups]");
    study.require((1..=MAX_GROUPS).contains(&study.groups.len()), limit)?;
    let reach = study
        .features
        .radii_m
        .iter()
        .fold(study.features.max_distance_m, |a, &b| a.max(b));
    let margin = Coord { x: reach, y: reach };
    let bounds = Rect::new(grid.bounds().min() - margin, grid.bounds().max() + margin);

    let mut members = vec![Vec::new(); study.groups.len()];
    for source in &study.facilities {
        let options = source.coordinates.table_options(source.sheet.as_deref());
        let table = Table::read(study.locate(&source.file), &options)?;
        let columns = Columns::find(study, source, &table)?;
        let (rows, groups): (Vec<_>, Vec<_>) = table
            .rows()
            .map(|row| (row, columns.groups_of(study, source, &row)))
            .filter(|(_, groups)| !groups.is_empty())
            .unzip();
        let places = source
            .coordinates
            .place(&table, &rows, grid.crs(), |point| bounds.intersects(&point))?;
        if !places.iter().any(Result::is_ok) {
            let problem = if rows.is_empty() {
                "no row matches any of the study's groups".into()
            } else {
                format!(
                    "no facility of the study's groups is within {:.0} km of the region",
                    reach / 1e3
                )
            };
            return Err(Error::input(&table.location().file, problem));
        }
        for ((row, groups), place) in rows.iter().zip(groups).zip(places) {
            let name = columns.name.map_or("", |column| row.text(column));
            let opened = columns
                .opened
                .map(|column| row.year(column))
                .transpose()?
                .flatten();
            match place {
                Err(Misplaced::Outside) => {}
                Err(fault) => exclusions.push(Exclusion::new(row.location(), name, fault)),
                Ok(_) if opened.is_some_and(|year| year > study.year) => {
                    exclusions.push(Exclusion::new(
                        row.location(),
                        name,
                        format_args!("opened after {}", study.year),
                    ));
                }
                Ok(point) => groups.iter().for_each(|&g| {
                    members[g].push(Facility {
                        name: name.into(),
                        point,
                    })
                }),
            }
        }
    }

    let group = |(name, members): (&String, Vec<Facility>)| {
        let problem = format!(
            "the facility group {name:?} has no member that was open by {} within {:.0} km of the \
             region; check its codes or remove it",
            study.year,
            reach / 1e3
        );
        study.require(!members.is_empty(), problem)?;
        let members = without_repeats(members);
        let points = PointSet::new(grid.crs(), members.iter().map(|member| member.point))?;
        Ok(FacilityGroup {
            name: name.clone(),
            members,
            points,
        })
    };
    study.groups.keys().zip(members).map(group).collect()
}

/// The places of the facilities that count as dischargers.
pub fn discharging(study: &Study, groups: &[FacilityGroup]) -> impl Iterator<Item = Coord> {
    let groups = groups
        .iter()
        .filter(|group| study.groups[&group.name].discharger);
    groups
        .flat_map(|group| &group.members)
        .map(|member| member.point)
}

/// Keeps one of each cluster, whatever the order of the rows.
fn without_repeats(mut members: Vec<Facility>) -> Vec<Facility> {
    members.sort_by(|a, b| {
        let by_place = a
            .point
            .x
            .total_cmp(&b.point.x)
            .then(a.point.y.total_cmp(&b.point.y));
        by_place.then_with(|| a.name.cmp(&b.name))
    });
    let mut kept = HashMap::<(i64, i64), Vec<Coord>>::new();
    members.retain(|&Facility { point, .. }| {
        let [x, y] = [point.x, point.y].map(|value| (value / SAME_PLACE_M).floor() as i64);
        let is_new = !(0..9)
            .filter_map(|i| kept.get(&(x + i / 3 - 1, y + i % 3 - 1)))
            .flatten()
            .any(|other| (other.x - point.x).hypot(other.y - point.y) < SAME_PLACE_M);
        if is_new {
            kept.entry((x, y)).or_default().push(point);
        }
        is_new
    });
    members
}

struct Columns {
    name: Option<Column>,
    sic: Option<Column>,
    naics: Option<Column>,
    kind: Option<Column>,
    opened: Option<Column>,
}

impl Columns {
    fn find(study: &Study, source: &FacilityTable, table: &Table) -> Result<Self> {
        if let Some(group) = &source.group {
            let problem = format!(
                "{} names the group {group:?}; add [groups.{group}]",
                source.file.display()
            );
            study.require(study.groups.contains_key(group), problem)?;
        }
        let find = |given: &Option<String>, usual: &[&str]| match given {
            Some(name) => table.require(name).map(Some),
            None => Ok(usual.iter().find_map(|name| table.column(name))),
        };
        Ok(Self {
            name: find(
                &source.name_column,
                &[
                    "name",
                    "facility name",
                    "fac name",
                    "site name",
                    "landfill name",
                    "facility",
                ],
            )?,
            sic: find(
                &source.sic_column,
                &[
                    "sic",
                    "sic code",
                    "sic codes",
                    "fac sic codes",
                    "primary sic",
                ],
            )?,
            naics: find(
                &source.naics_column,
                &[
                    "naics",
                    "naics code",
                    "naics codes",
                    "fac naics codes",
                    "primary naics",
                ],
            )?,
            kind: find(
                &source.type_column,
                &["type", "facility type", "industry", "category"],
            )?,
            opened: find(
                &source.opened_column,
                &[
                    "opened",
                    "year opened",
                    "date opened",
                    "open date",
                    "start year",
                    "start date",
                    "year landfill opened",
                ],
            )?,
        })
    }

    fn groups_of(&self, study: &Study, source: &FacilityTable, row: &Row<'_>) -> Vec<usize> {
        let text = |column: Option<Column>| column.map_or("", |column| row.text(column));
        // A spreadsheet drops the zero that starts an SIC code.
        let sic: Vec<_> = codes(text(self.sic))
            .map(|code| format!("{code:0>4}"))
            .collect();
        let naics: Vec<_> = codes(text(self.naics)).map(String::from).collect();
        let kind = text(self.kind).to_lowercase();
        let starts = |codes: &[String], prefixes: &[String]| {
            codes
                .iter()
                .any(|code| prefixes.iter().any(|prefix| code.starts_with(prefix)))
        };
        let matches = |(name, group): (&String, &Group)| {
            source.group.as_ref() == Some(name)
                || starts(&sic, &group.sic)
                || starts(&naics, &group.naics)
                || group
                    .types
                    .iter()
                    .any(|wanted| wanted.trim().to_lowercase() == kind)
        };
        study
            .groups
            .iter()
            .enumerate()
            .filter(|&(_, entry)| matches(entry))
            .map(|(g, _)| g)
            .collect()
    }
}

/// The codes in a cell, which may list several or end in `.0`.
fn codes(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_digit())
        .filter(|code| code.bytes().any(|digit| digit != b'0'))
}
