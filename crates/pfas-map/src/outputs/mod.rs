//! The files that a run writes.

pub mod picture;
pub mod plots;
pub mod rasters;
pub mod staging;
pub mod tables;
