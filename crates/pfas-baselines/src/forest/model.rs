//! A two-class random forest on smartcore.
//!
//! smartcore's classifier gives neither probabilities nor class weights. Its regressor on labels of
//! 0 and 1 gives both, and grows the same trees: their variance is half of Gini's impurity.

use std::sync::Arc;

use ndarray::{Array2, ArrayView1, ArrayView2, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use smartcore::ensemble::random_forest_regressor::{
    RandomForestRegressor, RandomForestRegressorParameters,
};
use smartcore::linalg::basic::matrix::DenseMatrix;

use crate::error::{Error, Result, require, require_equal};

/// Trees are grown in groups of this many, each group with a seed and a thread of its own.
const GROUP: usize = 25;
/// Rows are scored this many at a time.
const BLOCK: usize = 512;
/// Infinite distances are brought down to this, so that a split can fall below them.
const LARGEST: f32 = 1e30;

type Trees = RandomForestRegressor<f32, f64, DenseMatrix<f32>, Vec<f64>>;

/// The settings of a [`Forest`]. They are checked by [`fit`](Self::fit).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ForestParams {
    /// The number of trees, from 1 to 100,000. Default 500.
    pub trees: usize,
    /// The fewest rows in a leaf. Default 1.
    pub min_leaf: usize,
    /// The features tried at each split. The default is the square root of those that vary.
    pub features_per_split: Option<usize>,
    /// Whether each tree draws both classes equally often. Default `true`. A score is then the
    /// probability that would hold if the classes were equally common.
    pub balanced: bool,
    /// Fixes the forest, on any number of threads.
    pub seed: u64,
}

impl Default for ForestParams {
    fn default() -> Self {
        Self {
            trees: 500,
            min_leaf: 1,
            features_per_split: None,
            balanced: true,
            seed: 0,
        }
    }
}

/// A fitted forest, from [`ForestParams::fit`]. Cheap to clone.
///
/// With serde it is stored as its settings and training rows, which are smaller than its trees.
/// Loading grows it again, and is an error if it then scores those rows otherwise.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Forest(Arc<Fitted>);

struct Fitted {
    params: ForestParams,
    width: usize,
    /// Each column that varies in training, with its median.
    columns: Vec<(usize, f32)>,
    /// Each group's share of the trees, and the trees.
    groups: Vec<(f64, Trees)>,
    features: Array2<f32>,
    labels: Vec<bool>,
}

impl ForestParams {
    /// Fits to features (row, feature) and a label for each row. A NaN feature, here or in scoring,
    /// stands for its column's training median. Infinite ones are allowed.
    ///
    /// # Errors
    /// A setting out of range, unequal lengths, no feature that varies, or [`Error::OneClass`].
    pub fn fit(&self, features: ArrayView2<'_, f32>, labels: &[bool]) -> Result<Forest> {
        let count = labels.len();
        require(
            (1..=100_000).contains(&self.trees),
            "trees",
            self.trees,
            "from 1 to 100,000",
        )?;
        require(self.min_leaf >= 1, "min_leaf", self.min_leaf, "at least 1")?;
        require_equal("the number of labels", count, features.nrows())?;
        require(count >= 2, "the number of labels", count, "at least 2")?;
        let positives = labels.iter().filter(|&&label| label).count();
        if positives % count == 0 {
            return Err(Error::OneClass {
                count,
                label: labels[0],
            });
        }
        let medians = features
            .columns()
            .into_iter()
            .map(median_if_varied)
            .enumerate();
        let columns: Vec<_> = medians
            .filter_map(|(index, median)| Some((index, median?)))
            .collect();
        require(
            !columns.is_empty(),
            "the number of features that vary",
            0,
            "at least 1",
        )?;
        let tried = self.features_per_split.unwrap_or(columns.len().isqrt());
        require(tried >= 1, "features_per_split", tried, "at least 1")?;

        let x = matrix(features, &columns)?;
        let y: Vec<f64> = labels.iter().map(|&label| label.into()).collect();
        let class_size = |label| if label { positives } else { count - positives };
        let weight = |&label| {
            if self.balanced {
                1.0 / class_size(label) as f64
            } else {
                1.0
            }
        };
        let weights: Vec<f64> = labels.iter().map(weight).collect();
        let grow = |first: usize| {
            let trees = GROUP.min(self.trees - first);
            // smartcore gives its trees consecutive seeds, so those of nearby forests must lie far apart.
            let seed = self
                .seed
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .wrapping_add(first as u64);
            let params = RandomForestRegressorParameters::default()
                .with_n_trees(trees)
                .with_min_samples_leaf(self.min_leaf.min(count))
                .with_m(tried.min(columns.len()))
                .with_seed(seed);
            Ok((
                trees as f64 / self.trees as f64,
                Trees::fit_with_weights(&x, &y, &weights, params)?,
            ))
        };
        let groups = (0..self.trees)
            .into_par_iter()
            .step_by(GROUP)
            .map(grow)
            .collect::<Result<_>>()?;
        Ok(Forest(Arc::new(Fitted {
            params: *self,
            width: features.ncols(),
            columns,
            groups,
            features: features.to_owned(),
            labels: labels.to_vec(),
        })))
    }
}

impl Forest {
    /// For each row of features, the mean share of positives in its leaves: from 0 to 1.
    ///
    /// # Errors
    /// Another number of features than in training.
    pub fn scores(&self, features: ArrayView2<'_, f32>) -> Result<Vec<f64>> {
        require_equal("the number of features", features.ncols(), self.0.width)?;
        let mut scores = vec![0.0; features.nrows()];
        scores
            .par_chunks_mut(BLOCK)
            .enumerate()
            .try_for_each(|(block, scores)| -> Result<()> {
                let first = block * BLOCK;
                let x = matrix(
                    features.slice(s![first..first + scores.len(), ..]),
                    &self.0.columns,
                )?;
                for (share, trees) in &self.0.groups {
                    for (score, mean) in scores.iter_mut().zip(trees.predict(&x)?) {
                        *score = (share * mean + *score).clamp(0.0, 1.0);
                    }
                }
                Ok(())
            })?;
        Ok(scores)
    }

    /// The sum of the training rows' scores, which tells one forest from another.
    fn checksum(&self) -> f64 {
        self.scores(self.0.features.view())
            .map_or(f64::NAN, |scores| scores.iter().sum())
    }
}

impl std::fmt::Debug for Forest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (f.debug_struct("Forest").field("params", &self.0.params))
            .field("features", &self.0.width)
            .finish_non_exhaustive()
    }
}

fn known(value: f32) -> Option<f32> {
    (!value.is_nan()).then(|| value.clamp(-LARGEST, LARGEST))
}

/// smartcore counts a constant feature among those that it tries, so such columns are left out.
fn median_if_varied(column: ArrayView1<'_, f32>) -> Option<f32> {
    let mut values: Vec<f32> = column.iter().filter_map(|&value| known(value)).collect();
    values.sort_by(f32::total_cmp);
    (values.first() != values.last()).then(|| values[values.len() / 2])
}

fn matrix(features: ArrayView2<'_, f32>, columns: &[(usize, f32)]) -> Result<DenseMatrix<f32>> {
    let mut values = Vec::with_capacity(features.nrows() * columns.len());
    for row in features.rows() {
        values.extend(
            columns
                .iter()
                .map(|&(index, median)| known(row[index]).unwrap_or(median)),
        );
    }
    Ok(DenseMatrix::new(
        features.nrows(),
        columns.len(),
        values,
        false,
    )?)
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    params: ForestParams,
    /// `None` is NaN, which JSON lacks.
    rows: Vec<Vec<Option<f32>>>,
    labels: Vec<bool>,
    checksum: f64,
}

impl From<Forest> for Stored {
    fn from(forest: Forest) -> Self {
        let row = |row: ArrayView1<'_, f32>| row.iter().map(|&value| known(value)).collect();
        Self {
            params: forest.0.params,
            rows: forest.0.features.outer_iter().map(row).collect(),
            labels: forest.0.labels.clone(),
            checksum: forest.checksum(),
        }
    }
}

impl TryFrom<Stored> for Forest {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        let shape = (stored.rows.len(), stored.rows.first().map_or(0, Vec::len));
        for row in &stored.rows {
            require_equal("the number of features", row.len(), shape.1)?;
        }
        let value = |(row, column): (usize, usize)| stored.rows[row][column].unwrap_or(f32::NAN);
        let forest = stored
            .params
            .fit(Array2::from_shape_fn(shape, value).view(), &stored.labels)?;
        let (found, expected) = (forest.checksum(), stored.checksum);
        require(
            (found - expected).abs() <= 1e-12 * expected,
            "the forest's checksum",
            found,
            format_args!("{expected}: it is damaged, or from another version of smartcore"),
        )?;
        Ok(forest)
    }
}
