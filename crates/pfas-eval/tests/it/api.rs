//! What programs that share values between threads rely on. It is checked by compiling.

use std::fmt::Debug;

const fn value<T: Debug + Clone + Send + Sync>() {}
const fn error<T: std::error::Error + Send + Sync + 'static>() {}

const _: () = {
    value::<pfas_eval::BinaryScores>();
    value::<pfas_eval::Bootstrap>();
    value::<pfas_eval::Calibrator>();
    value::<pfas_eval::ClassScores>();
    value::<pfas_eval::ConfusionMatrix>();
    value::<pfas_eval::Interval>();
    value::<pfas_eval::Split>();
    value::<pfas_eval::Threshold>();
    value::<pfas_eval::Wilcoxon>();
    error::<pfas_eval::Error>();
};
