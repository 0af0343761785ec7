//! Growing one tree: the bootstrap, the draw of features and the division of rows.

use std::ops::Range;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::columns::{Column, PlaceSorter};
use super::params::{ForestParams, Thresholds};
use super::search::{Row, Search, Tally, Totals};
use super::tree::{Node, Tree};

/// What every tree of a forest is grown from.
pub(super) struct Training<'a> {
    pub params: &'a ForestParams,
    pub columns: Vec<Column>,
    pub classes: Vec<u32>,
    pub class_count: usize,
    /// Sample weight times class weight, scaled so that the largest is 1.
    pub weights: Vec<f64>,
    pub features_per_split: usize,
}

/// A tree with the fall in impurity that each feature brought.
pub(super) struct Grown {
    pub tree: Tree,
    pub gains: Vec<f64>,
}

/// Rows at places before `place` go right, and the rest left.
#[derive(Clone, Copy)]
struct Split {
    feature: usize,
    place: u32,
    threshold: f32,
    /// Sum over both sides of (sum of squared class weights) / weight. Larger is purer.
    purity: f64,
}

/// Which of `rows` a tree's bootstrap draws, and how often. It is the first use of the stream.
pub(super) fn draw_counts(rows: usize, rng: &mut ChaCha8Rng) -> Vec<u32> {
    let mut counts = vec![0; rows];
    for _ in 0..rows {
        counts[rng.random_range(0..rows as u32) as usize] += 1;
    }
    counts
}

pub(super) fn grow(training: &Training, mut rng: ChaCha8Rng) -> Grown {
    let row_count = training.classes.len();
    let counts = if training.params.bootstrap {
        draw_counts(row_count, &mut rng)
    } else {
        vec![1; row_count]
    };
    let drawn: Vec<Row> = (counts.iter().zip(&training.weights).zip(&training.classes))
        .map(|((&count, weight), &class)| Row {
            weight: f64::from(count) * weight,
            class,
            value: 0.0,
        })
        .collect();
    let mut rows: Vec<u32> = (0..row_count as u32)
        .filter(|&row| drawn[row as usize].weight > 0.0)
        .collect();
    let feature_count = training.columns.len();
    Grower {
        training,
        drawn,
        ordered: Vec::new(),
        rng,
        sorter: PlaceSorter::new(row_count),
        tallies: vec![Tally::default(); training.class_count],
        present: Vec::new(),
        features: (0..feature_count).collect(),
        constant_in: vec![0..0; feature_count],
    }
    .grow(&mut rows)
}

struct Grower<'a> {
    training: &'a Training<'a>,
    /// Every training row with its weight in this tree.
    drawn: Vec<Row>,
    ordered: Vec<Row>,
    rng: ChaCha8Rng,
    sorter: PlaceSorter,
    tallies: Vec<Tally>,
    /// The classes in the current node.
    present: Vec<u32>,
    features: Vec<usize>,
    /// For each feature, the last span of rows found constant in it. Spans nest as nodes do.
    constant_in: Vec<Range<usize>>,
}

impl Grower<'_> {
    fn grow(mut self, rows: &mut [u32]) -> Grown {
        let params = self.training.params;
        let mut tree = Tree {
            nodes: vec![Node::EMPTY],
            shares: Vec::new(),
        };
        let mut gains = vec![0.0; self.features.len()];
        let mut pending = vec![(0, 0..rows.len(), 0)];
        while let Some((index, span, depth)) = pending.pop() {
            let members = &mut rows[span.clone()];
            let totals = self.tally(members);
            let may_split = self.present.len() > 1
                && members.len() / 2 >= params.min_leaf
                && params.max_depth.is_none_or(|limit| depth < limit);
            let Some(split) = may_split
                .then(|| self.best_split(members, &span, totals))
                .flatten()
            else {
                let shares = (self.present.iter()).map(|&class| {
                    (
                        class,
                        (self.tallies[class as usize].node / totals.weight) as f32,
                    )
                });
                tree.nodes[index] = tree.leaf(shares);
                continue;
            };
            gains[split.feature] += (split.purity - totals.squares / totals.weight).max(0.0);
            let middle =
                span.start + partition(members, &self.training.columns[split.feature], split.place);
            let left = tree.nodes.len();
            tree.nodes[index] = Node::split(split.feature, split.threshold, left);
            tree.nodes.extend([Node::EMPTY; 2]);
            pending.push((left + 1, middle..span.end, depth + 1));
            pending.push((left, span.start..middle, depth + 1));
        }
        tree.nodes.shrink_to_fit();
        tree.shares.shrink_to_fit();
        Grown { tree, gains }
    }

    fn tally(&mut self, rows: &[u32]) -> Totals {
        for &class in &self.present {
            self.tallies[class as usize].node = 0.0;
        }
        self.present
            .resize(rows.len().min(self.tallies.len()) + 1, 0);
        let mut count = 0;
        for &row in rows {
            let Row { weight, class, .. } = self.drawn[row as usize];
            let tally = &mut self.tallies[class as usize].node;
            self.present[count] = class;
            count += usize::from(*tally == 0.0);
            *tally += weight;
        }
        self.present.truncate(count);
        let mut totals = Totals {
            weight: 0.0,
            squares: 0.0,
        };
        for &class in &self.present {
            let weight = self.tallies[class as usize].node;
            totals.weight += weight;
            totals.squares += weight * weight;
        }
        totals
    }

    /// Draws features as scikit-learn does: a constant one uses up a draw, but drawing goes on
    /// until one that varies has been tried.
    fn best_split(&mut self, rows: &[u32], span: &Range<usize>, totals: Totals) -> Option<Split> {
        let mut best: Option<Split> = None;
        let mut varied = false;
        for draw in 0..self.features.len() {
            if varied && draw >= self.training.features_per_split {
                break;
            }
            let pick = self
                .rng
                .random_range(draw as u32..self.features.len() as u32);
            self.features.swap(draw, pick as usize);
            let feature = self.features[draw];
            let known = &self.constant_in[feature];
            if known.start <= span.start && span.end <= known.end {
                continue;
            }
            let training = self.training;
            let column = &training.columns[feature];
            let places = self.sorter.sort(column, rows);
            self.ordered.clear();
            self.ordered.extend(places.iter().map(|&place| {
                let entry = column.entries[place as usize];
                Row {
                    value: entry.value,
                    ..self.drawn[entry.row as usize]
                }
            }));
            let search = Search {
                ordered: &self.ordered,
                floor: column.floor,
                rows: rows.len(),
                min_leaf: training.params.min_leaf,
                totals,
            };
            let (top, bottom) = (search.value(0), search.value(rows.len() - 1));
            if top == bottom {
                self.constant_in[feature] = span.clone();
                continue;
            }
            varied = true;
            for &class in &self.present {
                self.tallies[class as usize].right = 0.0;
            }
            let found = match training.params.thresholds {
                Thresholds::Best => search.best(&mut self.tallies),
                Thresholds::Random => {
                    let fraction: f64 = self.rng.random();
                    let cut = f64::from(bottom) + fraction * (f64::from(top) - f64::from(bottom));
                    search.at(
                        (cut as f32).clamp(bottom, top.next_down()),
                        &mut self.tallies,
                    )
                }
            };
            if let Some((right, threshold, purity)) = found
                && best.is_none_or(|best| purity > best.purity)
            {
                best = Some(Split {
                    feature,
                    place: places[right - 1] + 1,
                    threshold,
                    purity,
                });
            }
        }
        best
    }
}

/// Moves the rows that go left to the front and returns their number.
fn partition(rows: &mut [u32], column: &Column, place: u32) -> usize {
    let mut left = 0;
    for index in 0..rows.len() {
        let goes_left = column.places[rows[index] as usize] >= place;
        rows.swap(left, index);
        left += usize::from(goes_left);
    }
    left
}
