//! From a study's files to typed values on its grid.

pub mod exclusions;
pub mod facilities;
pub mod folds;
pub mod locations;
pub mod region;
pub mod survey;
