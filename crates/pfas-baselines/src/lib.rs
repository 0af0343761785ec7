//! The baselines that FOCUS is compared with. Each works alone, on plain arrays, with no GDAL.
//!
//! | Method | Needs | Use |
//! |---|---|---|
//! | Ordinary, universal and indicator kriging | Values or labels at points | [`kriging`] |
//! | A random forest on 5 km buffers | Land cover, distances, labels | [`forest`] |
//! | The priors as a score | Land cover, distances | [`rules`] |
//! | Pollutant transport | Flow directions, land cover, dischargers | [`transport`] |
#![cfg_attr(
    feature = "torch",
    doc = "| A network with FESTA's loss | Patches with a few labelled cells | [`festa`] |"
)]
//!
//! The chance of contamination between synthetic samples, on a grid:
//!
//! ```
//! use pfas_baselines::kriging::{Distance, KrigingParams};
//! use pfas_baselines::pfas_geo::{Crs, Grid};
//!
//! // 100 samples 1 km apart, positive in the east.
//! let points: Vec<_> = (0..100).map(|i| (f64::from(i % 10) * 1e3, f64::from(i / 10) * 1e3)).collect();
//! let labels: Vec<_> = points.iter().map(|point| point.0 > 4500.0).collect();
//! let model = KrigingParams::new(Distance::Planar).fit_indicator(&points, &labels)?;
//!
//! let grid = Grid::new(Crs::local(), (0.0, 9000.0), 100.0, (90, 90))?;
//! let chance = model.predict_grid(&grid)?;
//! assert!(chance[(45, 10)] < 0.1 && chance[(45, 80)] > 0.9);
//! # Ok::<(), pfas_baselines::Error>(())
//! ```
//!
//! # Features
//!
//! `torch` adds the module `festa` and needs libtorch, set up as for `pfas-net`. `doc-only` documents
//! it with no libtorch. The paper's sixth baseline, Prithvi on Landsat bands, starts from
//! `pfas_net::Model::from_prithvi`.

#![cfg_attr(docsrs, feature(doc_cfg))]

mod error;
#[cfg(feature = "torch")]
pub mod festa;
pub mod forest;
pub mod kriging;
pub mod rules;
pub mod transport;

pub use error::{Error, Result};
#[cfg(feature = "torch")]
pub use pfas_net;
pub use {ndarray, pfas_geo, pfas_priors};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
