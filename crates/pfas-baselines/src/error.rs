//! The crate's error type.

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a baseline could not be fitted or run. Points and rows are counted from 0.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or an input lies outside its domain, or is NaN.
    #[error("{name} is {value}, but must be {expected}")]
    Invalid {
        /// The setting or input.
        name: String,
        /// Its value.
        value: String,
        /// Its domain, in words.
        expected: String,
    },
    /// There are too few pairs of points to fit a variogram.
    #[error(
        "the points give only {lags} distinct lags, and a variogram needs 3: add points, or give \
         a variogram of your own"
    )]
    TooFewLags {
        /// The number of bins that hold a pair.
        lags: usize,
    },
    /// The kriging equations cannot be solved accurately.
    #[error(
        "the kriging equations are ill-conditioned: the closest points, {first:?} and {second:?}, \
         are {distance:e} apart, too close for this variogram; give it a nugget, or merge them"
    )]
    IllConditioned {
        /// One of the closest two points, as (x, y).
        first: (f64, f64),
        /// The other.
        second: (f64, f64),
        /// The distance between them.
        distance: f64,
    },
    /// A linear drift is asked of points that lie on one line.
    #[error(
        "the {count} points around {near:?} lie on one line, so they cannot fix a linear drift: \
         use a constant drift, or more neighbours"
    )]
    Collinear {
        /// The number of points.
        count: usize,
        /// One of them, as (x, y).
        near: (f64, f64),
    },
    /// The training labels are all the same.
    #[error("all {count} training labels are {label}, and a forest needs both classes")]
    OneClass {
        /// The number of labels.
        count: usize,
        /// Their value.
        label: bool,
    },
    /// smartcore failed.
    #[error("smartcore: {0}")]
    Forest(#[from] smartcore::error::Failed),
    /// Grids disagree, or memory ran out.
    #[error(transparent)]
    Geo(#[from] pfas_geo::Error),
    /// The priors refused their input.
    #[error(transparent)]
    Priors(#[from] pfas_priors::Error),
}

/// Refuses a value unless `holds`. Write `holds` so that NaN makes it false.
pub(crate) fn require(
    holds: bool,
    name: impl std::fmt::Display,
    value: impl std::fmt::Debug,
    expected: impl std::fmt::Display,
) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::Invalid {
        name: name.to_string(),
        value: format!("{value:?}"),
        expected: expected.to_string(),
    })
}

pub(crate) fn require_equal<T: PartialEq + std::fmt::Debug>(
    name: &str,
    found: T,
    expected: T,
) -> Result<()> {
    require(
        found == expected,
        name,
        &found,
        format_args!("{expected:?}"),
    )
}

pub(crate) fn require_positive(name: impl std::fmt::Display, value: f64) -> Result<()> {
    require(
        value.is_finite() && value > 0.0,
        name,
        value,
        "finite and above 0",
    )
}

pub(crate) fn require_not_negative(name: impl std::fmt::Display, value: f64) -> Result<()> {
    require(
        value.is_finite() && value >= 0.0,
        name,
        value,
        "finite and 0 or more",
    )
}
