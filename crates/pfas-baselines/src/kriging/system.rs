//! The kriging equations for one set of sites.
//!
//! With `A` the semivariances between sites, bordered by the drift terms, and `b` the same for a
//! target, the estimate is `b · A⁻¹z` and the variance `b · A⁻¹b`. So `A⁻¹z` is found once and an
//! estimate is one sum; and the variance needs only a triangle of `A⁻¹`, at half the usual cost.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::{Accum, Mat, Par};
use pulp::Arch;

use super::distance::{Position, Site, chord, extent};
use super::{Distance, Drift, Shape, Variogram};
use crate::error::{Error, Result, require};

/// `A` is scaled to entries of about 1. An inverse past this would leave under six good digits.
const MAX_INVERSE: f64 = 1e8;

#[derive(Debug, Clone)]
pub(super) struct System {
    positions: Vec<Position>,
    distance: Distance,
    /// The variogram over `scale`.
    variogram: Variogram,
    scale: f64,
    plane: Option<Plane>,
    /// One site's value. It is taken off the rest, so that equal values come back exactly.
    offset: f64,
    weights: Vec<f64>,
    /// A lower triangle with the same quadratic form as `A⁻¹`.
    triangle: Mat<f64>,
}

/// Buffers that one thread uses again for each block of targets.
#[derive(Default)]
pub(super) struct Scratch {
    axes: [Vec<f64>; 3],
    terms: Vec<f64>,
    products: Vec<f64>,
}

impl System {
    pub fn new(
        sites: &[Site],
        distance: Distance,
        drift: Drift,
        variogram: Variogram,
    ) -> Result<Self> {
        let scale = variogram.at(distance.of_chord(extent(sites)).max(f64::MIN_POSITIVE));
        require(
            scale.is_finite(),
            "the largest semivariance",
            scale,
            "finite",
        )?;
        let (nugget, partial_sill) = if scale > 0.0 {
            (variogram.nugget / scale, variogram.partial_sill / scale)
        } else {
            (1.0, 0.0)
        };
        let mut system = Self {
            positions: sites.iter().map(|site| site.position).collect(),
            distance,
            variogram: Variogram {
                nugget,
                partial_sill,
                ..variogram
            },
            scale,
            plane: (drift == Drift::Linear)
                .then(|| Plane::new(sites))
                .transpose()?,
            offset: sites[0].value,
            weights: Vec::new(),
            triangle: Mat::new(),
        };

        let (count, size) = (sites.len(), system.size());
        let mut axes = Default::default();
        split(&system.positions, &mut axes);
        let mut matrix = Mat::zeros(size, size);
        for term in 0..size {
            system.term(term, &axes, &mut matrix.col_as_slice_mut(term)[..count]);
        }
        for (row, column) in
            (count..size).flat_map(|row| (0..count).map(move |column| (row, column)))
        {
            matrix[(row, column)] = matrix[(column, row)];
        }
        let factors = matrix.partial_piv_lu();
        let inverse = factors.inverse();
        if !(inverse.is_all_finite() && inverse.norm_max() < MAX_INVERSE) {
            return Err(ill_conditioned(sites, distance));
        }
        let value = |row, _| {
            sites
                .get(row)
                .map_or(0.0, |site: &Site| site.value - system.offset)
        };
        system.weights = factors
            .solve(Mat::from_fn(size, 1, value))
            .col_as_slice(0)
            .to_vec();
        for (row, column) in
            (0..size).flat_map(|column| (column..size).map(move |row| (row, column)))
        {
            let mirror = if row == column {
                0.0
            } else {
                inverse[(column, row)]
            };
            matrix[(row, column)] = inverse[(row, column)] + mirror;
        }
        system.triangle = matrix;
        Ok(system)
    }

    fn size(&self) -> usize {
        self.positions.len() + if self.plane.is_some() { 3 } else { 1 }
    }

    /// Writes an estimate for each target, and a variance unless `variances` is empty.
    pub fn predict(
        &self,
        targets: &[Position],
        estimates: &mut [f64],
        variances: &mut [f64],
        scratch: &mut Scratch,
    ) {
        let Scratch {
            axes,
            terms,
            products,
        } = scratch;
        let (count, size) = (targets.len(), self.size());
        split(targets, axes);
        let kept = if variances.is_empty() { 1 } else { size };
        terms.resize(count * kept, 0.0);
        estimates.fill(self.offset);
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for (term, weight) in self.weights.iter().enumerate() {
                    let column = &mut terms[term % kept * count..][..count];
                    self.term(term, axes, column);
                    for (estimate, value) in estimates.iter_mut().zip(&*column) {
                        *estimate += weight * value;
                    }
                }
            },
        );
        if variances.is_empty() {
            return;
        }
        products.resize(count * size, 0.0);
        matmul(
            faer::MatMut::from_column_major_slice_mut(products, count, size),
            BlockStructure::Rectangular,
            Accum::Replace,
            faer::MatRef::from_column_major_slice(terms, count, size),
            BlockStructure::Rectangular,
            &self.triangle,
            BlockStructure::TriangularLower,
            self.scale,
            Par::Seq,
        );
        variances.fill(0.0);
        for (terms, products) in terms.chunks(count).zip(products.chunks(count)) {
            for ((variance, term), product) in variances.iter_mut().zip(terms).zip(products) {
                *variance += term * product;
            }
        }
        variances
            .iter_mut()
            .for_each(|variance| *variance = variance.max(0.0));
    }

    /// One entry of `b` for each target: a site's semivariance, or after those a drift term.
    #[inline(always)]
    fn term(&self, term: usize, [xs, ys, zs]: &[Vec<f64>; 3], out: &mut [f64]) {
        let Some(&site) = self.positions.get(term) else {
            match (term - self.positions.len(), &self.plane) {
                (axis @ 1.., Some(plane)) => {
                    for ((out, &x), &y) in out.iter_mut().zip(xs).zip(ys) {
                        *out = plane.coordinates([x, y, 0.0])[axis - 1];
                    }
                }
                _ => out.fill(1.0),
            }
            return;
        };
        for (((out, &x), &y), &z) in out.iter_mut().zip(xs).zip(ys).zip(zs) {
            *out = chord(site, [x, y, z]);
        }
        if self.distance != Distance::Planar {
            out.iter_mut()
                .for_each(|out| *out = self.distance.of_chord(*out));
        }
        // A constant shape gives each loop a body with no branch, which runs on vectors.
        match self.variogram.shape {
            Shape::Spherical => self.semivariances(Shape::Spherical, out),
            Shape::Exponential => self.semivariances(Shape::Exponential, out),
            Shape::Gaussian => self.semivariances(Shape::Gaussian, out),
            Shape::Linear => self.semivariances(Shape::Linear, out),
        }
    }

    #[inline(always)]
    fn semivariances(&self, shape: Shape, distances: &mut [f64]) {
        let variogram = Variogram {
            shape,
            ..self.variogram
        };
        for value in distances {
            *value = variogram.at(*value);
        }
    }
}

fn split(positions: &[Position], axes: &mut [Vec<f64>; 3]) {
    for (index, axis) in axes.iter_mut().enumerate() {
        axis.clear();
        axis.extend(positions.iter().map(|position| position[index]));
    }
}

fn ill_conditioned(sites: &[Site], distance: Distance) -> Error {
    let pairs = (1..sites.len()).flat_map(|b| (0..b).map(move |a| (&sites[a], &sites[b])));
    let measured = pairs.map(|(a, b)| (distance.between(a.position, b.position), a.point, b.point));
    let closest = measured.min_by(|a, b| a.0.total_cmp(&b.0));
    let (distance, first, second) = closest.unwrap_or_default();
    Error::IllConditioned {
        first,
        second,
        distance,
    }
}

/// Axes along which the sites have mean 0 and variance 1, and are uncorrelated.
#[derive(Debug, Clone)]
struct Plane {
    centre: [f64; 2],
    axes: [[f64; 2]; 2],
}

impl Plane {
    fn new(sites: &[Site]) -> Result<Self> {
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
    fn coordinates(&self, [x, y, _]: Position) -> [f64; 2] {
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
