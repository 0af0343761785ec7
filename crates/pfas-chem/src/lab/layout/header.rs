//! Headers that name an analyte: `PFOS (ng/L)`, `PFOS-RMK`, `CAS1763231_PFOSMdl`.

use std::cmp::Reverse;

use crate::lab::Reason;
use crate::lab::names::{Identity, Names, looks_fluorinated};
use crate::lab::roles::{Heading, Role, role};
use crate::text::{key, mentions};
use crate::{Analyte, Unit};

pub(super) struct Named {
    /// The header without its unit and role.
    pub name: String,
    pub identity: Identity,
    pub heading: Heading,
}

/// Splits a leading `CAS335671_` from the rest.
fn take_cas(header: &str) -> (&str, &str) {
    let digits = header
        .get(..3)
        .filter(|start| start.eq_ignore_ascii_case("cas"))
        .map_or(header, |_| {
            header[3..].trim_start_matches([' ', '_', '#', ':'])
        });
    let end = digits
        .find(|c: char| !c.is_ascii_digit() && c != '-')
        .unwrap_or(digits.len());
    let cas = digits[..end].trim_end_matches('-');
    if Analyte::from_cas(cas).is_some() {
        (cas, digits[end..].trim_start_matches([' ', '_']))
    } else {
        ("", header)
    }
}

/// The analyte that a header starts with, as `PFOS_code` does.
pub(super) fn leading_analyte(header: &str) -> Option<Analyte> {
    header
        .rmatch_indices([' ', '_', '-', '(', '.'])
        .find_map(|(at, _)| Analyte::find(&header[..at]))
}

/// `None` if the header is not about a PFAS. `Err` completes a sentence about the header.
pub(super) fn read(column: usize, header: &str, names: &Names) -> Result<Option<Named>, String> {
    if header.is_empty() || header.len() > 300 {
        return Ok(None);
    }
    let (unit, text) = Unit::take_from(header);
    let (cas, text) = take_cas(text.trim());
    let named = |name: &str, identity, (role, rank)| {
        let heading = Heading {
            role: Some(role),
            rank,
            unit,
            ..Heading::new(column, "")
        };
        Ok(Some(Named {
            name: format!("{cas} {}", name.trim_end_matches([' ', '_', '-', '(', '.']))
                .trim()
                .to_owned(),
            identity,
            heading,
        }))
    };
    let ends_with_analyte = || {
        text.match_indices([' ', '_'])
            .any(|(at, _)| Analyte::find(&text[at..]).is_some())
    };
    let worth_splitting = !cas.is_empty()
        || names.has_own()
        || looks_fluorinated(text)
        || mentions(&key(text), "pf fluor dona genx hfpo")
        || text.contains(char::is_alphabetic)
            && (leading_analyte(text).is_some() || ends_with_analyte());
    if worth_splitting
        && Analyte::find(text).is_none()
        && names
            .analyte(text)
            .is_none_or(|_| text.contains(['(', '[']))
    {
        let splits = text.char_indices().flat_map(|(at, _)| {
            let (start, end) = text.split_at(at);
            let between_words = !start.ends_with(char::is_alphanumeric);
            let suffixed = (end.len() <= 40).then_some((start, end, between_words));
            suffixed
                .into_iter()
                .chain((between_words && start.len() <= 40).then_some((end, start, true)))
        });
        let readings = splits.filter_map(|(name, affix, between_words)| {
            let role =
                role(affix).filter(|(role, _)| role.accompanies() || *role == Role::Value)?;
            let identity = names.identify(&[name], cas).ok()?;
            (identity.is_ok() || between_words && identity != Err(Reason::OtherParameter))
                .then_some((name, identity, role))
        });
        // The longest known name, so that PFOSA is not PFOS; failing that, the longest role.
        let known_length = |name: &str| names.analyte(name).map(|_| name.len());
        if let Some((name, identity, role)) =
            readings.max_by_key(|(name, ..)| (known_length(name), Reverse(name.len())))
        {
            return named(name, identity, role);
        }
    }
    match names.identify(&[text], cas)? {
        Err(Reason::OtherParameter) => Ok(None),
        Err(_) if !worth_splitting && !mentions(&key(text), "hazard") => Ok(None),
        _ if header.contains('%') => {
            named(text, Err(Reason::LabelledStandard), (Role::Value, (0, 0)))
        }
        identity => named(text, identity, (Role::Value, (0, 0))),
    }
}
