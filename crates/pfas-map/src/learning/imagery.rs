//! The Landsat baseline: the same labels and training, on six bands and Prithvi's weights.

use std::sync::OnceLock;

use ndarray::Array2;
use pfas_geo::RasterSource;
use pfas_net::{Channels, Model, Scale};

use super::neighbourhoods::Neighbourhoods;
use crate::{Error, Experiment, Result};

impl<'a> Experiment<'a> {
    /// This experiment with imagery in place of its features, and the model to start from.
    pub(crate) fn on_imagery(&self) -> Result<(Experiment<'a>, Model)> {
        let (landscape, study) = (self.landscape(), self.landscape().study());
        let imagery = study
            .imagery
            .as_ref()
            .ok_or_else(|| study.fault("the landsat method needs an [imagery] section"))?;
        let (architecture, file) = (imagery.architecture(), study.locate(&imagery.file));
        architecture
            .check()
            .map_err(|e| study.fault(format_args!("[imagery]: {e}")))?;
        study.require(
            architecture.size.is_multiple_of(2) && architecture.classes == 2,
            "[imagery] needs an even size and two classes",
        )?;
        let bands = (1..=6)
            .map(|band| RasterSource::open_band(&file, band))
            .collect::<Result<_, _>>()?;
        let mut training = self.training.clone();
        (training.preset, training.patch) = (pfas_net::Preset::Base, Some(architecture.size));
        training.epochs = Some(self.training.fine_tuning().epochs);
        let experiment = Experiment {
            survey: self.survey,
            training,
            run: self.run,
            neighbourhoods: Neighbourhoods::of_bands(landscape, architecture.size, bands),
            table: Array2::zeros((0, 0)),
            autoencoder: OnceLock::new(),
            unlabelled: Default::default(),
            store: self.store.clone(),
        };

        let patch = |site: usize| {
            let (features, (row, col)) = (
                &experiment.neighbourhood(site)?.features,
                experiment.own_cell(site),
            );
            if features[(row, col, 0)].is_nan() {
                return Err(Error::input(
                    &file,
                    format_args!(
                        "it has no data at sample {:?}",
                        self.survey.sites[site].sample.id
                    ),
                ));
            }
            Ok(features.clone())
        };
        // Measured, since imagery may come as reflectance or as digital numbers.
        let names: Vec<_> = Channels::prithvi()
            .as_slice()
            .iter()
            .map(|band| (band.name.clone(), Scale::Standardise))
            .collect();
        let channels = Channels::fit(&names, (0..self.survey.sites.len()).map(patch))?;
        let start = Model::from_prithvi(
            study.locate(&imagery.weights),
            architecture,
            channels,
            self.seed_of(0),
        )?;
        Ok((experiment, start))
    }
}
