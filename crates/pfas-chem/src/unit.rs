//! Units of concentration.

use std::ops::Range;
use std::str::FromStr;

use serde::Deserialize;

use crate::text::among;
use crate::{Error, Matrix};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Per {
    Volume,
    Mass,
    /// ppt, ppb and ppm, which need the matrix.
    Parts,
}

/// A unit of concentration, parsed from text such as `ng/L`, `µg/kg dw`, `ng mL-1` or `ppt`.
///
/// ```
/// use pfas_chem::{Matrix, Unit};
///
/// let ppb: Unit = "ppb".parse()?;
/// assert_eq!(ppb.convert(2.0, Matrix::Water), Some(2000.0));
/// assert_eq!(ppb.convert(2.0, Matrix::Tissue), Some(2.0));
/// assert_eq!("ug/L".parse::<Unit>()?.convert(2.0, Matrix::Tissue), None);
/// # Ok::<(), pfas_chem::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
// As one word it is copied much faster than as three bytes.
#[repr(align(4))]
pub struct Unit {
    pub(crate) per: Per,
    /// The power of ten that turns a value into ng/L or ng/kg.
    exponent: i8,
    pub(crate) dry: bool,
}

impl Unit {
    /// Nanograms per litre.
    pub const NG_PER_L: Self = Self {
        per: Per::Volume,
        exponent: 0,
        dry: false,
    };
    /// Nanograms per gram.
    pub const NG_PER_G: Self = Self {
        per: Per::Mass,
        exponent: 3,
        dry: false,
    };

    /// Converts a value to the matrix's own [unit](Matrix::unit). `None` if this unit is by volume
    /// and the matrix by mass, or the reverse.
    #[inline]
    pub fn convert(self, value: f64, matrix: Matrix) -> Option<f64> {
        let exponent = match (self.per, matrix == Matrix::Water) {
            (Per::Volume, false) | (Per::Mass, true) => return None,
            (_, true) => self.exponent,
            (_, false) => self.exponent - 3,
        };
        Some(if exponent == 0 {
            value
        } else {
            round_off(value * 10f64.powi(exponent.into()))
        })
    }

    /// Reads text that is a unit and nothing else, or one unit in two spellings: `ng/L (ppt)`.
    pub(crate) fn recognise(text: &str) -> Option<Self> {
        let (unit, rest) = Self::take_from(text);
        unit.filter(|_| !rest.contains(char::is_alphanumeric))
    }

    /// Finds the unit in a header, and returns the other text.
    pub(crate) fn take_from(text: &str) -> (Option<Self>, String) {
        let mut rest = plain_micro(text);
        let found = Self::find_all(&rest);
        let Some(unit) = Self::agreed(found.iter().map(|(unit, _)| *unit)) else {
            return (None, text.to_owned());
        };
        for (_, span) in found.into_iter().rev() {
            rest.replace_range(span, "");
        }
        (Some(unit), rest.replace("()", "").replace("[]", ""))
    }

    /// The units that a title or a note speaks of, but for those after a number, as in "limit 4 ppt".
    pub(crate) fn mentioned(text: &str) -> Vec<Self> {
        let text = plain_micro(text);
        let follows_amount = |at: usize| {
            let word = text[..at].trim_end().rsplit(' ').next().unwrap_or("");
            // A year or the number of a table is no amount.
            word.parse::<f64>().is_ok()
                && !word.ends_with('.')
                && !(word.len() == 4 && word.starts_with("20"))
        };
        Self::find_all(&text)
            .into_iter()
            .filter(|(_, span)| !follows_amount(span.start))
            .map(|(unit, _)| unit)
            .collect()
    }

    /// The one unit that all of these are. ppt, ppb and ppm agree with their spelt-out forms.
    pub(crate) fn agreed(units: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut units = units.into_iter();
        let first = units.next()?;
        units.try_fold(first, |a, b| {
            let per = if a.per == Per::Parts { b.per } else { a.per };
            (a.exponent == b.exponent && (b.per == per || b.per == Per::Parts)).then_some(Self {
                per,
                dry: a.dry || b.dry,
                ..a
            })
        })
    }

    fn find_all(text: &str) -> Vec<(Self, Range<usize>)> {
        let mut words: Vec<(String, Range<usize>)> = Vec::new();
        for (at, c) in text
            .char_indices()
            .take(1000)
            .filter(|(_, c)| c.is_alphanumeric())
        {
            match words.last_mut() {
                Some((word, span)) if span.end == at => {
                    word.push(c.to_ascii_lowercase());
                    span.end += c.len_utf8();
                }
                _ => words.push((c.to_ascii_lowercase().into(), at..at + c.len_utf8())),
            }
        }
        let (mut found, mut start) = (Vec::new(), 0);
        while start < words.len() {
            let joined = |end: usize| {
                words[start..end]
                    .iter()
                    .map(|(word, _)| word.as_str())
                    .collect::<String>()
            };
            let longest = if words[start].0.starts_with(['p', 'n', 'u', 'm']) {
                words.len().min(start + 4)
            } else {
                start
            };
            let Some((mut end, mut unit)) = (start + 1..=longest)
                .rev()
                .find_map(|end| Some((end, Self::from_letters(&joined(end))?)))
            else {
                start += 1;
                continue;
            };
            while let Some((word, _)) = words
                .get(end)
                .filter(|(word, _)| among(word, "dry dw drywt wet ww wetwt fw weight wt basis d w"))
            {
                unit.dry |= word.starts_with('d');
                end += 1;
            }
            found.push((unit, words[start].1.start..words[end - 1].1.end));
            start = end;
        }
        found
    }

    fn from_letters(text: &str) -> Option<Self> {
        let parts = |exponent| {
            Some(Self {
                per: Per::Parts,
                exponent,
                dry: false,
            })
        };
        match text {
            "ppq" => return parts(-3),
            "ppt" | "partspertrillion" => return parts(0),
            "ppb" | "partsperbillion" => return parts(3),
            "ppm" | "partspermillion" => return parts(6),
            _ => {}
        }
        const MASSES: [(&str, i8); 9] = [
            ("picogram", -3),
            ("nanogram", 0),
            ("microgram", 3),
            ("milligram", 6),
            ("pg", -3),
            ("ng", 0),
            ("ug", 3),
            ("mcg", 3),
            ("mg", 6),
        ];
        let (rest, exponent) = MASSES
            .iter()
            .find_map(|(name, exponent)| Some((text.strip_prefix(name)?, exponent)))?;
        let (per, shift) = match rest
            .trim_start_matches('s')
            .trim_start_matches("per")
            .trim_end_matches(['1', '¹'])
        {
            "l" | "liter" | "litre" => (Per::Volume, 0),
            "ml" | "milliliter" | "millilitre" => (Per::Volume, 3),
            "kg" | "kilogram" => (Per::Mass, 0),
            "g" | "gram" => (Per::Mass, 3),
            _ => return None,
        };
        Some(Self {
            per,
            exponent: exponent + shift,
            dry: false,
        })
    }
}

/// Text with every spelling of micro as `u`. Before a `g`, a character lost in decoding can only
/// have been µ, since the other prefixes are ASCII; and the capital of µ is a Greek Μ.
fn plain_micro(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    text.replace("Âµ", "u")
        .replace(['µ', 'μ', 'Μ'], "u")
        .replace("\u{fffd}g", "ug")
        .replace("\u{fffd}G", "ug")
}

/// Removes the last-digit error of binary arithmetic, so that 0.07 × 100 is 7 and a value at a
/// threshold stays at it in any unit.
pub(crate) fn round_off(value: f64) -> f64 {
    let scale = if value < 1e3 { 1e12 } else { 1e6 };
    let rounded = (value * scale).round() / scale;
    if (rounded - value).abs() <= 8.0 * f64::EPSILON * value {
        rounded
    } else {
        value
    }
}

impl FromStr for Unit {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::recognise(name).ok_or_else(|| Error::Unknown {
            kind: "unit",
            name: name.to_owned(),
            known: "pg, ng, ug or mg per L, mL, g or kg (such as ng/L), or ppt, ppb or ppm"
                .to_owned(),
        })
    }
}

impl TryFrom<String> for Unit {
    type Error = Error;

    fn try_from(name: String) -> Result<Self, Error> {
        name.parse()
    }
}
