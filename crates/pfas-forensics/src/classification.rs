//! What a classifier says of one sample.

use std::fmt;

use pfas_chem::{Analyte, Matrix};
use serde::Serialize;

use crate::{Fingerprint, Flag};

/// The fewest detects, among the analytes compared, from which the default recipe makes a call.
pub const MIN_DETECTS: usize = 3;

/// What one sample resembles.
///
/// The default recipe withholds the source type and every probability from a rejected sample.
/// The paper's recipe prints them, as the paper does.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Classification {
    /// The sample's identifier.
    pub id: String,
    /// Its fingerprint over [`Classifier::analytes`](crate::Classifier::analytes).
    pub fingerprint: Fingerprint,
    /// The type of source that it most resembles.
    pub source_type: Option<String>,
    /// The probability that its PFAS are from AFFF.
    pub p_afff: Option<f64>,
    /// One for each of [`Classifier::outcomes`](crate::Classifier::outcomes), or none.
    pub probabilities: Vec<f64>,
    /// Up to three classes, the likeliest first.
    pub matches: Vec<Match>,
    /// The share, from 0 to 1, of library samples that lie nearer to another site than this sample
    /// lies to the library, on the analytes that it was analysed for. Default recipe only.
    pub distance_percentile: Option<f64>,
    /// Why no call should be made. Empty if one can be.
    pub rejections: Vec<Rejection>,
    /// What else a reader should know, in sentences.
    pub cautions: Vec<String>,
}

impl Classification {
    /// A sample of which nothing is said yet.
    pub(crate) fn new(id: &str, fingerprint: Fingerprint) -> Self {
        Self {
            id: id.to_owned(),
            fingerprint,
            source_type: None,
            p_afff: None,
            probabilities: Vec::new(),
            matches: Vec::new(),
            distance_percentile: None,
            rejections: Vec::new(),
            cautions: Vec::new(),
        }
    }

    /// Whether no call should be made.
    pub fn rejected(&self) -> bool {
        !self.rejections.is_empty()
    }

    /// The top class.
    pub fn class(&self) -> Option<&str> {
        self.matches.first().map(|top| top.class.as_str())
    }

    /// The sum of squared differences from the nearest sample of the top class.
    pub fn ssd_min(&self) -> Option<f64> {
        self.matches.first().map(|top| top.ssd_min)
    }

    /// The paper's flag for that distance.
    pub fn flag(&self) -> Flag {
        Flag::from_ssd_min(self.ssd_min())
    }

    /// Takes back the call and every probability.
    pub(crate) fn withhold(&mut self) {
        (self.source_type, self.p_afff) = (None, None);
        self.probabilities.clear();
        self.matches
            .iter_mut()
            .for_each(|found| found.probability = None);
    }
}

/// A class that a sample resembles.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// The source's name, with `_(A)` for its AFFF part or `_(nA)` for the rest.
    pub class: String,
    /// The source's type.
    pub source_type: String,
    /// The probability of the class in the paper's recipe, and of its type in the default.
    pub probability: Option<f64>,
    /// The sum of squared differences from its nearest sample.
    pub ssd_min: f64,
    /// Up to three of its samples, the nearest first.
    pub nearest: Vec<Neighbour>,
}

/// A library sample near an unknown one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its identifier.
    pub id: String,
    /// The sum of squared differences between the two fingerprints.
    pub ssd: f64,
    /// Its fingerprint as it was compared, over [`Classifier::analytes`](crate::Classifier::analytes).
    pub fingerprint: Fingerprint,
}

/// A reason to make no call. It prints as a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rejection {
    /// Too few of the analytes compared were detected; the number is how many were.
    TooFewDetects(usize),
    /// Too few of the analytes compared were analysed; the number is how many were.
    TooFewAnalytes(usize),
    /// The sample is of this matrix, and the library of another.
    OtherMatrix(Matrix),
    /// `ssd_min` is above the paper's cut of 3.
    Unlike,
    /// It is further from the library than nearly all library samples are from other sites.
    Distant,
    /// Its proportions are more like those of artificial samples than real samples' are.
    Implausible,
    /// This analyte, which is not compared, dominates it more than it does any library sample.
    Dominated(Analyte),
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooFewDetects(0) => write!(f, "None of the analytes compared was detected."),
            Self::TooFewDetects(count) => write!(
                f,
                "Only {count} of the analytes compared {} detected; a call needs {MIN_DETECTS}.",
                was(*count)
            ),
            Self::TooFewAnalytes(count) => write!(
                f,
                "Only {count} of the analytes compared {} analysed, too few to tell sources apart.",
                was(*count)
            ),
            Self::OtherMatrix(matrix) => write!(
                f,
                "The sample is {matrix} and the library is not, so their proportions are not comparable."
            ),
            Self::Unlike => write!(
                f,
                "No sample of the top class is near it: ssd_min is above 3."
            ),
            Self::Distant => write!(
                f,
                "It is further from the library than nearly all library samples are from other sites."
            ),
            Self::Implausible => write!(
                f,
                "Its proportions are rare in the library, and more like those of artificial test samples."
            ),
            Self::Dominated(analyte) => write!(
                f,
                "{analyte} dominates it more than it does any library sample."
            ),
        }
    }
}

fn was(count: usize) -> &'static str {
    if count == 1 { "was" } else { "were" }
}
