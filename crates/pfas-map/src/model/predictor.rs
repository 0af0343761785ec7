//! Running a model over a region or at points.

use std::collections::BTreeMap;

use ndarray::{Array2, ArrayView3, s};
use pfas_geo::geo::Coord;
use pfas_geo::{Cell, Crs, Raster, Transform, Window};
use pfas_net::Network;
use serde::{Deserialize, Serialize};

use super::RiskModel;
use super::member::{Member, margins};
use crate::run::Workers;
use crate::terrain::paths;
use crate::tiling::Tiling;
use crate::{Error, Landscape, Layers, Result, Run};

/// Points within one square of about this side are scored together.
const GROUP_CELLS: usize = 128;

/// A model's answer for one cell.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prediction {
    /// The probability that water there is above the standard.
    pub risk: f32,
    /// Whether the risk is at least the model's [threshold](RiskModel::threshold).
    pub call: bool,
    /// How far the model's members disagree: the weighted standard deviation of their own
    /// calibrated probabilities. It is 0 for a model of one member.
    pub uncertainty: f32,
    /// Whether the cell is in the area of applicability: no farther from the training samples, in
    /// its features, than held-out samples were. Outside it the held-out scores do not hold.
    pub applicable: bool,
}

/// A model joined to a landscape that fits it.
#[derive(Debug)]
pub struct Predictor<'a> {
    pub(crate) model: &'a RiskModel,
    pub(crate) landscape: &'a Landscape,
    pub(crate) run: &'a Run,
    pub(crate) tiling: Tiling,
    /// From the landscape's coordinates to the model's, where they differ.
    to_model: Option<Transform>,
}

/// What one thread keeps from job to job.
struct Worker {
    networks: Vec<Network>,
    /// Freed after each chunk, this much memory would leave the heap ever more full of holes.
    features: std::cell::Cell<Vec<f32>>,
}

impl RiskModel {
    /// Readies the model for a landscape: the one it was trained on, or any with the same channels.
    ///
    /// # Errors
    /// As for [`check`](Self::check), or the run's device is absent.
    pub fn on<'a>(&'a self, landscape: &'a Landscape, run: &'a Run) -> Result<Predictor<'a>> {
        self.check(landscape)?;
        run.device.resolve()?;
        let (ours, theirs) = (
            Crs::parse(&self.card.crs).map_err(|e| Error::input(&self.path, e))?,
            landscape.grid().crs(),
        );
        let to_model = (ours != *theirs)
            .then(|| Transform::new(theirs, &ours))
            .transpose()?;
        Ok(Predictor {
            model: self,
            landscape,
            run,
            tiling: Tiling {
                patch: self.card.patch,
            },
            to_model,
        })
    }

    fn networks(&self) -> impl Iterator<Item = &pfas_net::Model> {
        self.parts
            .iter()
            .flatten()
            .filter_map(|member| match member {
                Member::Network(model) => Some(&**model),
                _ => None,
            })
    }
}

impl Predictor<'_> {
    /// Predicts every [mapped](Landscape::mapped) cell, a chunk at a time, and gives their number.
    ///
    /// `keep` gets each chunk that has any, from any thread and in any order. Memory does not grow
    /// with the region.
    ///
    /// # Errors
    /// A raster cannot be read, `keep` fails, or the region has no water.
    pub fn region(
        &self,
        keep: impl Fn(&Raster<Option<Prediction>>) -> Result<()> + Sync,
    ) -> Result<usize> {
        let count = self.part(self.landscape.grid().whole(), keep)?;
        let problem = "no cell of the region is water; check the land cover's legend, or set water.drained_km2 or water.file";
        self.landscape.study().require(count > 0, problem)?;
        Ok(count)
    }

    /// As [`region`](Self::region), for a window of whole chunks, which may have no water.
    pub(crate) fn part(
        &self,
        window: Window,
        keep: impl Fn(&Raster<Option<Prediction>>) -> Result<()> + Sync,
    ) -> Result<usize> {
        let (landscape, stride) = (self.landscape, self.tiling.stride());
        let chunks = self.tiling.chunks(window);
        let step = self.run.stage("Mapping", chunks.len());
        let counts = self.each(&chunks, |worker, &chunk| {
            let outline = landscape
                .region()
                .mask(&landscape.grid().sub_grid(chunk)?)?;
            if !outline.as_slice().contains(&true) {
                step(1);
                return Ok(0);
            }
            let layers = landscape.layers(self.tiling.surround(chunk))?;
            let mapped = landscape.mapped(&layers)?;
            let inside = ndarray::indices((chunk.rows, chunk.cols))
                .into_iter()
                .map(|(row, col)| (row + stride, col + stride));
            let cells: Vec<_> = inside.filter(|&cell| mapped[cell]).collect();
            if !cells.is_empty() {
                let mut raster = Raster::filled(landscape.grid().sub_grid(chunk)?, None)?;
                for (&(row, col), prediction) in
                    cells.iter().zip(self.cells(worker, &layers, &cells)?)
                {
                    raster[(row - stride, col - stride)] = Some(prediction);
                }
                keep(&raster)?;
            }
            step(1);
            Ok(cells.len())
        })?;
        Ok(counts.iter().sum())
    }

    /// Predicts at points in the grid's coordinates, on mapped water or not. A point on the map
    /// gets its cell's value. A point with no land cover gets `None`.
    ///
    /// # Errors
    /// A raster cannot be read.
    pub fn points(&self, points: &[Coord]) -> Result<Vec<Option<Prediction>>> {
        let (bounds, cell_m) = (self.landscape.grid().bounds(), self.model.card.cell_m);
        let side = GROUP_CELLS.next_multiple_of(self.tiling.stride()) as isize;
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, &point) in points.iter().enumerate() {
            // A point may lie past the grid's edge, and windows may too.
            let past = [bounds.max().y - point.y, point.x - bounds.min().x]
                .map(|metres| (metres / cell_m).floor());
            let [row, col] = self
                .landscape
                .grid()
                .cell_of(point)
                .map_or(past, |(row, col)| [row as f64, col as f64]);
            if row.abs() + col.abs() < pfas_geo::Grid::MAX_SIDE as f64 {
                let [row, col] = [row as isize, col as isize];
                let group = [row, col].map(|at| at.div_euclid(side) * side);
                let key = (paths::order(group[0], group[1]), group);
                groups.entry(key).or_default().push((index, [row, col]));
            }
        }
        let groups = Vec::from_iter(groups.into_values());
        let step = self.run.stage("Scoring points", groups.len());
        let scored = self.each(&groups, |worker, members| {
            let window = self.tiling.around(members.iter().map(|member| member.1));
            let layers = self.landscape.layers(window)?;
            let within = |&(index, [row, col]): &(usize, [isize; 2])| {
                (index, (row.abs_diff(window.row), col.abs_diff(window.col)))
            };
            let known = members
                .iter()
                .map(within)
                .filter(|&(_, cell)| layers.cover[cell].is_some());
            let (indices, cells): (Vec<_>, Vec<_>) = known.unzip();
            let predictions = self.cells(worker, &layers, &cells)?;
            step(1);
            Ok(indices.into_iter().zip(predictions))
        })?;
        let mut predictions = vec![None; points.len()];
        scored
            .into_iter()
            .flatten()
            .for_each(|(index, prediction)| predictions[index] = Some(prediction));
        Ok(predictions)
    }

    /// Runs jobs on threads that each have their own copy of the networks.
    fn each<J: Sync, T: Send>(
        &self,
        jobs: &[J],
        work: impl Fn(&Worker, &J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let workers = self
            .model
            .networks()
            .next()
            .map_or(Ok(Workers::EachCore), |model| {
                self.run.workers(model.architecture())
            })?;
        let start = || {
            let networks = self.model.networks().map(|model| self.run.network(model));
            Ok(Worker {
                networks: networks.collect::<Result<_>>()?,
                features: Default::default(),
            })
        };
        workers.map_with(jobs, start, work)
    }

    /// Predicts cells of a surround.
    fn cells(&self, worker: &Worker, layers: &Layers, cells: &[Cell]) -> Result<Vec<Prediction>> {
        let features = self.landscape.features_in(layers, worker.features.take())?;
        let mut table = Array2::zeros((cells.len(), features.dim().2));
        for (mut row, cell) in table.rows_mut().into_iter().zip(cells) {
            row.assign(&features.slice(s![cell.0, cell.1, ..]));
        }
        let mut centres: Vec<_> = cells
            .iter()
            .map(|&cell| layers.cover.grid().centre(cell))
            .collect();
        if let Some(transform) = &self.to_model {
            // A place that the model's projection cannot hold is far from all of its samples.
            centres = transform
                .points(centres)?
                .into_iter()
                .map(|point| point.unwrap_or((1e9, 1e9).into()))
                .collect();
        }

        let mut networks = worker.networks.iter();
        let mut score = |member: &Member| {
            member.scores(table.view(), &centres, |_| {
                let network = networks
                    .next()
                    .expect("there is one for each network member");
                let run =
                    |views: &[ArrayView3<'_, f32>], cells: &[_]| Ok(network.logits(views, cells)?);
                Ok(margins(&self.tiling.blend(
                    features.view(),
                    cells,
                    2,
                    run,
                )?))
            })
        };
        let stack = &self.model.stack;
        let (mut means, mut moments) = (Vec::new(), vec![(0.0, 0.0); cells.len()]);
        for (members, part) in self.model.parts.iter().zip(&stack.parts) {
            let (mut sums, weight) = (vec![0.0; cells.len()], part.weight / members.len() as f64);
            for member in members {
                for ((sum, moments), score) in sums.iter_mut().zip(&mut moments).zip(score(member)?)
                {
                    let chance = part.calibrator.probability(score);
                    *sum += score;
                    *moments = (
                        moments.0 + weight * chance,
                        moments.1 + weight * chance * chance,
                    );
                }
            }
            means.push(
                sums.into_iter()
                    .map(|sum| sum / members.len() as f64)
                    .collect(),
            );
        }
        worker.features.set(features.into_raw_vec_and_offset().0);
        let prediction =
            |((risk, (mean, square)), applicable): ((f64, (f64, f64)), bool)| Prediction {
                risk: risk as f32,
                // From the value that is written, so that anyone who cuts the map gets the same call.
                call: f64::from(risk as f32) >= stack.threshold,
                uncertainty: (square - mean * mean).max(0.0).sqrt() as f32,
                applicable,
            };
        Ok(stack
            .risks(&means)
            .into_iter()
            .zip(moments)
            .zip(self.model.applicability.holds(table.view()))
            .map(prediction)
            .collect())
    }
}
