//! A study for each year of sampling, as the paper does it.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::{Error, Experiment, HeldOut, Landscape, Method, Result, Run, Study, Survey};

/// One year's results.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Year {
    /// The year.
    pub year: i32,
    /// Each method's results, then the always-positive baseline's. Empty if the year was skipped.
    pub held_out: Vec<HeldOut>,
    /// Why the year could not be studied, as with too few samples of one class.
    pub skipped: Option<String>,
}

/// Validates methods on each year's samples alone, with the facilities that were open by then.
///
/// # Errors
/// The whole study cannot be read, no sample is dated, or a fit fails.
pub fn by_year(study: &Study, methods: &[Method], run: &Run) -> Result<Vec<Year>> {
    let whole = Survey::read(&Landscape::open(study)?)?;
    let years: BTreeSet<_> = whole
        .sites
        .iter()
        .filter_map(|site| Some(site.sample.date?.year))
        .collect();
    if years.is_empty() {
        return Err(Error::input(&whole.file, "no sample has a date"));
    }
    let one = |year: i32| {
        let mut study = study.clone();
        study.year = year;
        study
            .samples
            .iter_mut()
            .for_each(|samples| samples.years = vec![year]);
        let (landscape, survey) = match Landscape::open(&study)
            .and_then(|land| Survey::read(&land).map(|survey| (land, survey)))
        {
            Ok(read) => read,
            Err(Error::Input { problem, .. }) => {
                return Ok(Year {
                    year,
                    held_out: Vec::new(),
                    skipped: Some(problem),
                });
            }
            Err(other) => return Err(other),
        };
        let mut held_out = Experiment::new(&landscape, &survey, run)?.validate(methods)?;
        held_out.push(HeldOut::always_positive(&survey)?);
        Ok(Year {
            year,
            held_out,
            skipped: None,
        })
    };
    years.into_iter().map(one).collect()
}
