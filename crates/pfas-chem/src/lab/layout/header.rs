//! Headers that name an analyte: `PFOS (ng/L)`, `PFOS-RMK`, `CAS1763231_PFOSMdl`.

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
    let worth_splitting = !cas.is_empty()
        || names.has_own()
        || looks_fluorinated(text)
        || mentions(&key(text), "pf fluor dona genx f53 fbsa fhxsa");
    if worth_splitting && Analyte::find(text).is_none() {
        for (at, _) in text.char_indices() {
            let (start, end) = text.split_at(at);
            let between_words = !start.ends_with(char::is_alphanumeric);
            let suffixed = (end.len() <= 40).then_some((start, end));
            let prefixed = (between_words && start.len() <= 40).then_some((end, start));
            for (name, affix) in suffixed.into_iter().chain(prefixed) {
                // Looking a name up is quicker than spelling a role.
                let Ok(identity) = names.identify(&[name], cas) else {
                    continue;
                };
                if (identity.is_ok() || between_words && identity != Err(Reason::OtherParameter))
                    && let Some(role) =
                        role(affix).filter(|(role, _)| role.accompanies() || *role == Role::Value)
                {
                    return named(name, identity, role);
                }
            }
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
