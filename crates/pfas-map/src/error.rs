//! Everything that can go wrong in this crate.

use std::path::{Path, PathBuf};

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a study could not be read, trained, mapped or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file that was read is wrong for the study, or the study file itself is.
    #[error("{}: {problem}", path.display())]
    Input {
        /// The file.
        path: PathBuf,
        /// The cause and, where there is one, the remedy.
        problem: String,
    },
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system reported.
        cause: std::io::Error,
    },
    /// Text names no [`Method`](crate::Method) or [`Shard`](crate::Shard).
    #[error("{name} must be {expected}, not {value:?}")]
    Parameter {
        /// What the parameter is.
        name: &'static str,
        /// What it may be, in words.
        expected: String,
        /// The text given.
        value: String,
    },
    /// A table, a lab file or a standard was refused.
    #[error(transparent)]
    Chem(#[from] pfas_chem::Error),
    /// A raster, a vector layer or a coordinate system was refused.
    #[error(transparent)]
    Geo(#[from] pfas_geo::Error),
    /// The priors' parameters were refused.
    #[error(transparent)]
    Priors(#[from] pfas_priors::Error),
    /// The loss's parameters were refused.
    #[error(transparent)]
    Loss(#[from] pfas_loss::Error),
    /// A network could not be built, trained or run.
    #[error(transparent)]
    Net(#[from] pfas_net::Error),
    /// A baseline could not be fitted or run.
    #[error(transparent)]
    Baselines(#[from] pfas_baselines::Error),
    /// Folds, a calibration or a score could not be made.
    #[error(transparent)]
    Eval(#[from] pfas_eval::Error),
}

impl Error {
    pub(crate) fn input(path: impl AsRef<Path>, problem: impl ToString) -> Self {
        Self::Input {
            path: path.as_ref().into(),
            problem: problem.to_string(),
        }
    }

    pub(crate) fn io(path: impl AsRef<Path>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io {
            path: path.as_ref().into(),
            cause,
        }
    }
}
