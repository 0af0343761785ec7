//! Diagnostic ratios.

use std::fmt;

use pfas_chem::{Analyte, Measurement, Sample};
use serde::Serialize;

/// The ratios that are reported, as numerator and denominator: an analyte or a family.
pub const RATIOS: [(&str, &str); 7] = [
    ("PFOS", "PFHxS"),
    ("PFOA", "PFOS"),
    ("PFHxA", "PFOA"),
    ("PFNA", "PFOA"),
    ("PFBS", "PFOS"),
    ("6:2FTS", "PFOS"),
    ("PFCA", "PFSA"),
];

/// A ratio by mass. It is a value and no verdict: no cut-off between sources is established.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ratio {
    /// Both terms were detected.
    Value(f64),
    /// The numerator was below a stated limit.
    LessThan(f64),
    /// The denominator was below a stated limit.
    GreaterThan(f64),
    /// A term was not analysed, or the results give no bound.
    Unknown,
}

/// A sample's [`RATIOS`], in order. A family's term is the sum of its detects.
pub fn ratios(sample: &Sample) -> [Ratio; RATIOS.len()] {
    use Measurement::{BelowLimit, Detected};
    RATIOS.map(
        |(above, below)| match (term(sample, above), term(sample, below)) {
            (Detected(above), Detected(below)) if below > 0.0 => Ratio::Value(above / below),
            (BelowLimit(Some(above)), Detected(below)) if above > 0.0 && below > 0.0 => {
                Ratio::LessThan(above / below)
            }
            (Detected(above), BelowLimit(Some(below))) if below > 0.0 => {
                Ratio::GreaterThan(above / below)
            }
            _ => Ratio::Unknown,
        },
    )
}

fn term(sample: &Sample, name: &str) -> Measurement {
    if !Analyte::all().any(|analyte| analyte.class() == name) {
        return Analyte::find(name).map_or(Measurement::NotAnalysed, |analyte| sample.get(analyte));
    }
    let family = sample
        .readings()
        .iter()
        .filter(|reading| reading.analyte.class() == name);
    let sum = family
        .filter_map(|reading| reading.measurement.detected())
        .reduce(|a, b| a + b);
    sum.map_or(Measurement::BelowLimit(None), Measurement::Detected)
}

/// To three significant figures, with `<` or `>` for a bound, and nothing if unknown.
impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sign, value) = match *self {
            Self::Value(value) => ("", value),
            Self::LessThan(value) => ("<", value),
            Self::GreaterThan(value) => (">", value),
            Self::Unknown => return Ok(()),
        };
        let decimals = if value > 0.0 {
            (2.0 - value.log10().floor()).clamp(0.0, 12.0)
        } else {
            0.0
        };
        write!(f, "{sign}{value:.*}", decimals as usize)
    }
}
