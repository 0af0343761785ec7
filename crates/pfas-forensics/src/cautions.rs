//! What a sample holds that its fingerprint does not show.

use std::collections::{BTreeMap, BTreeSet};

use pfas_chem::{Analyte, Flags, Measurement, Reading, Sample};

use crate::fingerprint::largest;
use crate::{Classification, Library, MIN_DETECTS, Recipe, Rejection};

/// The fewest library results for an analyte that show how large it can be.
const MIN_RESULTS: usize = 20;
/// A share of the detected mass, outside the analytes compared, that is worth a mention.
const NOTABLE: f64 = 0.2;
/// A type with fewer sites than this is little known.
const ENOUGH_SITES: usize = 5;

/// For each analyte outside the panel that the library knows well, the most that it is of the
/// panel's largest in any library sample, and at least 1.
pub(crate) fn ceilings(library: &Library, panel: &[usize]) -> Vec<(Analyte, f64)> {
    let ceiling = |column: usize| {
        let ratios: Vec<_> = (library.references.iter())
            .filter_map(|reference| {
                let top = largest(panel.iter().filter_map(|&column| reference.values[column]));
                reference.values[column]
                    .filter(|_| top > 0.0)
                    .map(|value| value / top)
            })
            .collect();
        (ratios.len() >= MIN_RESULTS).then(|| (library.analytes[column], largest(ratios).max(1.0)))
    };
    (0..library.analytes.len())
        .filter(|column| !panel.contains(column))
        .filter_map(ceiling)
        .collect()
}

/// Rejects a sample that is mostly something which the panel leaves out and the library lacks.
pub(crate) fn dominated(
    sample: &Sample,
    compared: &[Analyte],
    ceilings: &[(Analyte, f64)],
) -> Option<Rejection> {
    let top = largest(
        compared
            .iter()
            .filter_map(|&analyte| sample.get(analyte).detected()),
    );
    let found = ceilings
        .iter()
        .find(|&&(analyte, ceiling)| sample.get(analyte).detected() > Some(ceiling * top));
    found.map(|&(analyte, _)| Rejection::Dominated(analyte))
}

/// The default's P(AFFF) is learnt from certain sources, and a sample may be like none of them.
pub(crate) fn beyond_p_afff(result: &Classification, certain: &[Vec<&str>; 2]) -> Option<String> {
    let source_type = result
        .source_type
        .as_deref()
        .filter(|_| result.p_afff.is_some())?;
    let [afff, others] = certain.each_ref().map(|types| types.join(", "));
    (!certain.iter().any(|types| types.contains(&source_type))).then(|| {
        format!("P(AFFF) is weak evidence here: it weighs AFFF ({afff}) against {others} only, and the sample is more like {source_type}, whose PFAS can be of any origin.")
    })
}

/// For each source type that has few sites, the caution for a sample that resembles it.
pub(crate) fn little_known(library: &Library) -> BTreeMap<&str, String> {
    let mut sites = BTreeMap::<&str, BTreeSet<_>>::new();
    for (_, provenance) in library.samples() {
        sites
            .entry(&provenance.source_type)
            .or_default()
            .insert(&provenance.site);
    }
    sites.retain(|_, sites| sites.len() < ENOUGH_SITES);
    let caution = |(name, sites): (_, BTreeSet<_>)| {
        let (count, plural) = (sites.len(), if sites.len() == 1 { "" } else { "s" });
        (
            name,
            format!(
                "The library knows {name} from only {count} site{plural}, which may not be typical of it."
            ),
        )
    };
    sites.into_iter().map(caution).collect()
}

pub(crate) fn cautions(
    sample: &Sample,
    result: &Classification,
    compared: &[Analyte],
    recipe: Recipe,
) -> Vec<String> {
    let mut lines = Vec::new();
    let detects = result.fingerprint.detects();
    if recipe == Recipe::Paper && (1..MIN_DETECTS).contains(&detects) {
        lines.push(Rejection::TooFewDetects(detects).to_string());
    }
    let mut mention = |analytes: Vec<Analyte>, what: &str| {
        if !analytes.is_empty() {
            let names: Vec<_> = analytes
                .iter()
                .map(|analyte| analyte.abbreviation())
                .collect();
            lines.push(format!("{what}: {}.", names.join(", ")));
        }
    };
    let gaps = compared
        .iter()
        .copied()
        .filter(|&analyte| !sample.get(analyte).is_analysed());
    mention(
        gaps.collect(),
        match recipe {
            Recipe::Paper => "Not analysed, and counted as zero",
            Recipe::Default => "Not analysed, so the comparison rests on the others",
        },
    );

    let (inside, outside): (Vec<&Reading>, Vec<_>) = sample
        .readings()
        .iter()
        .partition(|reading| compared.contains(&reading.analyte));
    let values = |readings: &[&Reading]| {
        readings
            .iter()
            .filter_map(|reading| reading.measurement.detected())
            .collect::<Vec<_>>()
    };
    let which = |readings: &[&Reading], test: &dyn Fn(&Reading) -> bool| {
        readings
            .iter()
            .filter(|reading| test(reading))
            .map(|reading| reading.analyte)
            .collect()
    };
    let [compared_mass, other_mass] =
        [&inside, &outside].map(|readings| values(readings).iter().sum::<f64>());
    let share = other_mass / (compared_mass + other_mass);
    if share >= NOTABLE {
        let what = format!(
            "{:.0}% of the detected mass is in analytes that are not compared",
            100.0 * share
        );
        mention(
            which(&outside, &|reading| {
                reading.measurement.detected() > Some(0.0)
            }),
            &what,
        );
    }
    let top = largest(values(&inside));
    let hidden = |reading: &Reading| matches!(reading.measurement, Measurement::BelowLimit(Some(limit)) if top > 0.0 && limit > top);
    mention(
        which(&inside, &hidden),
        "Counted as zero, but with a limit above the largest detect",
    );
    let flagged = |test: fn(Flags) -> bool| {
        which(&inside, &|reading| {
            reading.measurement.detected().is_some() && test(reading.flags)
        })
    };
    mention(
        flagged(|flags| flags.lab_blank || flags.near_field_blank),
        "Also found in a blank",
    );
    mention(
        flagged(|flags| flags.over_range || flags.greater_than),
        "Above the laboratory's range",
    );
    lines
}
