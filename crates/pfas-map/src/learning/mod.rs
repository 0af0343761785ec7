//! Training and validation: from a landscape and a survey to scores and a model.

pub mod baselines;
pub mod crop;
pub mod experiment;
pub mod imagery;
pub mod labels;
pub mod method;
pub mod neighbourhoods;
pub mod network;
pub mod resume;
pub mod validation;
