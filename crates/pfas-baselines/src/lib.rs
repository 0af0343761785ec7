//! The baselines that FOCUS is compared with. Each works alone, on plain arrays, with no GDAL.

mod error;
pub mod forest;
pub mod kriging;
pub mod rules;
pub mod transport;

pub use error::{Error, Result};
pub use {ndarray, pfas_geo, pfas_priors};
