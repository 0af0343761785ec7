//! Telling field samples from blanks, spikes and rows that are not samples.

use super::names::is_oxidised;
use super::roles::{Heading, Role};
use crate::text::{among, key, mentions, words};

/// In order of precedence, where a row's cells disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Kind {
    Field,
    /// Named TB, EB or the like, as trip blanks are, but test borings and east branches too.
    PerhapsBlank,
    FieldBlank,
    LabControl,
    Oxidised,
    NotASample,
}

fn described(text: &str) -> Option<Kind> {
    let (whole, words) = (key(text), words(text));
    let has = |list| {
        words
            .iter()
            .any(|word| among(word.trim_end_matches(|c: char| c.is_ascii_digit()), list))
    };
    if has("creek river lake brook pond road rd street park spring springs")
        && !mentions(&whole, "fieldblan tripblan equipmentblan")
    {
        None
    } else if mentions(
        &whole,
        "methodblank labblank laboratoryblank reagentblank instrumentblank calibrationblank",
    ) && !whole.contains("field")
        || mentions(
            &whole,
            "matrixspike labcontrol laboratorycontrol labdup laboratorydup labrep laboratoryrep referencematerial referencesample calibration",
        )
        || has("spike spiked fortified")
    {
        Some(Kind::LabControl)
    } else if has("blank blanks rinsate")
        || mentions(&whole, "fieldblan tripblan equipmentblan equipblan")
    {
        Some(Kind::FieldBlank)
    } else {
        (mentions(&whole, "posttop postox topassay") && is_oxidised(text)).then_some(Kind::Oxidised)
    }
}

/// Reads a cell of a column of sample types. `coded` says that the column holds EQuIS or EDF codes.
pub(super) fn of_type(text: &str, coded: bool) -> Kind {
    let whole = key(text);
    let code = whole.trim_end_matches(|c: char| c.is_ascii_digit());
    if among(code, "fb frb eb tb erb eqb blk") || coded && among(code, "ab rb") {
        Kind::FieldBlank
    } else if among(
        code,
        "lb mb lrb lfb lfsm lfsmd lcs lcsd ms msd opr llopr ccv icv ccb srm crm",
    ) || coded && among(code, "bs bsd bd sd lr kd rm cc ic nc rs")
    {
        Kind::LabControl
    } else {
        let other_control = (whole.starts_with("qualitycontrol") || among(code, "qc qaqc"))
            && !mentions(&whole, "replicate duplicate split");
        described(text).unwrap_or(if other_control {
            Kind::LabControl
        } else {
            Kind::Field
        })
    }
}

/// Reads the name of a sample or, if `is_sample` is false, of its place. Short codes count for less
/// where a sample has coordinates: LCS and TB are also a lake and a river.
pub(super) fn of_name(text: &str, is_sample: bool, is_located: bool) -> Kind {
    // Most names need no closer look.
    let is_plain = |letters: &str| letters.len() < 3 && !letters.ends_with(['b', 'B', 's', 'S']);
    if text.split(|c: char| !c.is_ascii_alphabetic()).all(is_plain) {
        return Kind::Field;
    }
    if let Some(kind) = described(text) {
        return kind;
    }
    let whole = key(text);
    if whole.len() >= 16 && whole.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Kind::Field;
    }
    let words = words(text);
    let codes: Vec<_> = words
        .iter()
        .map(|word| word.trim_matches(|c: char| c.is_ascii_digit()))
        .collect();
    let has = |list| codes.iter().any(|code| among(code, list));
    let is_spike = words.last().is_some_and(|last| {
        among(
            last.trim_start_matches(|c: char| c.is_ascii_digit()),
            "ms msd",
        )
    }) && whole.contains(|c: char| c.is_ascii_digit());
    if is_sample
        && (is_spike
            || among(&whole, "ms msd mb")
            || !is_located && has("lcs lcsd llcs opr llopr lrb lfb lfsm ccv"))
    {
        Kind::LabControl
    } else if has("fb frb qcfb qceb qctb eqb") {
        Kind::FieldBlank
    } else if is_sample && !is_located && has("tb eb mb erb blk") {
        Kind::PerhapsBlank
    } else {
        Kind::Field
    }
}

/// Whether a label, standing where a sample's name would, is that of limits, criteria or statistics.
pub(super) fn is_annotation(label: &str) -> bool {
    const STATISTICS: &str = "min minimum max maximum mean average avg median geomean count total totals subtotal sum stdev \
        deviation percentile frequency range standard standards limit limits";
    const FILLERS: &str = "of grand all number no samples sample value values conc concentration detected detection detects \
        result results arithmetic geometric std dev overall";
    let label = crate::Unit::take_from(label).1;
    let (whole, words) = (key(&label), words(&label));
    let is_statistic = |word: &String| among(word, STATISTICS);
    let named: Vec<_> = words
        .iter()
        .filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()))
        .collect();
    // MCL-01 could be a well.
    let is_numbered = named.len() == 1 && words.len() > 1;
    let is_criterion = words.iter().any(|word| among(word, "mcl mcls mclg criteria criterion guideline guidelines rsl rsls advisory threshold nemp hbwc"));
    let about_results = |role: Role| {
        matches!(
            role,
            Role::Unit | Role::DetectionLimit | Role::ReportingLimit | Role::Cas | Role::Method
        )
    };
    words.iter().any(is_statistic)
        && words
            .iter()
            .all(|word| is_statistic(word) || among(word, FILLERS))
        || is_criterion && !is_numbered
        || mentions(
            &whole,
            "screeninglevel screeningvalue actionlevel notificationlevel responselevel waterstandard qualitystandard regulatory \
            limitvalue contaminantlevel cleanuplevel molecularweight molarmass chainlength",
        )
        || !label.contains(|c: char| c.is_ascii_digit())
            && whole.len() > 1
            && Heading::new(0, &label).role.is_some_and(about_results)
}
