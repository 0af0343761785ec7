//! Qualifier codes, signs and phrases.

use std::ops::{BitOr, BitOrAssign};

use super::names::is_oxidised;
use super::roles::Role;
use super::{LabOptions, Qualifier};
use crate::text::{among, is_placeholder, key, mentions};

/// Whose codes a file uses, where letters differ in meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Laboratory,
    GeoTracker,
    Usgs,
    Wqx,
}

/// A set of things said about a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Marks(u32);

impl Marks {
    pub const NONE: Self = Self(0);
    pub const NOT_DETECTED: Self = Self(1);
    pub const LESS: Self = Self(1 << 1);
    pub const GREATER: Self = Self(1 << 2);
    /// The non-detect is said to be under the detection limit, not just the reporting limit.
    pub const UNDER_DETECTION_LIMIT: Self = Self(1 << 3);
    pub const DETECTED: Self = Self(1 << 4);
    pub const ESTIMATED: Self = Self(1 << 5);
    /// Present, but under the reporting limit.
    pub const TRACE: Self = Self(1 << 6);
    pub const OVER_RANGE: Self = Self(1 << 7);
    pub const LAB_BLANK: Self = Self(1 << 8);
    pub const REJECTED: Self = Self(1 << 9);
    /// Explains an empty cell.
    pub const MISSING: Self = Self(1 << 10);
    /// There is no result, whatever the cell holds.
    pub const VOID: Self = Self(1 << 11);
    pub const STANDARD: Self = Self(1 << 12);
    pub const OXIDISED: Self = Self(1 << 13);
    pub const DRY: Self = Self(1 << 14);
    /// A non-detect to some agencies, and a failed ion ratio to some laboratories.
    pub const K: Self = Self(1 << 15);
    pub const UNKNOWN: Self = Self(1 << 16);

    /// Whether any of these marks is in the set.
    pub fn has(self, marks: Self) -> bool {
        self.0 & marks.0 != 0
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Words that mean the same everywhere.
pub(super) fn phrase(text: &str) -> Option<Marks> {
    let key = key(text);
    let below = text.starts_with(['<', '≤'])
        || ["below", "lessthan", "under"]
            .iter()
            .any(|start| key.starts_with(start));
    Some(
        if among(&key, "bdl bmdl blod")
            || below && (among(&key, "dl mdl lod idl") || mentions(&key, "detect mdl lod"))
        {
            Marks::NOT_DETECTED | Marks::UNDER_DETECTION_LIMIT
        } else if among(
            &key,
            "nd nondetect nondetects nondetected undetected nodetect nodetection nonedetected absent notpresent notfound bql bloq blq brl bmrl blor",
        ) || mentions(&key, "notdetect nondetect")
            || below
                && (among(&key, "rl mrl loq lor ql pql eql rdl lloq lq ld")
                    || mentions(&key, "report quanti loq limit"))
        {
            Marks::NOT_DETECTED
        } else if among(&key, "dnq tr trace detectednotquantified")
            || key.starts_with("presentbelow")
            || key.starts_with("between")
        {
            Marks::TRACE
        } else if key.starts_with("presentabove") || key.starts_with("aboveoperating") {
            Marks::GREATER
        } else if among(
            &key,
            "nr ns nt nm nq na notanalyzed notanalysed notreported notsampled nottested notmeasured notavailable notapplicable nodata noresult missing pending",
        ) {
            Marks::MISSING
        } else if among(&key, "rejected reject invalid unusable dnr donotreport") {
            Marks::REJECTED
        } else if among(&key, "estimated estimate est empc") {
            Marks::ESTIMATED
        } else if among(&key, "detected detect detection present quantified") {
            Marks::DETECTED
        } else {
            return None;
        },
    )
}

fn yes_or_no(text: &str) -> Option<bool> {
    let key = key(text);
    among(&key, "y yes t true 1 10")
        .then_some(true)
        .or_else(|| among(&key, "n no f false 0 00").then_some(false))
}

/// Reads codes as one source writes them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Codes<'a> {
    pub source: Source,
    pub options: &'a LabOptions,
}

impl Codes<'_> {
    /// Reads a cell of a column that has this role.
    pub fn cell(self, text: &str, role: Role) -> Marks {
        let when = |condition: bool, marks| if condition { marks } else { Marks::NONE };
        match (role, yes_or_no(text)) {
            (Role::Detected | Role::Censored, Some(yes)) if self.own(text).is_none() => {
                if yes == (role == Role::Detected) {
                    Marks::DETECTED
                } else {
                    Marks::NOT_DETECTED
                }
            }
            (Role::Reportable, answer) => when(answer == Some(false), Marks::REJECTED),
            (Role::Method, _) => when(is_oxidised(text), Marks::OXIDISED),
            (Role::Status, _) => {
                let key = key(text);
                let standard = among(&key, "sur surr is istd eis nis ida sc")
                    || mentions(&key, "surrogate internalstandard isotope");
                phrase(text).unwrap_or_default()
                    | when(standard, Marks::STANDARD)
                    | when(among(&key, "d dw dry dryweight drywt"), Marks::DRY)
            }
            _ => self.read(text),
        }
    }

    pub fn own(self, code: &str) -> Option<Marks> {
        let (_, meaning) = self
            .options
            .qualifiers
            .iter()
            .find(|(own, _)| own.trim().eq_ignore_ascii_case(code))?;
        Some(match meaning {
            Qualifier::NotDetected => Marks::NOT_DETECTED,
            Qualifier::Estimated => Marks::ESTIMATED,
            Qualifier::Rejected => Marks::REJECTED,
            Qualifier::NotAnalysed => Marks::VOID,
            Qualifier::Ignore => Marks::NONE,
        })
    }

    /// Reads a phrase, or any number of signs and codes.
    pub fn read(self, text: &str) -> Marks {
        if let Some(marks) = self
            .own(text)
            .or_else(|| is_placeholder(text).then_some(Marks::NONE))
            .or_else(|| phrase(text))
        {
            return marks;
        }
        if let Some((first, rest)) = text.split_once([',', ';']).filter(|_| text.len() < 200) {
            return self.read(first.trim()) | self.read(rest.trim());
        }
        let mut marks = Marks::NONE;
        for (signs, sign) in [
            (['<', '≤', '＜'], Marks::LESS),
            (['>', '≥', '＞'], Marks::GREATER),
        ] {
            if text.contains(signs) {
                marks |= sign;
            }
        }
        let codes = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|code| !code.is_empty());
        if codes
            .clone()
            .any(|code| code.len() > 5 && phrase(code).is_none() && self.own(code).is_none())
        {
            // Prose, whose short words are not codes, though it may explain the code that it starts with.
            let explained = codes.take(1).find(|code| among(code, "U UJ ND J"));
            return marks | explained.map_or(Marks::UNKNOWN, |code| self.code(code));
        }
        codes.fold(marks, |marks, code| marks | self.code(code))
    }

    fn code(self, code: &str) -> Marks {
        if let Some(marks) = self.own(code) {
            return marks;
        }
        let code = code.to_ascii_uppercase();
        match (self.source, code.as_str()) {
            (Source::GeoTracker, "SU" | "IN") => Marks::STANDARD,
            (Source::GeoTracker, "NR") => Marks::VOID,
            (Source::Usgs, "E" | "N") => Marks::ESTIMATED,
            (Source::Usgs, "M") => Marks::TRACE,
            (Source::Usgs, "V") => Marks::LAB_BLANK,
            (Source::Wqx, "K") => Marks::NOT_DETECTED,
            (_, "U" | "LT" | "RNON") => Marks::NOT_DETECTED,
            (_, "GT") => Marks::GREATER,
            (_, "J") => Marks::ESTIMATED,
            (_, "E") => Marks::OVER_RANGE,
            (_, "B") => Marks::LAB_BLANK,
            (_, "K") => Marks::K,
            (_, "R" | "UR" | "RU" | "REJ") => Marks::REJECTED,
            // Dilution, holding time, ion ratios and recoveries; then the review codes of EPA's fish studies.
            (_, other)
                if among(
                    other.trim_end_matches(|c: char| c.is_ascii_digit()),
                    "D H I M Q G C F CN CI RNAF RMAX HLBL LLBL HLCS LLCS HVER LVER HIAR LIAR PIO",
                ) =>
            {
                Marks::NONE
            }
            (_, other) if other.bytes().all(|byte| byte.is_ascii_digit()) => Marks::NONE,
            (source, other) => phrase(other).unwrap_or_else(|| {
                // Laboratories run letters together, as in UJ or JB. GeoTracker's pairs are codes of their own.
                let letters = other.trim_end_matches(|c: char| c.is_ascii_digit());
                if source != Source::GeoTracker
                    && other.len() > 1
                    && letters.len() <= 4
                    && letters
                        .bytes()
                        .all(|letter| b"UJBEDHIKMQGCF".contains(&letter))
                {
                    (0..letters.len()).fold(Marks::NONE, |marks, at| {
                        marks | self.code(&letters[at..=at])
                    })
                } else if source != Source::GeoTracker
                    && letters.len() == 2
                    && letters.starts_with('U')
                {
                    Marks::NOT_DETECTED | Marks::UNKNOWN
                } else {
                    Marks::UNKNOWN
                }
            }),
        }
    }
}
