//! A survey joined to its features: the one place where models are fitted.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, Axis, s};
use pfas_baselines::kriging::{Distance, KrigingParams};
use pfas_geo::Cell;
use pfas_net::Autoencoder;

use super::method::Learner;
use super::neighbourhoods::{Neighbourhood, Neighbourhoods};
use super::network::Objective;
use super::resume::Store;
use crate::model::linear::Linear;
use crate::model::member::{Member, margins};
use crate::model::trees::Trees;
use crate::run::Workers;
use crate::study::Training;
use crate::{Error, Landscape, Result, Run, Site, Survey};

/// A survey with the features around its samples, ready to [validate](Self::validate) methods on
/// and to [fit](Self::fit) a model to.
pub struct Experiment<'a> {
    pub(crate) survey: &'a Survey,
    pub(crate) training: Training,
    pub(crate) run: &'a Run,
    pub(crate) neighbourhoods: Neighbourhoods<'a>,
    /// The features (site, channel) of each site's own cell.
    pub(crate) table: Array2<f32>,
    pub(crate) autoencoder: OnceLock<Autoencoder>,
    pub(crate) unlabelled: super::baselines::Unlabelled,
    pub(crate) store: Store,
}

impl<'a> Experiment<'a> {
    /// Makes the features around each sample, for the study's own training settings.
    ///
    /// # Errors
    /// A raster cannot be read, a prior's parameter is out of range, or the device is absent.
    pub fn new(landscape: &'a Landscape, survey: &'a Survey, run: &'a Run) -> Result<Self> {
        Self::with_training(landscape, survey, &landscape.study().training, run)
    }

    /// As [`new`](Self::new) with other settings. The folds stay the survey's.
    ///
    /// # Errors
    /// As for [`new`](Self::new), or a setting is out of range.
    pub fn with_training(
        landscape: &'a Landscape,
        survey: &'a Survey,
        training: &Training,
        run: &'a Run,
    ) -> Result<Self> {
        training.check(landscape.study())?;
        run.device.resolve()?;
        pfas_priors::Priors::new(&training.priors, landscape.legend())
            .map_err(|e| landscape.study().fault(e))?;
        let neighbourhoods = Neighbourhoods::new(landscape, training.architecture().size);
        let step = run.stage("Making features", survey.sites.len());
        let read = |site: &Site| {
            let window = neighbourhoods.tiling.neighbourhood(site.cell);
            let elsewhere =
                || Error::input(&survey.file, "the survey was read for another landscape");
            let (row, col) = window.locate(site.cell).ok_or_else(elsewhere)?;
            let features = &neighbourhoods.get(window)?.features;
            step(1);
            Ok((
                features.slice(s![row, col, ..]).to_owned(),
                Store::digest(run, features),
            ))
        };
        let (rows, digests): (Vec<_>, Vec<_>) = Workers::EachCore
            .map(&survey.sites, read)?
            .into_iter()
            .unzip();
        let table = Array2::from_shape_fn(
            (rows.len(), landscape.maker.channels.len()),
            |(site, channel)| rows[site][channel],
        );
        let store = Store::new(run, landscape, survey, &digests);
        Ok(Self {
            survey,
            training: training.clone(),
            run,
            neighbourhoods,
            table,
            autoencoder: OnceLock::new(),
            unlabelled: Default::default(),
            store,
        })
    }

    pub(crate) fn landscape(&self) -> &'a Landscape {
        self.neighbourhoods.landscape
    }

    pub(crate) fn patch(&self) -> usize {
        self.neighbourhoods.tiling.patch
    }

    pub(crate) fn workers(&self) -> Result<Workers> {
        self.run.workers(&self.training.architecture())
    }

    pub(crate) fn neighbourhood(&self, site: usize) -> Result<Arc<Neighbourhood>> {
        self.neighbourhoods.get(
            self.neighbourhoods
                .tiling
                .neighbourhood(self.survey.sites[site].cell),
        )
    }

    /// Where a site lies in its neighbourhood.
    pub(crate) fn own_cell(&self, site: usize) -> Cell {
        let ((row, col), stride) = (self.survey.sites[site].cell, self.patch() / 2);
        (stride + row % stride, stride + col % stride)
    }

    /// The centres of the sites' cells.
    pub(crate) fn centres(&self, sites: &[usize]) -> Vec<pfas_geo::geo::Coord> {
        sites
            .iter()
            .map(|&i| self.landscape().grid().centre(self.survey.sites[i].cell))
            .collect()
    }

    /// Fits one of the learners that a stored model may hold.
    pub(crate) fn fit_member(
        &self,
        learner: Learner,
        train: &[usize],
        step: &dyn Fn(usize),
    ) -> Result<Member> {
        let sites = || train.iter().map(|&i| &self.survey.sites[i]);
        // The size of an exceedance tells more than its label does. The cap keeps a few source
        // zones from outweighing the rest, and 0.1 gives a sample with no detects a place.
        let log_index: Vec<_> = sites()
            .map(|site| (site.index + 0.1).log10().min(2.0))
            .collect();
        // Repeat visits to a cell share one weight.
        let mut visits = HashMap::<_, f64>::new();
        sites().for_each(|site| *visits.entry(site.cell).or_default() += 1.0);
        let weights: Vec<_> = sites().map(|site| 1.0 / visits[&site.cell]).collect();
        let (table, maker) = (self.table.select(Axis(0), train), &self.landscape().maker);
        let trees =
            |targets: &[f64]| Trees::grow(table.view(), targets, &weights, self.training.seed);
        Ok(match learner {
            Learner::Network(member) => Member::Network(Box::new(self.fine_tune(
                &self.untrained(member, 2)?,
                train,
                member,
                Objective::Focus,
                step,
            )?)),
            Learner::LabelTrees => Member::LabelTrees(trees(
                &sites()
                    .map(|site| f64::from(site.label))
                    .collect::<Vec<_>>(),
            )),
            Learner::IndexTrees => Member::IndexTrees(trees(&log_index)),
            Learner::IndexRidge => Member::IndexRidge(Linear::ridge(
                table.view(),
                &maker.source_signs(),
                &maker.quantities(),
                &log_index,
                &weights,
            )),
            Learner::Pressure => {
                Member::Pressure(Linear::pressure(table.view(), &maker.source_signs()))
            }
            Learner::IndexKriging => Member::IndexKriging(Box::new(
                KrigingParams::new(Distance::Planar).fit(&self.centres(train), &log_index)?,
            )),
            _ => {
                return Err(self
                    .landscape()
                    .study()
                    .fault("only the default and focus methods make a map"));
            }
        })
    }

    /// A fitted member's raw scores of some sites.
    pub(crate) fn score_member(&self, member: &Member, sites: &[usize]) -> Result<Vec<f64>> {
        let network = |model: &pfas_net::Model| Ok(margins(&self.logits(model, sites)?));
        member.scores(
            self.table.select(Axis(0), sites).view(),
            &self.centres(sites),
            network,
        )
    }
}

impl std::fmt::Debug for Experiment<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Experiment")
            .field("sites", &self.table.nrows())
            .field("training", &self.training)
            .finish_non_exhaustive()
    }
}
