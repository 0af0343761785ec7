//! Whole jobs, from a study to a folder of results.

pub mod map;
pub mod points;
pub mod report;
