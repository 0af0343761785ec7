//! The area of applicability of Meyer and Pebesma: water that is like some training sample.

use std::collections::HashSet;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use super::member::Member;
use super::trees::Trees;
use crate::Experiment;

/// Fitting compares every pair, so a larger survey is thinned evenly to this many cells.
const MAX_REFERENCES: usize = 5_000;

/// The training samples in a space whose unit is the mean distance among them.
#[derive(Clone, Debug, PartialEq)]
pub struct Applicability {
    /// Each channel's mean, which also stands in for a missing value.
    pub centre: Array1<f32>,
    /// Each channel's importance over its standard deviation and the mean distance.
    pub scale: Array1<f32>,
    /// Indexed (sample, channel), centred and scaled.
    pub references: Array2<f32>,
    /// The farthest that water may be from its nearest reference.
    pub threshold: f32,
}

impl Applicability {
    /// Channels weigh as they do in the model's forests, or else in a forest grown for the purpose.
    pub fn of(experiment: &Experiment<'_>, parts: &[Vec<Member>]) -> Self {
        let (survey, table) = (experiment.survey, &experiment.table);
        let forests = parts.iter().flatten().filter_map(|member| match member {
            Member::LabelTrees(trees) | Member::IndexTrees(trees) => {
                Some(trees.importances.clone())
            }
            _ => None,
        });
        let importances = forests.reduce(|a, b| a + b).unwrap_or_else(|| {
            let labels = Vec::from_iter(survey.sites.iter().map(|site| f64::from(site.label)));
            Trees::grow(table.view(), &labels, &vec![1.0; labels.len()], 0).importances
        });
        let mut seen = HashSet::new();
        let distinct =
            Vec::from_iter((0..table.nrows()).filter(|&i| seen.insert(survey.sites[i].cell)));
        let step = distinct.len().div_ceil(MAX_REFERENCES);
        let kept = Vec::from_iter(distinct.into_iter().step_by(step));
        let folds = Vec::from_iter(kept.iter().map(|&i| survey.folds.fold_of[i]));
        Self::fit(
            table.select(Axis(0), &kept).view(),
            importances.view(),
            &folds,
        )
    }

    /// The threshold is the upper whisker of each sample's distance to the nearest in another
    /// fold: the distances at which the held-out scores were measured.
    fn fit(table: ArrayView2<'_, f32>, importances: ArrayView1<'_, f32>, folds: &[usize]) -> Self {
        let standardise = |(column, &importance): (ArrayView1<'_, f32>, &f32)| {
            let known = column.iter().filter(|value| value.is_finite());
            let known: Array1<f64> = known.map(|&value| value.into()).collect();
            match known
                .mean()
                .map(|mean| (mean as f32, known.std(0.0) as f32))
            {
                Some((mean, deviation)) if deviation > 1e-6 => (mean, importance / deviation),
                _ => (0.0, 0.0),
            }
        };
        let (centre, scale): (Vec<_>, Vec<_>) = table
            .columns()
            .into_iter()
            .zip(&importances)
            .map(standardise)
            .unzip();
        let mut area = Self {
            centre: centre.into(),
            scale: scale.into(),
            references: Array2::zeros((0, 0)),
            threshold: 0.0,
        };
        let (points, count) = (area.place(table), table.nrows());
        let from = |i: usize| {
            let (mut sum, mut nearest) = (0.0, f32::INFINITY);
            for (other, &fold) in points.rows().into_iter().zip(folds) {
                let distance = squared_distance(points.row(i), other).sqrt();
                sum += f64::from(distance);
                if fold != folds[i] {
                    nearest = nearest.min(distance);
                }
            }
            (sum, nearest)
        };
        let (sums, mut nearest): (Vec<f64>, Vec<f32>) =
            (0..count).into_par_iter().map(from).unzip();
        let mean =
            (sums.iter().sum::<f64>() / (count * (count - 1)).max(1) as f64).max(1e-12) as f32;
        nearest.retain(|distance| distance.is_finite());
        nearest.sort_by(f32::total_cmp);
        if let Some(&most) = nearest.last() {
            let quantile = |share: f32| {
                let at = share * (nearest.len() - 1) as f32;
                let (below, above) = (nearest[at as usize], nearest[at.ceil() as usize]);
                below + at.fract() * (above - below)
            };
            let (lower, upper) = (quantile(0.25), quantile(0.75));
            area.threshold = (upper + 1.5 * (upper - lower)).min(most) / mean;
        }
        area.scale /= mean;
        area.references = area.place(table);
        area
    }

    /// Whether the arrays of a file fit each other and the model's channels.
    pub fn is_whole(&self, channels: usize) -> bool {
        let mut values = self
            .centre
            .iter()
            .chain(&self.scale)
            .chain(&self.references);
        [self.centre.len(), self.scale.len(), self.references.ncols()] == [channels; 3]
            && channels > 0
            && (1..=MAX_REFERENCES).contains(&self.references.nrows())
            && self.threshold >= 0.0
            && values.all(|value| value.is_finite())
    }

    /// Whether each row of features (cell, channel) is within the threshold of a reference.
    pub fn holds(&self, features: ArrayView2<'_, f32>) -> Vec<bool> {
        let (count, limit) = (self.references.nrows(), self.threshold * self.threshold);
        // Cells come in order, so the reference that served the last one nearly always serves again.
        let mut last = 0;
        let holds = |cell: ArrayView1<'_, f32>| {
            let near = |&i: &usize| squared_distance(cell, self.references.row(i)) <= limit;
            let found = (last..count).chain(0..last).find(near);
            last = found.unwrap_or(last);
            found.is_some()
        };
        self.place(features).rows().into_iter().map(holds).collect()
    }

    fn place(&self, features: ArrayView2<'_, f32>) -> Array2<f32> {
        Array2::from_shape_fn(features.dim(), |(row, channel)| {
            let value = (features[(row, channel)] - self.centre[channel]) * self.scale[channel];
            if value.is_finite() { value } else { 0.0 }
        })
    }
}

fn squared_distance(a: ArrayView1<'_, f32>, b: ArrayView1<'_, f32>) -> f32 {
    let [(a, a_rest), (b, b_rest)] =
        [a.as_slice(), b.as_slice()].map(|row| row.expect("rows are contiguous").as_chunks::<8>());
    // Separate sums, so that the compiler may use vectors.
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| sums[lane] += (a[lane] - b[lane]) * (a[lane] - b[lane]));
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| (a - b) * (a - b));
    sums.into_iter().chain(rest).sum()
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn matches_the_recipe_worked_out_on_a_line() {
        // The second channel has no importance and the third no spread.
        let table = array![
            [0., 5., 1.],
            [1., -9., 1.],
            [3., 2., 1.],
            [6., 7., 1.],
            [20., 0., 1.]
        ];
        let area = Applicability::fit(table.view(), array![0.7, 0.0, 0.3].view(), &[0, 0, 1, 1, 2]);
        // To another fold: 3, 2, 2, 5 and 14. The whisker is 5 + 1.5 (5 - 2), and the mean distance 9.
        assert!((area.threshold - 9.5 / 9.0).abs() < 1e-5);
        assert!(area.is_whole(3) && !area.is_whole(4));
        let cells = array![
            [29.4, 0., 1.],
            [29.6, 0., 1.],
            [-9.4, 1e3, 8.],
            [-9.6, 5., 1.],
            [f32::NAN, 0., 1.]
        ];
        assert_eq!(area.holds(cells.view()), [true, false, true, false, true]);
    }
}
