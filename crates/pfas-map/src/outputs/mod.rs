//! The files that a run writes.

pub mod page;
pub mod picture;
pub mod staging;
pub mod tables;
