//! What a column's header means.
//!
//! A header has a role if its letters can be spelt from that role's words: at least one *core*,
//! and any number of *modifiers*. So `REPORT_RESULT_TEXT` and `ResultMeasureValue` are results, and
//! `Result comment` and `Analysis date` are nothing. Case and punctuation play no part.

use std::sync::LazyLock;

use crate::text::{key, mentions};
use crate::{Column, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Analyte,
    Cas,
    Value,
    Unit,
    DetectionLimit,
    ReportingLimit,
    LimitUnit,
    LimitType,
    /// Letter codes, signs or phrases.
    Qualifier,
    /// Phrases only, such as `Rejected`, `Surrogate` or `Dry`.
    Status,
    /// Yes for a detection.
    Detected,
    /// Yes for a non-detect.
    Censored,
    /// No for a run that the laboratory has replaced.
    Reportable,
    Method,
    Id,
    LabId,
    /// `ID` or `Name`, which may or may not be the sample's.
    Label,
    /// A key that a database gave to the row.
    RowKey,
    Place,
    Coordinate,
    Date,
    Time,
    /// Anything else that tells two samples of one name apart.
    Detail,
    Fraction,
    Matrix,
    Tissue,
    SampleType,
}

const YES_NO: &str =
    "flag result is yn y n status indicator ind code reporting limit level rl mdl lod loq";
const LIMIT: &str = "minimum method lab laboratory practical sample value measure result adjusted adj final gm \
    reference lower reported report estimated in a b";
const WHEN: &str = "sample samp sampling collection collect collected sampled activity start of time gm and taken local field \
    visit survey event monitoring observation";

/// Role, cores (the earlier, the better a column suits) and modifiers. The first match wins.
#[rustfmt::skip]
const GRAMMAR: &[(Role, &str, &str)] = &[
    (
        Role::Cas,
        "cas",
        "number no num rn nr registry result analyte chemical parameter compound id code",
    ),
    (
        Role::Analyte,
        "analyte compound chemical characteristic contaminant constituent parameter parlabel param parm \
         substance determinand determinant component pollutant chem pfas acronym abbreviation",
        "name nm code cd label abbrev short long full common result gm vvl description desc reported \
         test target user supplied of id lab s definition",
    ),
    (
        Role::Value,
        "result concentration conc parval finding value amount measurement measure va v",
        "report reported final lab analytical analysis measured numeric num text txt gm sample \
         analyte parameter pfas test formatted in s",
    ),
    (
        Role::Unit,
        "unit uom",
        "s result measure measurement code cd of report reported reporting value conc concentration lab \
         analytical gm name final analyte parameter parm chemical amount output determinand label",
    ),
    (
        Role::LimitUnit,
        "unit uom",
        "s detection quantitation quantification reporting method limit mdl mrl rl dl lod loq lor eql pql measure code of a b",
    ),
    (
        Role::ReportingLimit,
        "reportresultlimit reportingdetectionlimit reportinglimit reportlimit replimit reportinglevel rl mrl rdl \
         repdl lrl lor limitofreporting loq limitofquantitation limitofquantification \
         detectionquantitationlimit quantitationlimit quantificationlimit ql pql eql mql highlimit",
        LIMIT,
    ),
    (
        Role::DetectionLimit,
        "mdl methoddetectionlimit labdl dl detectionlimit detectlimit detlimit detectionlevel lod limitofdetection edl lowlimit",
        LIMIT,
    ),
    (Role::Detected, "detected abovedetection abovemdl abovelod detection detect det", YES_NO),
    (
        Role::Censored,
        "nondetect notdetected nd censored censoring censor cens bdl belowdetection belowlod belowdl belowmdl belowrl belowloq \
         lessthan belowreporting belowlimit",
        YES_NO,
    ),
    (Role::Reportable, "reportable", YES_NO),
    (
        Role::Qualifier,
        "qualifier qual flag q parvq vq lq sign rmk remark rlnote scc modifier detectioncondition prefix operator symbol",
        "s lab laboratory result measure code cd data validator validation validated interpreted final \
         analytical text value gm review qa qc conc notation",
    ),
    (
        Role::Status,
        "status valuetype measuretype resulttype analytetype parametertype compoundtype basis",
        "result measure identifier code name text weight validation wet dry",
    ),
    (
        Role::Method,
        "method anmcode analysis",
        "analytical analytic result lab test prep name code identifier id type",
    ),
    (
        Role::LabId,
        "labsampleid labsampid labsample laboratorysample labid laboratoryid labnumber labno labcode",
        "id number no code name",
    ),
    (
        Role::Id,
        "syssamplecode sampleid sampid sampleidentifier samplecode samplenumber sampleno samplenum \
         activityidentifier activityid fieldid clientid samplename sample samp",
        "client field epa coc customer activity id name unique label description identification ref reference",
    ),
    (Role::Label, "id identifier name label description", ""),
    (Role::RowKey, "globalid guid uuid", ""),
    (
        Role::Place,
        "sysloccode pscode locid fieldpt fieldpoint well station location loc site point outfall borehole bore \
         pws facility system waterbody lake",
        "id identifier code cd name nm no number monitoring sample sampling sys gm water public notation label",
    ),
    (
        Role::Coordinate,
        "latitude longitude lat long lon lng easting northing xcoord ycoord xcoordinate ycoordinate coordx coordy \
         pointx pointy utmx utmy utme utmn",
        "measure location dd decimal degrees deg dec va gm site activity fac facility sample station well gps utm wgs nad m ft",
    ),
    (
        Role::Time,
        "logtime time tm",
        "sample samp sampling collection activity start of local field",
    ),
    (Role::Date, "date logdate dt collected sampled", WHEN),
    (
        Role::Detail,
        "year month quarter season round event depth",
        "sample sampling start top height measure value activity code ft m cm",
    ),
    (
        Role::Fraction,
        "fraction totalordissolved",
        "result sample text",
    ),
    (
        Role::Matrix,
        "matrix media medium compartment",
        "code cd name type sample activity subdivision field lab desc description",
    ),
    (
        Role::Tissue,
        "tissue species scientificname taxon taxonomicname",
        "type name sample anatomy subject result biological fish common",
    ),
    (
        Role::SampleType,
        "qccode qctype qaqc qc sampletype activitytype samplepurpose type",
        "code cd sample field lab name activity",
    ),
    (
        Role::LimitType,
        "limittype",
        "detection quantitation name high low a b",
    ),
];

/// How well a header suits its role: the core's place in its list, then the number of other words.
pub(super) type Rank = (u8, u8);

/// The best way to spell `key`, if there is one with a core.
fn spell(key: &str, words: &[(&str, u8)]) -> Option<Rank> {
    let mut best = [None; LONGEST + 1];
    best[0] = Some((NO_CORE, 0));
    for at in 0..key.len() {
        let Some((core, count)) = best[at] else {
            continue;
        };
        let rest = &key.as_bytes()[at..];
        for &(word, rank) in words
            .iter()
            .filter(|(word, _)| word.as_bytes()[0] == rest[0] && rest.starts_with(word.as_bytes()))
        {
            let next: Rank = (core.min(rank), count + 1);
            let end = &mut best[at + word.len()];
            *end = Some(end.map_or(next, |other: Rank| other.min(next)));
        }
    }
    best[key.len()].filter(|(core, _)| *core != NO_CORE)
}

const LONGEST: usize = 64;
const NO_CORE: u8 = u8::MAX;

/// Each role's words, with the cores' ranks.
static WORDS: LazyLock<Vec<Vec<(&str, u8)>>> = LazyLock::new(|| {
    let ranked = |(_, cores, modifiers): &(Role, &'static str, &'static str)| {
        cores
            .split_ascii_whitespace()
            .zip(0..)
            .chain(
                modifiers
                    .split_ascii_whitespace()
                    .map(|word| (word, NO_CORE)),
            )
            .collect()
    };
    GRAMMAR.iter().map(ranked).collect()
});

/// The role of a header that has no unit in it. A number at its end does not count.
pub(super) fn role(header: &str) -> Option<(Role, Rank)> {
    if matches!(header.trim(), "<" | "</>" | "<>" | "</=") {
        return Some((Role::Qualifier, (0, 0)));
    }
    let key = key(header);
    let key = key.trim_end_matches(|c: char| c.is_ascii_digit());
    // A sample amount is how much was extracted.
    if key.is_empty() || key.len() > LONGEST || matches!(key, "sampleamount" | "finalamount") {
        return None;
    }
    let (role, rank) = GRAMMAR
        .iter()
        .zip(&*WORDS)
        .find_map(|((role, ..), words)| Some((*role, spell(key, words)?)))?;
    let is_limit = matches!(role, Role::DetectionLimit | Role::ReportingLimit);
    Some((
        if is_limit && header.trim_start().starts_with('<') {
            Role::Censored
        } else {
            role
        },
        rank,
    ))
}

/// A column and what its header says.
#[derive(Clone, Debug)]
pub(super) struct Heading {
    pub column: Column,
    pub role: Option<Role>,
    pub rank: Rank,
    /// The header's letters and digits, without the unit.
    pub key: String,
    pub unit: Option<Unit>,
}

impl Heading {
    pub fn new(column: usize, header: &str) -> Self {
        let (unit, rest) = Unit::take_from(header);
        // A header that is only a unit stands over results.
        let bare = (unit.is_some() && key(&rest).is_empty()).then_some((Role::Value, (u8::MAX, 0)));
        // A gloss in brackets, as in "Reporting limit (RL)" or "Date (m/d/y)", need not be understood.
        let glossed = || {
            role(rest.split_once('(')?.0)
                .filter(|(role, _)| !matches!(role, Role::Value | Role::Id))
        };
        let found = bare.or_else(|| role(&rest)).or_else(glossed);
        Self {
            column: Column(column),
            role: found.map(|(role, _)| role),
            rank: found.map_or((0, 0), |(_, rank)| rank),
            key: key(&rest),
            unit,
        }
    }

    /// Whether a header that has no role still reads like that of an identifier, as `NAWQA_ID` does.
    pub fn may_identify(&self) -> bool {
        self.role.is_none()
            && self.key.ends_with("id")
            && !mentions(
                &self.key,
                "acid solid liquid batch project result method analyte chem param",
            )
    }

    pub fn is(&self, role: Role) -> bool {
        self.role == Some(role)
    }
}

/// The headings that have a role, best first.
pub(super) fn having(headings: &[Heading], role: Role) -> Vec<&Heading> {
    let mut found: Vec<_> = headings.iter().filter(|heading| heading.is(role)).collect();
    found.sort_by_key(|heading| heading.rank);
    found
}

/// The columns that have any of these roles, by role and then best first.
pub(super) fn columns(headings: &[Heading], roles: &[Role]) -> Vec<Column> {
    roles
        .iter()
        .flat_map(|&role| having(headings, role))
        .map(|heading| heading.column)
        .collect()
}

impl Role {
    /// Whether the column can say that a result is a non-detect.
    pub fn is_flag(self) -> bool {
        matches!(self, Self::Qualifier | Self::Detected | Self::Censored)
    }

    /// Whether the column says something about a result, other than its analyte and its value.
    pub fn accompanies(self) -> bool {
        use Role::*;
        matches!(
            self,
            Unit | DetectionLimit
                | ReportingLimit
                | LimitUnit
                | LimitType
                | Qualifier
                | Status
                | Detected
                | Censored
                | Reportable
                | Method
        )
    }
}
