//! Points on a plane or a sphere, held in three dimensions so that one search tree serves both.

use pfas_geo::geo::Coord;
use serde::{Deserialize, Serialize};

use crate::error::{Result, require, require_equal};

/// The Earth's mean radius in metres.
const RADIUS: f64 = 6_371_008.8;
const MAX_POINTS: usize = 10_000_000;
/// Squares of coordinates and values stay finite far past this.
const LARGEST: f64 = 1e100;

/// How the distance between two points (x, y) is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Distance {
    /// In a straight line, in the units of projected coordinates. Not for degrees.
    Planar,
    /// In metres over a spherical Earth, between (longitude, latitude) in degrees.
    GreatCircle,
}

pub(super) type Position = [f64; 3];

/// A distinct location and the mean of its values.
#[derive(Debug, Clone, Copy)]
pub(super) struct Site {
    pub point: (f64, f64),
    pub position: Position,
    pub value: f64,
}

impl Distance {
    /// Checks a point, and gives each place one spelling.
    pub(super) fn settle(self, index: usize, point: Coord) -> Result<(f64, f64)> {
        let (x, y) = point.x_y();
        let name = format_args!("point {index}");
        // Adding 0 turns -0 into 0.
        if self == Self::Planar {
            require(
                x.abs() < LARGEST && y.abs() < LARGEST,
                name,
                (x, y),
                "finite",
            )?;
            return Ok((x + 0.0, y + 0.0));
        }
        let expected = "a longitude and latitude in degrees (is it projected, or swapped?)";
        require(
            (-180.0..=360.0).contains(&x) && y.abs() <= 90.0,
            name,
            (x, y),
            expected,
        )?;
        let x = if x >= 180.0 { x - 360.0 } else { x + 0.0 };
        Ok((if y.abs() == 90.0 { 0.0 } else { x }, y + 0.0))
    }

    pub(super) fn position(self, (x, y): (f64, f64)) -> Position {
        if self == Self::Planar {
            return [x, y, 0.0];
        }
        let ((east, greenwich), (up, out)) = (x.to_radians().sin_cos(), y.to_radians().sin_cos());
        [out * greenwich, out * east, up].map(|part| RADIUS * part)
    }

    /// The distance between points that are `chord` apart in a straight line.
    #[inline(always)]
    pub(super) fn of_chord(self, chord: f64) -> f64 {
        match self {
            Self::Planar => chord,
            Self::GreatCircle => 2.0 * RADIUS * (chord / (2.0 * RADIUS)).min(1.0).asin(),
        }
    }

    #[inline(always)]
    pub(super) fn between(self, a: Position, b: Position) -> f64 {
        self.of_chord(chord(a, b))
    }

    /// The longest distance that there can be.
    pub(super) fn longest(self) -> f64 {
        self.of_chord(f64::INFINITY)
    }

    /// The distinct locations, in order of x and then y.
    pub(super) fn sites(
        self,
        points: &[impl Into<Coord> + Copy],
        values: &[f64],
    ) -> Result<Vec<Site>> {
        let count = points.len();
        require(
            (1..=MAX_POINTS).contains(&count),
            "the number of points",
            count,
            "from 1 to 10 million",
        )?;
        require_equal("the number of values", values.len(), count)?;
        let mut rows = Vec::with_capacity(count);
        for (index, (&point, &value)) in points.iter().zip(values).enumerate() {
            require(
                value.abs() < LARGEST,
                format_args!("value {index}"),
                value,
                "finite",
            )?;
            rows.push((self.settle(index, point.into())?, value));
        }
        rows.sort_by(|a, b| a.partial_cmp(b).expect("all are finite"));
        let site = |same: &[((f64, f64), f64)]| {
            let (point, least) = same[0];
            let excess: f64 = same.iter().map(|row| row.1 - least).sum();
            Site {
                point,
                position: self.position(point),
                value: least + excess / same.len() as f64,
            }
        };
        Ok(rows.chunk_by(|a, b| a.0 == b.0).map(site).collect())
    }
}

#[inline(always)]
pub(super) fn chord(a: Position, b: Position) -> f64 {
    let (x, y, z) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    (x * x + y * y + z * z).sqrt()
}

/// The low and high corners of the box around some positions.
pub(super) fn bounds(positions: impl Iterator<Item = Position>) -> [Position; 2] {
    let (mut low, mut high) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
    for position in positions {
        low = [0, 1, 2].map(|axis| low[axis].min(position[axis]));
        high = [0, 1, 2].map(|axis| high[axis].max(position[axis]));
    }
    [low, high]
}

/// The diagonal of the box around the sites.
pub(super) fn extent(sites: &[Site]) -> f64 {
    let [low, high] = bounds(sites.iter().map(|site| site.position));
    chord(low, high)
}
