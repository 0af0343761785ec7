//! The terms of a linear drift.

use super::distance::{Position, Site};
use crate::error::{Error, Result};

/// Axes along which the sites have mean 0 and variance 1, and are uncorrelated.
#[derive(Debug, Clone)]
pub(super) struct Plane {
    centre: [f64; 2],
    axes: [[f64; 2]; 2],
}

impl Plane {
    pub fn new(sites: &[Site]) -> Result<Self> {
        let mean = |term: &dyn Fn(f64, f64) -> f64| {
            sites
                .iter()
                .map(|site| term(site.point.0, site.point.1))
                .sum::<f64>()
                / sites.len() as f64
        };
        let (x0, y0) = (mean(&|x, _| x), mean(&|_, y| y));
        let across = mean(&|x, y| 2.0 * (x - x0) * (y - y0));
        let excess = mean(&|x, y| (x - x0).powi(2) - (y - y0).powi(2));
        let (sin, cos) = (0.5 * across.atan2(excess)).sin_cos();
        let spread = |a: f64, b: f64| mean(&|x, y| (a * (x - x0) + b * (y - y0)).powi(2)).sqrt();
        let (long, short) = (spread(cos, sin), spread(-sin, cos));
        if sites.len() < 3 || short <= 1e-6 * long {
            return Err(Error::Collinear {
                count: sites.len(),
                near: sites[0].point,
            });
        }
        Ok(Self {
            centre: [x0, y0],
            axes: [[cos / long, sin / long], [-sin / short, cos / short]],
        })
    }

    #[inline(always)]
    pub fn coordinates(&self, [x, y, _]: Position) -> [f64; 2] {
        self.axes
            .map(|[a, b]| a * (x - self.centre[0]) + b * (y - self.centre[1]))
    }
}

/// The sites with the slopes of their least-squares plane taken off their values.
pub(super) fn linear_residuals(sites: &[Site]) -> Result<Vec<Site>> {
    let plane = Plane::new(sites)?;
    let [a, b] = [0, 1].map(|axis| {
        let term =
            |site: &Site| (site.value - sites[0].value) * plane.coordinates(site.position)[axis];
        sites.iter().map(term).sum::<f64>() / sites.len() as f64
    });
    let residual = |site: &Site| {
        let [u, v] = plane.coordinates(site.position);
        Site {
            value: site.value - a * u - b * v,
            ..*site
        }
    };
    Ok(sites.iter().map(residual).collect())
}
