//! smartcore's forest on the inputs of `forest_fit`, as a peer. `peers/forensics.py` runs it.

mod common;

use std::path::Path;

use common::arrays;
use ndarray::{Array1, Axis};
use smartcore::ensemble::random_forest_classifier::{
    RandomForestClassifier, RandomForestClassifierParameters,
};
use smartcore::linalg::basic::matrix::DenseMatrix;

/// `SMARTCORE_TREES` in `peers/forensics.py`.
const TREES: u16 = 2;

fn main() {
    common::case(
        "forest_fit_smartcore",
        |folder| {
            let records = matrix(folder, "records");
            let classes = Vec::from_iter(arrays::load::<u32>(folder, "classes"));
            let params = RandomForestClassifierParameters::default().with_n_trees(TREES);
            move || RandomForestClassifier::fit(&records, &classes, params.clone())
        },
        |folder, forest| {
            let calls = forest.and_then(|forest| forest.predict(&matrix(folder, "queries")));
            let calls = Array1::from(calls.expect("sound inputs"));
            arrays::save(folder, "ours", calls.view().insert_axis(Axis(0)));
        },
    );
}

/// By column, the order in which a split reads it.
fn matrix(folder: &Path, name: &str) -> DenseMatrix<f32> {
    let array = arrays::load::<f32>(folder, name);
    let values = array.t().iter().copied().collect();
    DenseMatrix::new(array.nrows(), array.ncols(), values, true).expect("a value for each cell")
}
