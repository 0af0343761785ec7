//! Pretraining and fine-tuning the network on a study.

use ndarray::Array2;
use pfas_net::{Autoencoder, Channels, Example, FineTuning, Model, Pretraining};
use pfas_priors::Priors;

use super::crop::Crop;
use super::labels::Spread;
use crate::run::Workers;
use crate::{Error, Experiment, Result};

impl Experiment<'_> {
    /// The start of every network: channel statistics and an encoder, from unlabelled patches only.
    /// So all folds may share it.
    pub(crate) fn pretrained(&self) -> Result<&Autoencoder> {
        if let Some(done) = self.autoencoder.get() {
            return Ok(done);
        }
        let (training, maker) = (&self.training, &self.landscape().maker);
        let windows = self
            .neighbourhoods
            .unlabelled(training.unlabelled_patches, training.seed)?;
        let step = self.run.stage("Reading unlabelled patches", windows.len());
        Workers::EachCore.map(&windows, |&window| {
            self.neighbourhoods.get(window).map(|_| step(1))
        })?;
        let patches = windows
            .iter()
            .map(|&window| Ok::<_, Error>(self.neighbourhoods.get(window)?.features.clone()));
        let mut autoencoder = Autoencoder::new(
            training.architecture(),
            Channels::fit(&maker.channels, patches)?,
            training.seed,
        )?;

        if let Some(schedule) = training.pretraining() {
            let mut settings = Pretraining::from(training.preset);
            (settings.schedule, settings.seed, settings.device) =
                (schedule, training.seed, self.run.device);
            let patch = |index: usize, seed| {
                let features = &self.neighbourhoods.get(windows[index])?.features;
                Ok::<_, Error>(
                    Crop::random(self.patch(), seed).cut(features.view(), &maker.directions),
                )
            };
            let step = self.run.stage("Pretraining", schedule.epochs);
            let pretrain =
                |(): &()| autoencoder.pretrain(&settings, windows.len(), patch, |_| step(1));
            autoencoder = self.workers()?.map(&[()], pretrain)?.remove(0);
        }
        Ok(self.autoencoder.get_or_init(|| autoencoder))
    }

    /// The labels of each training site's neighbourhood. No other site's label is read.
    pub(crate) fn spreads(&self, train: &[usize], ternary: bool) -> Result<Vec<Spread>> {
        let priors = Priors::new(&self.training.priors, self.landscape().legend())?;
        let sites: Vec<_> = train.iter().map(|&i| &self.survey.sites[i]).collect();
        let spread = |&i: &usize| {
            let (site, layers) = (&self.survey.sites[i], &self.neighbourhood(i)?.layers);
            let mut spread = Spread::new(self.landscape(), &priors, layers, site, &sites)?;
            if ternary {
                spread.make_ternary(layers, site, &sites);
            }
            Ok(spread)
        };
        train.iter().map(spread).collect()
    }

    /// The settings of fine-tuning for training sites of these classes.
    pub(crate) fn fine_tuning(
        &self,
        classes: &[usize],
        count: usize,
        member: usize,
    ) -> Result<FineTuning> {
        let mut settings = FineTuning::from(self.training.preset);
        settings.schedule = self.training.fine_tuning();
        settings.seed = self
            .training
            .seed
            .wrapping_mul(1000)
            .wrapping_add(member as u64);
        settings.device = self.run.device;
        settings.loss = self.training.loss.clone();
        if settings.loss.class_weights().is_none() {
            let size = |class| {
                classes
                    .iter()
                    .filter(|&&other| other == class)
                    .count()
                    .max(1)
            };
            let weights: Vec<_> = (0..count)
                .map(|class| classes.len() as f64 / (count * size(class)) as f64)
                .collect();
            settings.loss = settings.loss.with_class_weights(weights)?;
        }
        Ok(settings)
    }

    /// Fine-tunes the `member`th network on the sites in `train`, for two classes or three.
    pub(crate) fn fit_network(
        &self,
        train: &[usize],
        member: usize,
        count: usize,
        step: &dyn Fn(usize),
    ) -> Result<Model> {
        let class = |&i: &usize| usize::from(self.survey.sites[i].ternary_label).min(count - 1);
        let settings =
            self.fine_tuning(&train.iter().map(class).collect::<Vec<_>>(), count, member)?;
        let spreads = self.spreads(train, count == 3)?;
        let example = |index: usize, seed| {
            let crop = Crop::random(self.patch(), seed);
            let features = crop.cut(
                self.neighbourhood(train[index])?.features.view(),
                &self.landscape().maker.directions,
            );
            Ok::<_, Error>(Example {
                features,
                targets: spreads[index].targets(&crop, &self.training),
            })
        };
        let start = Model::from_pretrained(self.pretrained()?, settings.seed)?;
        start.fine_tune(&settings, train.len(), example, |_| step(1))
    }

    /// A network's logits (site, class), exactly as the map would give them.
    pub(crate) fn logits(&self, model: &Model, sites: &[usize]) -> Result<Array2<f32>> {
        let (network, classes) = (model.on(self.run.device)?, model.architecture().classes);
        let mut logits = Array2::zeros((sites.len(), classes));
        for (&i, mut row) in sites.iter().zip(logits.rows_mut()) {
            let features = &self.neighbourhood(i)?.features;
            let run = |views: &[ndarray::ArrayView3<'_, f32>], cells: &[_]| {
                Ok(network.logits(views, cells)?)
            };
            row.assign(
                &self
                    .neighbourhoods
                    .tiling
                    .blend(features.view(), &[self.own_cell(i)], classes, run)?
                    .row(0),
            );
        }
        Ok(logits)
    }
}
