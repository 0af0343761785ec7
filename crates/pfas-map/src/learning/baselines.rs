//! The paper's baselines, fed from a study.

use std::sync::OnceLock;

use ndarray::{Array2, Axis};
use pfas_baselines::forest::{Buffer, ForestParams};
use pfas_baselines::kriging::{Distance, KrigingParams};
use pfas_baselines::rules::{self, Rules};
use pfas_baselines::transport::{Catchment, TransportParams};
use pfas_geo::{Cell, Window};

use super::method::Learner;
use super::network::Objective;
use super::validation::pick;
use crate::inputs::facilities::discharging;
use crate::inputs::folds::Round;
use crate::model::member::{log_odds, margins};
use crate::{Experiment, Result};

/// Transport holds a dozen rasters of the whole grid.
const MAX_TRANSPORT_CELLS: usize = 50_000_000;

/// What baselines work out for all the sites at once, from no label.
#[derive(Default)]
pub struct Unlabelled {
    buffers: OnceLock<Array2<f32>>,
    rules: OnceLock<Vec<f64>>,
    transport: OnceLock<Vec<f64>>,
}

pub fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl Experiment<'_> {
    /// Does the work that a learner's rounds share. It fails if the study lacks what that needs.
    pub(crate) fn prepare(&self, learner: Learner) -> Result<()> {
        match learner {
            Learner::Network(_) | Learner::Festa => self.pretrained().map(drop),
            Learner::Landsat => self.on_imagery().map(drop),
            Learner::BufferForest => self.buffers().map(drop),
            Learner::Rules => self.rules().map(drop),
            Learner::Transport => self.transport().map(drop),
            _ => Ok(()),
        }
    }

    /// Fits any learner to a round's training sites, and gives its raw scores of the others.
    pub(crate) fn fit_and_score(
        &self,
        learner: Learner,
        Round { train, test }: &Round,
        step: &dyn Fn(usize),
    ) -> Result<Vec<f64>> {
        let labels = pick(&self.survey.labels(), train);
        let points = |sites: &[usize]| {
            sites
                .iter()
                .map(|&i| self.survey.sites[i].point)
                .collect::<Vec<_>>()
        };
        let shares = match learner {
            Learner::Kriging => KrigingParams::new(Distance::Planar)
                .fit_indicator(&points(train), &labels)?
                .predict(&points(test))?,
            Learner::BufferForest => {
                let (table, mut params) = (self.buffers()?, ForestParams::default());
                params.seed = self.training.seed;
                params
                    .fit(table.select(Axis(0), train).view(), &labels)?
                    .scores(table.select(Axis(0), test).view())?
            }
            Learner::Rules => pick(self.rules()?, test),
            Learner::Transport => return Ok(pick(self.transport()?, test)),
            Learner::Festa => {
                let model =
                    self.fine_tune(&self.untrained(0, 2)?, train, 0, Objective::Festa, step)?;
                return Ok(margins(&self.logits(&model, test)?));
            }
            Learner::Landsat => {
                let (imagery, start) = self.on_imagery()?;
                let model = imagery.fine_tune(&start, train, 0, Objective::Focus, step)?;
                return Ok(margins(&imagery.logits(&model, test)?));
            }
            _ => return self.score_member(&self.fit_member(learner, train, step)?, test),
        };
        Ok(shares.into_iter().map(log_odds).collect())
    }

    fn buffers(&self) -> Result<&Array2<f32>> {
        once(&self.unlabelled.buffers, || {
            let (landscape, sites) = (self.landscape(), &self.survey.sites);
            let buffer = Buffer::new(
                Buffer::RADIUS_M,
                landscape.grid().cell_size(),
                landscape.legend(),
            )?;
            let (margin, groups) = (buffer.margin(), landscape.groups());
            let mut table = Array2::zeros((
                sites.len(),
                landscape.legend().classes().len() + groups.len(),
            ));
            for (site, mut row) in sites.iter().zip(table.rows_mut()) {
                let cover = landscape.cover(Window::around(site.cell, 2 * margin + 1))?;
                let nearest = |(_, group): (usize, usize)| {
                    groups[group]
                        .points
                        .nearest(site.point)
                        .map_or(f32::NAN, |found| found.1 as f32)
                };
                let distances = Array2::from_shape_fn((1, groups.len()), nearest);
                row.assign(
                    &buffer
                        .features(cover.view(), &[(margin, margin)], distances.view())?
                        .row(0),
                );
            }
            Ok(table)
        })
    }

    fn discharger_cells(&self) -> Vec<Cell> {
        let landscape = self.landscape();
        let points = discharging(landscape.study(), landscape.groups());
        points
            .filter_map(|point| landscape.grid().cell_of(point))
            .collect()
    }

    fn rules(&self) -> Result<&Vec<f64>> {
        once(&self.unlabelled.rules, || {
            let (landscape, cell_size) = (self.landscape(), self.landscape().grid().cell_size());
            let rules = Rules::new(&self.training.priors, landscape.legend())?;
            let below = landscape
                .flow()?
                .map(|flow| rules::below_dischargers(flow, &self.discharger_cells()))
                .transpose()?;
            let score = |site: &crate::Site| {
                let window = Window::around(site.cell, 1);
                let below = below
                    .as_ref()
                    .map(|below| Array2::from_elem((1, 1), below[site.cell]));
                let scores = rules.scores(&rules::Layers {
                    cell_size,
                    wanted: Array2::from_elem((1, 1), true).view(),
                    land_cover: landscape
                        .cover(window.padded(rules.margin(cell_size)?))?
                        .view(),
                    discharger_distance: landscape
                        .dischargers()
                        .distances(&landscape.grid().sub_grid(window)?)?
                        .view(),
                    below_discharger: below.as_ref().map(|below| below.view()),
                })?;
                Ok(f64::from(scores[(0, 0)]))
            };
            self.survey.sites.iter().map(score).collect()
        })
    }

    fn transport(&self) -> Result<&Vec<f64>> {
        once(&self.unlabelled.transport, || {
            let (landscape, study, grid) = (
                self.landscape(),
                self.landscape().study(),
                self.landscape().grid(),
            );
            let flow = landscape.flow()?.ok_or_else(|| {
                study.fault("the transport method needs terrain.dem or terrain.d8")
            })?;
            study.require(
                grid.cell_count() <= MAX_TRANSPORT_CELLS,
                format_args!(
                    "the transport method takes at most {MAX_TRANSPORT_CELLS} cells; leave it out"
                ),
            )?;
            let (cover, elevation) = (
                landscape.cover(grid.whole())?,
                landscape.elevation(grid.whole())?,
            );
            let catchment = Catchment {
                flow,
                land_cover: &cover,
                legend: landscape.legend(),
                soil: None,
                elevation: elevation.as_ref(),
            };
            let concentration = TransportParams::default()
                .simulate(&catchment, &self.discharger_cells())?
                .concentration(flow)?;
            // Where the flow is not known, nothing is known to arrive.
            Ok(self
                .survey
                .sites
                .iter()
                .map(|site| (concentration[site.cell].max(0.0) + 0.01).ln())
                .collect())
        })
    }
}
