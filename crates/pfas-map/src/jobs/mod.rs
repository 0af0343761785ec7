//! Whole jobs, from a study to a folder of results.

pub mod compare;
pub mod experiment;
pub mod map;
pub mod points;
pub mod report;
pub mod shard;
pub mod trace;
