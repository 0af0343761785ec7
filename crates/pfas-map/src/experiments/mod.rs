//! The other experiments of the FOCUS paper.
//!
//! Cross-state folds are [`Folds`](crate::study::Folds) by group.

mod ablation;
mod agreement;
mod land_cover_noise;
mod ternary;
mod years;

pub use ablation::{Ablation, Trial, Variant, VariantSummary};
pub use agreement::{Agreement, agreement};
pub use land_cover_noise::{NoiseTrial, land_cover_noise};
pub use ternary::ternary;
pub use years::{Year, by_year};
