//! The crate's error type and the checks that several modules share.

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a loss could not be built or evaluated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number lies outside its domain, or is NaN.
    #[error("{name} is {value}, but must be {expected}")]
    OutOfRange {
        /// What the number stands for.
        name: &'static str,
        /// The number.
        value: f64,
        /// Its domain, in words.
        expected: &'static str,
    },
    /// There are fewer than two classes.
    #[error("at least two classes are needed, but there are {0}")]
    TooFewClasses(usize),
    /// Two inputs disagree on the number of classes.
    #[error("{name}: given for {found} classes, but there are {classes}")]
    ClassCount {
        /// The input that disagrees.
        name: &'static str,
        /// The number of classes that it has.
        found: usize,
        /// The number of classes that it should have.
        classes: usize,
    },
    /// A label names no class.
    #[error("label {label} is not one of the {classes} classes, which count from 0")]
    Label {
        /// The label.
        label: usize,
        /// The number of classes.
        classes: usize,
    },
    /// The noise is so strong that a label no longer points to its own class.
    #[error(
        "the noise is too strong: label {label} must be likelier from its own class than from \
         class {class} (for two classes, the two error rates must sum to less than 1)"
    )]
    Uninformative {
        /// The observed label.
        label: usize,
        /// A clean class that gives that label at least as often as its own does.
        class: usize,
    },
    /// An array or tensor has the wrong shape or element type.
    #[error("{name}: found {found}, expected {expected}")]
    Layout {
        /// The argument.
        name: &'static str,
        /// What it is.
        found: String,
        /// What it should be.
        expected: String,
    },
    /// A valid cell of a batch holds a bad value.
    #[error("patch {patch}, row {row}, column {column}: {cause}")]
    Cell {
        /// The patch's position in the batch.
        patch: usize,
        /// The cell's row.
        row: usize,
        /// The cell's column.
        column: usize,
        /// What is wrong there.
        cause: Box<Error>,
    },
    /// libtorch refused an operation, such as a label that names no class.
    #[cfg(feature = "torch")]
    #[error("libtorch could not evaluate the loss: {0}")]
    Torch(#[from] tch::TchError),
}

/// How far from 1 probabilities may sum. It admits an `f32` softmax.
const SUM_TOLERANCE: f64 = 1e-5;

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    expected: &'static str,
) -> Result<()> {
    holds.then_some(()).ok_or(Error::OutOfRange {
        name,
        value,
        expected,
    })
}

pub(crate) fn check_unit(name: &'static str, value: f64) -> Result<()> {
    require((0.0..=1.0).contains(&value), name, value, "from 0 to 1")
}

pub(crate) fn check_gamma(gamma: f64) -> Result<()> {
    let holds = gamma.is_finite() && gamma >= 0.0;
    require(holds, "gamma", gamma, "finite and 0 or more")
}

pub(crate) fn check_classes(classes: usize) -> Result<()> {
    (classes >= 2)
        .then_some(())
        .ok_or(Error::TooFewClasses(classes))
}

pub(crate) fn check_class_count(name: &'static str, found: usize, classes: usize) -> Result<()> {
    (found == classes).then_some(()).ok_or(Error::ClassCount {
        name,
        found,
        classes,
    })
}

pub(crate) fn check_label(label: usize, classes: usize) -> Result<()> {
    (label < classes)
        .then_some(())
        .ok_or(Error::Label { label, classes })
}

pub(crate) fn check_distribution(probabilities: &[f64]) -> Result<()> {
    check_classes(probabilities.len())?;
    for &p in probabilities {
        check_unit("a probability", p)?;
    }
    let sum: f64 = probabilities.iter().sum();
    let holds = (sum - 1.0).abs() <= SUM_TOLERANCE;
    require(holds, "the sum of the probabilities", sum, "1")
}

pub(crate) fn check_layout<T: PartialEq + std::fmt::Debug>(
    name: &'static str,
    found: T,
    expected: T,
) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::Layout {
        name,
        found: format!("{found:?}"),
        expected: format!("{expected:?}"),
    })
}
