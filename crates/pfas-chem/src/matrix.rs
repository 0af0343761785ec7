//! What a sample is made of.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::text::{among, key, mentions, words};

/// What a sample is made of, which fixes the unit of its concentrations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(try_from = "String", rename_all = "snake_case")]
pub enum Matrix {
    /// Any water, including wastewater and leachate, in ng/L.
    Water,
    /// Fish or other tissue, in ng/g wet weight.
    Tissue,
    /// Tissue in ng/g dry weight, to which wet-weight standards do not apply.
    DryTissue,
    /// Soil, sediment or sludge, in ng/g.
    Soil,
    /// Something reported by mass, in ng/g, where the file does not say what.
    Solid,
}

impl Matrix {
    /// The unit of every concentration in this matrix: `ng/L` or `ng/g`.
    pub fn unit(self) -> &'static str {
        if self == Self::Water { "ng/L" } else { "ng/g" }
    }

    /// Reads a matrix code or description.
    pub(crate) fn recognise(text: &str) -> Option<Self> {
        let (whole, words) = (key(text), words(text));
        let has = |list| words.iter().any(|word| among(word, list));
        if whole == "drytissue" {
            Some(Self::DryTissue)
        } else if among(&whole, "w wg ws ww wp wq wl wx gw sw dw aq npw h2o h20")
            || has(
                "water waters groundwater wastewater stormwater surfacewater drinkingwater porewater seawater freshwater aqueous liquid leachate effluent influent",
            )
        {
            Some(Self::Water)
        } else if among(&whole, "ta tf")
            || mentions(
                &whole,
                "tissue fish fillet filet biota wholebody muscle liver",
            )
        {
            Some(Self::Tissue)
        } else if among(&whole, "so se sl sq sed")
            || mentions(&whole, "soil sediment sludge biosolid compost")
        {
            Some(Self::Soil)
        } else {
            has("solid solids").then_some(Self::Solid)
        }
    }
}

impl FromStr for Matrix {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::recognise(name).ok_or_else(|| Error::Unknown {
            kind: "matrix",
            name: name.to_owned(),
            known: "water, tissue, dry_tissue, soil or solid".to_owned(),
        })
    }
}

impl TryFrom<String> for Matrix {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}

impl fmt::Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Water => "water",
            Self::Tissue => "tissue",
            Self::DryTissue => "dry_tissue",
            Self::Soil => "soil",
            Self::Solid => "solid",
        })
    }
}
