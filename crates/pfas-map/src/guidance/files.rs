//! Guidance as CSV and GeoJSON files.

use pfas_geo::geo::Coord;
use pfas_geo::{Crs, Transform};
use serde_json::json;

use super::{Pick, Sources, Trace, ZoneRisk};
use crate::outputs::staging::Staging;
use crate::outputs::tables::{self, text};
use crate::{Landscape, Result, Site};

/// A number rounded for a file.
pub fn rounded(value: f64, decimals: i32) -> f64 {
    (value * 10f64.powi(decimals)).round() / 10f64.powi(decimals)
}

/// Longitudes and latitudes, to six decimals. A point that has none gives NaN.
pub fn degrees(
    landscape: &Landscape,
    points: impl IntoIterator<Item = Coord>,
) -> Result<Vec<[f64; 2]>> {
    let moved = Transform::new(landscape.grid().crs(), &Crs::lon_lat())?.points(points)?;
    let pair = |point: Option<Coord>| {
        point.map_or([f64::NAN; 2], |at| [rounded(at.x, 6), rounded(at.y, 6)])
    };
    Ok(moved.into_iter().map(pair).collect())
}

/// A number for a table, which is empty if it is not finite.
fn number(value: f64) -> String {
    if value.is_finite() {
        value.to_string()
    } else {
        String::new()
    }
}

pub fn next_samples(staging: &Staging, landscape: &Landscape, picks: &[Pick]) -> Result<()> {
    const HEADER: [&str; 8] = [
        "rank",
        "longitude",
        "latitude",
        "priority",
        "risk",
        "uncertainty",
        "applicable",
        "nearest_sample_m",
    ];
    let places = degrees(landscape, picks.iter().map(|pick| pick.point))?;
    let row = |(index, (pick, [longitude, latitude])): (usize, (&Pick, [f64; 2]))| {
        [
            (index + 1) as f64,
            longitude,
            latitude,
            rounded(pick.priority, 4),
            rounded(pick.prediction.risk.into(), 4),
            rounded(pick.prediction.uncertainty.into(), 4),
            pick.prediction.applicable.into(),
            pick.apart_m.round(),
        ]
    };
    let rows = Vec::from_iter(picks.iter().zip(places).enumerate().map(row));
    let feature = |row: &[f64; 8]| {
        let mut properties = serde_json::Value::from_iter(HEADER.into_iter().zip(*row));
        (properties["rank"], properties["applicable"]) =
            (json!(row[0] as usize), json!(row[6] as u8));
        json!({"type": "Feature", "geometry": {"type": "Point", "coordinates": row[1..3]}, "properties": properties})
    };
    let collection = json!({
        "type": "FeatureCollection",
        "synthetic": landscape.study().synthetic,
        "features": Vec::from_iter(rows.iter().map(feature)),
    });
    staging.write("next_samples.geojson", format!("{collection:#}\n"))?;
    tables::write(
        staging,
        "next_samples.csv",
        HEADER,
        rows.iter().map(|row| row.map(number)),
    )
}

pub fn unexplained(staging: &Staging, sources: &Sources<'_>, mut sites: Vec<&Site>) -> Result<()> {
    sites.sort_by(|a, b| b.index.total_cmp(&a.index));
    let places = degrees(sources.landscape, sites.iter().map(|site| site.point))?;
    let row = |(site, [longitude, latitude]): (&&Site, [f64; 2])| {
        let nearest = sources.nearest(site.point);
        [
            text(&site.sample.id),
            number(longitude),
            number(latitude),
            number(rounded(site.index, 3)),
            nearest.map_or(String::new(), |link| text(&sources.all()[link.source].name)),
            nearest.map_or(String::new(), |link| number(link.metres.round())),
        ]
    };
    let header = [
        "sample_id",
        "longitude",
        "latitude",
        "times_standard",
        "nearest_facility",
        "nearest_facility_m",
    ];
    tables::write(
        staging,
        "unexplained.csv",
        header,
        sites.iter().zip(places).map(row),
    )
}

pub fn zones(staging: &Staging, zones: &[ZoneRisk]) -> Result<()> {
    let row = |zone: &ZoneRisk| {
        let [area, risk, called, applicable] = [
            zone.mapped_km2,
            zone.mean_risk,
            zone.share_called,
            zone.share_applicable,
        ]
        .map(|value| number(rounded(value, 4)));
        [
            text(&zone.name),
            area,
            risk,
            called,
            applicable,
            zone.samples.to_string(),
            zone.samples_above.to_string(),
        ]
    };
    let header = [
        "zone",
        "mapped_km2",
        "mean_risk",
        "share_called",
        "share_applicable",
        "samples",
        "samples_above",
    ];
    tables::write(staging, "zones.csv", header, zones.iter().map(row))
}

/// A row for each lead, and one with no facility for a sample that has none.
pub fn leads(
    staging: &Staging,
    sources: &Sources<'_>,
    sites: &[Site],
    traces: &[Trace],
) -> Result<()> {
    let mut rows = Vec::new();
    for Trace {
        site,
        resemblance,
        leads,
    } in traces
    {
        for rank in 0..leads.len().max(1) {
            let [rank, facility, kinds, relation, metres, matches] =
                leads.get(rank).map_or_else(Default::default, |lead| {
                    [
                        (rank + 1).to_string(),
                        text(&sources.all()[lead.link.source].name),
                        text(&sources.kinds(lead.link.source)),
                        if lead.upstream { "upstream" } else { "near" }.into(),
                        number(lead.link.metres.round()),
                        u8::from(lead.matches).to_string(),
                    ]
                });
            rows.push([
                text(&sites[*site].sample.id),
                number(rounded(sites[*site].index, 3)),
                text(resemblance.source_type.as_deref().unwrap_or_default()),
                rank,
                facility,
                kinds,
                relation,
                metres,
                matches,
                text(&resemblance.note),
            ]);
        }
    }
    let header = [
        "sample_id",
        "times_standard",
        "source_type",
        "rank",
        "facility",
        "facility_type",
        "relation",
        "distance_m",
        "type_matches",
        "note",
    ];
    tables::write(staging, "leads.csv", header, rows)
}
