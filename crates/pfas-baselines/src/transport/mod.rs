//! Pollutant transport down a D8 flow graph, as in Appendix D of FOCUS.
//!
//! Each step, a cell sends a share `r` of its mass downstream and retains a share `l`. The paper
//! repeats this until it converges. [`route`] gives that limit exactly, in one pass:
//!
//! ```text
//! throughput = own load + Σ upstream throughput · r / (r + l)
//! retained   = throughput · l / (r + l)
//! ```
//!
//! [`TransportParams`] makes loads from dischargers and land cover, and rates from response units:
//! a cell's land cover, soil and slope.
//!
//! ```
//! use pfas_baselines::pfas_geo::{Crs, Grid, Legend, Raster, hydrology::FlowGrid};
//! use pfas_baselines::transport::{Catchment, TransportParams};
//!
//! // A synthetic wooded valley that drains south, with one discharger.
//! let (grid, legend) = (Grid::new(Crs::local(), (0.0, 0.0), 30.0, (60, 21))?, Legend::nlcd());
//! let dem = Raster::from_fn(grid.clone(), |(row, col)| col.abs_diff(10) as f32 - 0.1 * row as f32)?;
//! let flow = FlowGrid::from_dem(&dem)?;
//! let cover = Raster::filled(grid, legend.id_of(41))?;
//! let catchment = Catchment { flow: &flow, land_cover: &cover, legend: &legend, soil: None, elevation: Some(&dem) };
//!
//! let concentration = TransportParams::default().simulate(&catchment, &[(30, 10)])?.concentration(&flow)?;
//! assert!(concentration[(40, 10)] > 100.0 * concentration[(20, 10)]);
//! # Ok::<(), pfas_baselines::Error>(())
//! ```
//!
//! The result ranks cells and has no physical unit. The paper calls a cell contaminated above the
//! median, which can flag at most half of them: choose a threshold on training samples instead.

mod routing;
mod units;

pub use routing::{Fate, Rates, route};
pub use units::{Catchment, Soil, TransportParams};
