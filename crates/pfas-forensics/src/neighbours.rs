//! Exact nearest neighbours among the rows that a filter allows.
//!
//! Every search here leaves out the query's own source or site, which a general k-d tree could do
//! only by being rebuilt for each.

use std::ops::Range;

/// Rows in a leaf. Their distances are worked out side by side.
const LEAF: usize = 32;

/// A squared distance and a row.
pub(crate) type Hit = (f64, usize);

/// A k-d tree with a bounding box on every node.
#[derive(Debug)]
pub(crate) struct Index {
    width: usize,
    /// Rows in the order of the leaves.
    order: Vec<usize>,
    /// For each leaf, then each column, the values of the leaf's rows.
    blocks: Vec<[f64; LEAF]>,
    /// For each node, `width` least values and then `width` greatest.
    boxes: Vec<f64>,
    nodes: Vec<Node>,
}

#[derive(Debug)]
struct Node {
    span: Range<usize>,
    children: Option<[usize; 2]>,
}

impl Index {
    /// All `points` have one length, and finite values.
    pub fn new(points: &[Vec<f64>]) -> Self {
        let width = points.first().map_or(0, Vec::len);
        let order = (0..points.len()).collect();
        let mut index = Self {
            width,
            order,
            blocks: Vec::new(),
            boxes: Vec::new(),
            nodes: Vec::new(),
        };
        index.divide(points, 0..points.len());
        for rows in index.order.chunks(LEAF) {
            let block = |column: usize| {
                std::array::from_fn(|lane| rows.get(lane).map_or(0.0, |&row| points[row][column]))
            };
            index.blocks.extend((0..width).map(block));
        }
        index
    }

    fn divide(&mut self, points: &[Vec<f64>], span: Range<usize>) -> usize {
        let rows = &mut self.order[span.clone()];
        let [mut low, mut high, mut sum, mut squares] =
            [f64::MAX, f64::MIN, 0.0, 0.0].map(|start| vec![start; self.width]);
        for &row in rows.iter() {
            for (column, &value) in points[row].iter().enumerate() {
                low[column] = low[column].min(value);
                high[column] = high[column].max(value);
                sum[column] += value;
                squares[column] += value * value;
            }
        }
        self.boxes.extend(low.into_iter().chain(high));
        let node = self.nodes.len();
        self.nodes.push(Node {
            span: span.clone(),
            children: None,
        });
        let count = rows.len();
        let spread = |column: &usize| squares[*column] - sum[*column].powi(2) / count as f64;
        let widest = (0..self.width).max_by(|a, b| spread(a).total_cmp(&spread(b)));
        if let Some(column) = widest.filter(|_| count > LEAF) {
            let half = count.div_ceil(LEAF) / 2 * LEAF;
            rows.select_nth_unstable_by(half, |&a, &b| {
                points[a][column].total_cmp(&points[b][column])
            });
            let middle = span.start + half;
            self.nodes[node].children =
                Some([span.start..middle, middle..span.end].map(|half| self.divide(points, half)));
        }
        node
    }

    /// The `count` nearest allowed rows, nearest first. A tie goes to the earlier row.
    pub fn nearest(&self, query: &[f64], count: usize, allow: impl Fn(usize) -> bool) -> Vec<Hit> {
        let mut hits: Vec<Hit> = Vec::with_capacity(count + 1);
        let mut limit = f64::INFINITY;
        let mut pending = vec![(0.0, 0)];
        while let Some((gap, node)) = pending.pop() {
            if gap > limit {
                continue;
            }
            let Node { span, children } = &self.nodes[node];
            if let Some(children) = children {
                let [a, b] = children.map(|child| (self.gap(query, child), child));
                pending.extend(if a.0 < b.0 { [b, a] } else { [a, b] });
                continue;
            }
            let mut distances = [0.0; LEAF];
            for (block, value) in self.blocks[span.start / LEAF * self.width..]
                .iter()
                .zip(query)
            {
                for (distance, other) in distances.iter_mut().zip(block) {
                    *distance += (value - other) * (value - other);
                }
            }
            for hit in distances
                .into_iter()
                .zip(self.order[span.clone()].iter().copied())
            {
                if hit.0 <= limit && allow(hit.1) {
                    hits.insert(hits.partition_point(|&other| other < hit), hit);
                    hits.truncate(count);
                    if hits.len() == count {
                        limit = hits.last().map_or(0.0, |last| last.0);
                    }
                }
            }
        }
        hits
    }

    /// No row of the node is nearer than this, even after rounding: the sum runs in the same order.
    fn gap(&self, query: &[f64], node: usize) -> f64 {
        let (low, high) =
            self.boxes[2 * node * self.width..][..2 * self.width].split_at(self.width);
        let outside = |((&value, &low), &high): ((&f64, &f64), &f64)| {
            let inside = if value < low { low } else { value };
            let inside = if inside > high { high } else { inside };
            (value - inside) * (value - inside)
        };
        query.iter().zip(low).zip(high).map(outside).sum()
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::fingerprint::ssd;
    use crate::random::stream;

    #[test]
    fn matches_brute_force_with_ties_and_a_filter() {
        let mut rng = stream(0, 0);
        for size in [0, 1, 32, 33, 700] {
            let mut point = || {
                (0..5)
                    .map(|_| f64::from(rng.random_range(0..4)) / 3.0)
                    .collect::<Vec<_>>()
            };
            let points: Vec<_> = (0..size).map(|_| point()).collect();
            let index = Index::new(&points);
            for query in (0..50).map(|_| point()) {
                let allowed = (0..size).filter(|row| row % 3 != 1);
                let mut expected: Vec<_> = allowed
                    .map(|row| (ssd(&query, &points[row]), row))
                    .collect();
                expected.sort_by(|a, b| a.partial_cmp(b).unwrap());
                expected.truncate(15);
                assert_eq!(index.nearest(&query, 15, |row| row % 3 != 1), expected);
            }
        }
    }
}
