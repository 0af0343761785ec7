//! Maps the risk of PFAS in surface water from sparse samples, with FOCUS.
//!
//! A [`Study`] file names a region, rasters, facility tables, samples and a standard. From those
//! this crate makes features, validates a model on spatially held-out samples, and writes a map.
//! It needs GDAL and libtorch.
//!
//! ```
//! use pfas_map::{Experiment, Landscape, Method, Run, Survey, synthetic};
//!
//! let folder = tempfile::tempdir()?;
//! // With real files: `Study::read("study.toml", None)?`.
//! let mut study = synthetic::watershed(folder.path(), 320, 1)?;
//! (study.training.epochs, study.training.networks) = (Some(2), 1);
//!
//! let (landscape, run) = (Landscape::open(&study)?, Run::default());
//! let survey = Survey::read(&landscape)?;
//! let (model, held_out) = Experiment::new(&landscape, &survey, &run)?.fit(Method::Default)?;
//! assert!(held_out.scores.auc > 0.7);
//!
//! let middle = landscape.grid().bounds().center();
//! let prediction = model.on(&landscape, &run)?.points(&[middle])?[0].unwrap();
//! assert!((0.0..=1.0).contains(&prediction.risk));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # By task
//!
//! | Task | Use |
//! |---|---|
//! | Go from a study to a folder of results | [`map`], [`predict`], [`predict_points`] |
//! | Map a continent in independent parts | [`predict_shard`], [`Shard`] |
//! | Compare methods, or repeat the paper's experiments | [`compare`], [`answer`], [`experiments`] |
//! | Read or change a study | [`Study`], [`study`] |
//! | Make features for any window | [`Landscape::layers`], [`Landscape::features`] |
//! | Label samples and put them in folds | [`Survey`] |
//! | Validate methods, or fit one | [`Experiment`], [`Method`], [`HeldOut`] |
//! | Save, load and run a model | [`RiskModel`], [`Predictor`] |
//! | Plan samples, sum risk over zones, find leads | [`guidance`], [`trace`] |
//! | Choose a device and precision, show progress, resume | [`Run`] |
//! | Generate a study with a known answer | [`synthetic`] |

mod digest;
mod error;
pub mod experiments;
mod features;
pub mod guidance;
mod inputs;
mod jobs;
mod landscape;
mod learning;
mod model;
mod outputs;
mod run;
mod shard;
pub mod study;
pub mod synthetic;
mod terrain;
mod tiling;
mod web;

pub use error::{Error, Result};
pub use inputs::exclusions::Exclusion;
pub use inputs::facilities::{Facility, FacilityGroup};
pub use inputs::folds::Plan;
pub use inputs::survey::{Site, Survey};
pub use jobs::compare::compare;
pub use jobs::experiment::{Question, answer};
pub use jobs::map::{map, predict};
pub use jobs::points::predict_points;
pub use jobs::report::Report;
pub use jobs::shard::predict_shard;
pub use jobs::trace::trace;
pub use landscape::{Landscape, Layers};
pub use learning::experiment::Experiment;
pub use learning::method::Method;
pub use learning::validation::HeldOut;
pub use model::predictor::{Prediction, Predictor};
pub use model::{Card, FORMAT_VERSION, RiskModel};
pub use pfas_net::{Device, Precision};
pub use run::{Progress, Run};
pub use shard::Shard;
pub use study::Study;
pub use {ndarray, pfas_chem, pfas_eval, pfas_geo, pfas_loss, pfas_net, pfas_priors};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
