use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Direction, Flow};
use crate::raster::whole_number;

/// How a program numbers the eight directions.
///
/// The caller must name it, since it cannot be told from the values: ESRI and WhiteboxTools use
/// the same codes turned by 45 degrees, and so do TauDEM and GRASS. NaN, and a file's own nodata
/// value, are missing in all of them. With serde the names are in lower case.
///
/// | | E | SE | S | SW | W | NW | N | NE | Sink | Missing |
/// |---|---|---|---|---|---|---|---|---|---|---|
/// | `Esri` | 1 | 2 | 4 | 8 | 16 | 32 | 64 | 128 | any other of 0 to 255 | |
/// | `HydroSheds`, `Merit` | 1 | 2 | 4 | 8 | 16 | 32 | 64 | 128, -128 | 0, -1, 255 | -9, 247 |
/// | `Whitebox` | 2 | 4 | 8 | 16 | 32 | 64 | 128 | 1 | 0 | -32768 |
/// | `TauDem` | 1 | 8 | 7 | 6 | 5 | 4 | 3 | 2 | | -32768 |
/// | `Grass` (either sign) | 8 | 7 | 6 | 5 | 4 | 3 | 2 | 1 | 0 | |
/// | `Saga` | 2 | 3 | 4 | 5 | 6 | 7 | 0 | 1 | -1, 255 | |
/// | `Ldd` | 6 | 3 | 2 | 1 | 4 | 7 | 8 | 9 | 5 | 255 |
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum D8Encoding {
    /// ArcGIS. A sum of tied directions is a sink, and so are two cells that point at each other.
    Esri,
    /// HydroSHEDS version 1.
    HydroSheds,
    /// MERIT Hydro, in signed or unsigned bytes.
    Merit,
    /// WhiteboxTools' own pointer.
    Whitebox,
    /// TauDEM.
    TauDem,
    /// GRASS `r.watershed`, where a negative code leaves the region.
    Grass,
    /// SAGA, where 0 is north.
    Saga,
    /// PCRaster's local drain direction.
    Ldd,
}

impl D8Encoding {
    /// Every encoding.
    pub const ALL: [Self; 8] = {
        use D8Encoding::*;
        [Esri, HydroSheds, Merit, Whitebox, TauDem, Grass, Saga, Ldd]
    };

    /// The code of a direction.
    pub fn code(self, direction: Direction) -> u8 {
        (match self {
            Self::Esri | Self::HydroSheds | Self::Merit => [1, 2, 4, 8, 16, 32, 64, 128],
            Self::Whitebox => [2, 4, 8, 16, 32, 64, 128, 1],
            Self::TauDem => [1, 8, 7, 6, 5, 4, 3, 2],
            Self::Grass => [8, 7, 6, 5, 4, 3, 2, 1],
            Self::Saga => [2, 3, 4, 5, 6, 7, 0, 1],
            Self::Ldd => [6, 3, 2, 1, 4, 7, 8, 9],
        })[direction.index()]
    }

    /// What a value means, or `None` if it is not a code of this encoding.
    pub fn decode(self, value: f64) -> Option<Flow> {
        use D8Encoding::*;
        if value.is_nan() {
            return Some(Flow::Missing);
        }
        let code = match (self, whole_number(value)?) {
            (Grass, code @ -8..0) | (HydroSheds | Merit, code @ -128) => -code,
            (_, code) => code,
        };
        if let Some(direction) = Direction::ALL
            .into_iter()
            .find(|&d| i32::from(self.code(d)) == code)
        {
            return Some(Flow::To(direction));
        }
        match (self, code) {
            (Esri, 0..=255)
            | (HydroSheds | Merit | Whitebox | Grass, 0)
            | (HydroSheds | Merit | Saga, -1 | 255)
            | (Ldd, 5) => Some(Flow::Sink),
            (HydroSheds | Merit, -9 | 247) | (Whitebox | TauDem, -32768) | (Ldd, 255) => {
                Some(Flow::Missing)
            }
            _ => None,
        }
    }
}

impl fmt::Display for D8Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Esri => "ESRI",
            Self::HydroSheds => "HydroSHEDS",
            Self::Merit => "MERIT Hydro",
            Self::Whitebox => "WhiteboxTools",
            Self::TauDem => "TauDEM",
            Self::Grass => "GRASS",
            Self::Saga => "SAGA",
            Self::Ldd => "PCRaster LDD",
        };
        write!(f, "the {name} D8 encoding")
    }
}
