//! The area of applicability of Meyer and Pebesma: water that is like some training sample.

use std::collections::HashSet;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use super::member::Member;
use super::trees::Trees;
use crate::Experiment;

/// Fitting compares every pair, so a larger survey is thinned evenly to this many cells.
const MAX_REFERENCES: usize = 5_000;
/// This many cells are compared with the references one by one.
const FEW_CELLS: usize = 32;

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
        let points = Vec::from_iter(points.rows().into_iter().filter_map(|row| row.to_slice()));
        let from = |i: usize| {
            let (mut sum, mut nearest) = (0.0, f32::INFINITY);
            for (other, &fold) in points.iter().zip(folds) {
                let distance = squared_distance(points[i], other).sqrt();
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
        let (points, mut inside) = (self.place(features), vec![false; features.nrows()]);
        let rows = points.rows().into_iter().filter_map(|row| row.to_slice());
        let references = self
            .references
            .rows()
            .into_iter()
            .filter_map(|row| row.to_slice());
        let (mut cells, references) =
            (Vec::from_iter(rows.enumerate()), Vec::from_iter(references));
        let limit = self.threshold * self.threshold;
        search(&mut cells, &references, limit, &mut inside);
        inside
    }

    fn place(&self, features: ArrayView2<'_, f32>) -> Array2<f32> {
        Array2::from_shape_fn(features.dim(), |(row, channel)| {
            let value = (features[(row, channel)] - self.centre[channel]) * self.scale[channel];
            if value.is_finite() { value } else { 0.0 }
        })
    }
}

/// Marks the cells, given as (index, point), whose squared distance to a reference is within `limit`.
///
/// Neighbouring cells are alike, so most references are too far from the box around them all. The
/// cells are halved until they are few, and each half keeps only the references near its box.
fn search(cells: &mut [(usize, &[f32])], references: &[&[f32]], limit: f32, inside: &mut [bool]) {
    if cells.len() <= FEW_CELLS || references.len() <= 1 {
        // The reference that served the last cell nearly always serves again.
        let mut last = 0;
        for &(index, cell) in &*cells {
            let near = |&i: &usize| squared_distance(cell, references[i]) <= limit;
            let found = (last..references.len()).chain(0..last).find(near);
            (last, inside[index]) = (found.unwrap_or(last), found.is_some());
        }
        return;
    }
    let (mut least, mut most) = (cells[0].1.to_vec(), cells[0].1.to_vec());
    for (_, cell) in &*cells {
        for ((least, most), &value) in least.iter_mut().zip(&mut most).zip(*cell) {
            (*least, *most) = (least.min(value), most.max(value));
        }
    }
    // Rounding keeps the order of sums, so no cell is nearer than the box's nearest point.
    let mut nearest = least.clone();
    let may_serve = |reference: &&[f32]| {
        for (i, slot) in nearest.iter_mut().enumerate() {
            *slot = reference[i].max(least[i]).min(most[i]);
        }
        squared_distance(&nearest, reference) <= limit
    };
    let kept = Vec::from_iter(references.iter().copied().filter(may_serve));
    let width = |channel: usize| most[channel] - least[channel];
    let widest = (0..least.len()).max_by(|&a, &b| width(a).total_cmp(&width(b)));
    let (channel, half) = (widest.unwrap_or(0), cells.len() / 2);
    cells.select_nth_unstable_by(half, |a, b| a.1[channel].total_cmp(&b.1[channel]));
    let (lower, upper) = cells.split_at_mut(half);
    search(lower, &kept, limit, inside);
    search(upper, &kept, limit, inside);
}

fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    let [(a, a_rest), (b, b_rest)] = [a.as_chunks::<8>(), b.as_chunks()];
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
    fn many_cells_at_once_get_the_answers_of_each_alone() {
        let wave =
            |(row, channel): (usize, usize)| (row as f32 * 0.003 * (channel + 1) as f32).sin();
        let cells = Array2::from_shape_fn((3000, 11), wave);
        let samples = cells.slice(ndarray::s![..1200;7, ..]);
        let folds = Vec::from_iter((0..samples.nrows()).map(|i| i / 4 % 3));
        let area = Applicability::fit(samples, Array1::ones(11).view(), &folds);
        let alone = cells
            .axis_chunks_iter(Axis(0), 1)
            .flat_map(|cell| area.holds(cell));
        let alone = Vec::from_iter(alone);
        assert!(alone.contains(&true) && alone.contains(&false));
        assert_eq!(area.holds(cells.view()), alone);
    }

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
