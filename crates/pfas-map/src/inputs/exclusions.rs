//! The account of rows that were read and not used.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// A row that was left out, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exclusion {
    /// The file.
    pub file: PathBuf,
    /// Its line or row, from 1.
    pub row: Option<usize>,
    /// The sample's identifier or the facility's name.
    pub name: String,
    /// The cause.
    pub reason: String,
}

impl Exclusion {
    pub(crate) fn new(at: pfas_chem::Location, name: &str, reason: impl ToString) -> Self {
        Self {
            file: at.file,
            row: at.row,
            name: name.into(),
            reason: reason.to_string(),
        }
    }

    /// One line for each file and reason, with the count.
    pub fn summary<'a>(exclusions: impl IntoIterator<Item = &'a Self>) -> Vec<String> {
        let mut counts = BTreeMap::<_, usize>::new();
        for exclusion in exclusions {
            *counts
                .entry((exclusion.file_name(), &exclusion.reason))
                .or_default() += 1;
        }
        counts
            .iter()
            .map(|((file, reason), n)| format!("{file}: {n} left out: {reason}"))
            .collect()
    }

    /// The file's name alone, which is what published outputs show.
    pub fn file_name(&self) -> String {
        self.file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }
}
