//! From results to samples: repeats, isomers and field blanks.

use foldhash::{HashMap, HashSet};

use super::Reason;
use super::exclusion::Origin;
use super::layout::Layout;
use super::names::Isomers;
use super::quality::Kind;
use super::subjects::Subject;
use crate::error::listed;
use crate::unit::round_off;
use crate::{Analyte, Flags, Matrix, Measurement, Reading, Sample};

/// A detection is flagged if it is at most this many times a field blank's.
const BLANK_FACTOR: f64 = 5.0;
/// With this many detections, something named like a trip blank is taken for a field sample.
const UNLIKE_A_BLANK: usize = 3;

type LeftOut = Vec<(Origin, Reason)>;

/// The results of one sample, as they were found.
pub(super) struct Draft {
    matrix: Matrix,
    readings: Vec<Reading>,
    origins: Vec<(Isomers, Origin)>,
}

impl Draft {
    /// The draft for this matrix, which is added with room for `expected` results if it is new.
    pub fn of(drafts: &mut Vec<Self>, matrix: Matrix, expected: usize) -> &mut Self {
        let at = drafts
            .iter()
            .position(|draft| draft.matrix == matrix)
            .unwrap_or_else(|| {
                drafts.reserve_exact(1);
                drafts.push(Self {
                    matrix,
                    readings: Vec::with_capacity(expected.min(80)),
                    origins: Vec::with_capacity(expected.min(80)),
                });
                drafts.len() - 1
            });
        &mut drafts[at]
    }

    pub fn merge_into(self, drafts: &mut Vec<Self>) {
        let draft = Self::of(drafts, self.matrix, 0);
        draft.readings.extend(self.readings);
        draft.origins.extend(self.origins);
    }

    pub fn len(&self) -> usize {
        self.readings.len()
    }

    pub fn push(&mut self, reading: Reading, isomers: Isomers, origin: Origin) {
        self.readings.push(reading);
        self.origins.push((isomers, origin));
    }

    fn keys(&self) -> impl Iterator<Item = (Matrix, Analyte, Isomers)> {
        let results = self.readings.iter().zip(&self.origins);
        results.map(|(reading, (isomers, _))| (self.matrix, reading.analyte, *isomers))
    }

    /// Whether a subject has two results for one analyte.
    pub fn repeat(drafts: &[Self]) -> bool {
        let mut seen = HashSet::default();
        !drafts
            .iter()
            .flat_map(Self::keys)
            .all(|key| seen.insert(key))
    }

    /// Whether two of these subjects have a result for the same analyte.
    pub fn overlap<'a>(subjects: impl Iterator<Item = &'a [Self]>) -> bool {
        let mut owners = HashMap::default();
        subjects.enumerate().any(|(at, drafts)| {
            let mut keys = drafts.iter().flat_map(Self::keys);
            keys.any(|key| *owners.entry(key).or_insert(at) != at)
        })
    }

    /// Leaves one reading an analyte, in order, and returns how many results went into them.
    fn settle(&mut self, left_out: &mut LeftOut, scratch: &mut Vec<Reading>) -> usize {
        let is_plain = self
            .origins
            .iter()
            .all(|(isomers, _)| *isomers == Isomers::All);
        if is_plain && self.readings.is_sorted_by(|a, b| a.analyte < b.analyte) {
            return self.len();
        }
        let mut order: Vec<_> = self
            .readings
            .iter()
            .zip(&self.origins)
            .zip(0u32..)
            .map(|((reading, (isomers, _)), at)| (reading.analyte, *isomers, at))
            .collect();
        order.sort_unstable();
        let before = left_out.len();
        scratch.clear();
        for results in order.chunk_by(|a, b| a.0 == b.0) {
            let has_total = results[0].1 == Isomers::All;
            let mut settled = None;
            for runs in results.chunk_by(|a, b| a.1 == b.1) {
                let is_spare = has_total && runs[0].1 != Isomers::All;
                let positions = runs.iter().map(|run| run.2 as usize);
                let best = positions
                    .clone()
                    .reduce(|best, at| {
                        if preference(&self.readings[at]) > preference(&self.readings[best]) {
                            at
                        } else {
                            best
                        }
                    })
                    .filter(|_| !is_spare);
                let reason = if is_spare {
                    Reason::IsomerPart
                } else {
                    Reason::Repeat
                };
                left_out.extend(
                    positions
                        .filter(|at| Some(*at) != best)
                        .map(|at| (self.origins[at].1, reason)),
                );
                if let Some(mut reading) = best.map(|at| self.readings[at]) {
                    reading.flags.partial_isomers = !has_total;
                    settled = Some(settled.map_or(reading, |linear| add_isomers(linear, reading)));
                }
            }
            scratch.extend(settled);
        }
        self.readings.clone_from(scratch);
        order.len() - (left_out.len() - before)
    }
}

/// A detection, then one within the calibrated range, then the higher value or the lower limit.
fn preference(reading: &Reading) -> (bool, bool, f64) {
    match reading.measurement {
        Measurement::Detected(value) => (
            true,
            !reading.flags.over_range && !reading.flags.greater_than,
            value,
        ),
        Measurement::BelowLimit(Some(limit)) => (false, true, -limit),
        _ => (false, false, 0.0),
    }
}

fn add_isomers(a: Reading, b: Reading) -> Reading {
    let add = |a: Option<f64>, b: Option<f64>| Some(round_off(a? + b?));
    let measurement = match (a.measurement, b.measurement) {
        (Measurement::BelowLimit(a), Measurement::BelowLimit(b)) => {
            Measurement::BelowLimit(add(a, b))
        }
        (a, b) => Measurement::Detected(round_off(
            a.detected().unwrap_or(0.0) + b.detected().unwrap_or(0.0),
        )),
    };
    let flags = Flags {
        estimated: a.flags.estimated || b.flags.estimated,
        over_range: a.flags.over_range || b.flags.over_range,
        greater_than: a.flags.greater_than || b.flags.greater_than,
        lab_blank: a.flags.lab_blank || b.flags.lab_blank,
        ..Flags::default()
    };
    Reading {
        measurement,
        flags,
        detection_limit: add(a.detection_limit, b.detection_limit),
        reporting_limit: add(a.reporting_limit, b.reporting_limit),
        ..a
    }
}

/// The field samples, and how many results went into them.
pub(super) fn samples(
    layout: &Layout,
    subjects: &[Subject<'_>],
    drafts: Vec<Vec<Draft>>,
    left_out: &mut LeftOut,
    notes: &mut Vec<String>,
) -> (Vec<Sample>, usize) {
    let (mut kept, mut used, mut scratch, mut doubtful) = (Vec::new(), 0, Vec::new(), Vec::new());
    // The highest detection in a field blank, by day and analyte.
    let mut blanks = HashMap::default();
    for (subject, mut draft) in subjects
        .iter()
        .zip(drafts)
        .flat_map(|(subject, drafts)| drafts.into_iter().map(move |draft| (subject, draft)))
    {
        let detections = draft
            .readings
            .iter()
            .filter_map(|reading| Some((reading.analyte, reading.measurement.detected()?)));
        if subject.kind == Kind::FieldBlank
            || subject.kind == Kind::PerhapsBlank
                && draft.matrix == Matrix::Water
                && detections.clone().count() < UNLIKE_A_BLANK
        {
            for (analyte, value) in detections {
                let highest = blanks
                    .entry((subject.date, subject.unread_date, draft.matrix, analyte))
                    .or_insert(value);
                *highest = value.max(*highest);
            }
            left_out.extend(
                draft
                    .origins
                    .iter()
                    .map(|(_, origin)| (*origin, Reason::FieldBlank)),
            );
        } else {
            doubtful.extend((subject.kind == Kind::PerhapsBlank).then_some(subject.name));
            used += draft.settle(left_out, &mut scratch);
            let source = Some((layout.samples.clone(), subject.row.index));
            kept.push((
                subject,
                Sample {
                    id: String::new(),
                    matrix: draft.matrix,
                    date: subject.date,
                    readings: draft.readings,
                    source,
                },
            ));
        }
    }
    let mut flagged = 0;
    for (subject, sample) in kept.iter_mut().filter(|_| !blanks.is_empty()) {
        for reading in &mut sample.readings {
            // A blank with no date bears on every sample.
            let days = [(subject.date, subject.unread_date), (None, None)];
            let mut levels = days.iter().filter_map(|(date, text)| {
                blanks.get(&(*date, *text, sample.matrix, reading.analyte))
            });
            reading.flags.near_field_blank = reading
                .measurement
                .detected()
                .is_some_and(|value| levels.any(|level| value <= round_off(BLANK_FACTOR * level)));
            flagged += usize::from(reading.flags.near_field_blank);
        }
    }
    if flagged > 0 {
        notes.push(format!("{flagged} detections are at most {BLANK_FACTOR} times a field blank of the same day; they are kept, and flagged"));
    }
    if !doubtful.is_empty() {
        notes.push(format!(
            "named like blanks, but kept because their results are not: {}",
            listed(&doubtful)
        ));
    }
    if let Some(text) = kept.iter().find_map(|(subject, _)| subject.unread_date) {
        notes.push(format!("dates such as {:?} are unreadable, or could be day first or month first; those samples have no date", crate::error::clipped(text)));
    }
    let duplicates = super::identifiers::assign(&mut kept, layout.shape);
    if !duplicates.is_empty() {
        notes.push(format!(
            "duplicate names, which no date or place tells apart, are read as separate samples and numbered: {}",
            listed(&duplicates)
        ));
    }
    (kept.into_iter().map(|(_, sample)| sample).collect(), used)
}
