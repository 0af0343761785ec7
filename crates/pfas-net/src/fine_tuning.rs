//! Training a segmentation model on sparsely labelled patches.

use ndarray::Array3;
use pfas_loss::FocusLoss;
use tch::Tensor;

use crate::error::require;
use crate::layers::encoder::Encoder;
use crate::segmentation::Segmentation;
use crate::training::Run;
use crate::{Checkpoint, Device, Epoch, Error, Model, Precision, Preset, Result, Schedule};

/// A labelled cell of a patch. Cells without one, such as land, do not enter the loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    /// The row in the patch.
    pub row: usize,
    /// The column in the patch.
    pub column: usize,
    /// The label.
    pub class: usize,
    /// M, the confidence in the label, from 0 to 1.
    pub confidence: f32,
    /// The cell's weight in its patch's mean, above 0. Equal weights give the plain mean.
    pub weight: f32,
}

/// A patch with its labelled cells.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    /// Raw values, indexed (row, column, channel). NaN is missing.
    pub features: Array3<f32>,
    /// The labelled cells.
    pub targets: Vec<Target>,
}

/// The settings of fine-tuning.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FineTuning {
    /// The optimiser's settings.
    pub schedule: Schedule,
    /// The loss: a weighted mean over each patch's targets, then a mean over patches.
    /// With Prithvi's two heads, their losses are added.
    pub loss: FocusLoss,
    /// The share of input channels blanked in each training patch; 0.2 for the light presets, where
    /// channels are many and samples few, and 0 for `Base` and `Paper`.
    pub channel_dropout: f64,
    /// Fixes the order, the dropout and the seeds passed to the data.
    pub seed: u64,
    /// Where to run.
    pub device: Device,
    /// The type of number in matrix products.
    pub precision: Precision,
    /// Where to keep the run's state, so that it can be resumed. By default it is not kept.
    pub checkpoint: Option<Checkpoint>,
}

impl Default for FineTuning {
    fn default() -> Self {
        Preset::default().into()
    }
}

impl From<Preset> for FineTuning {
    fn from(preset: Preset) -> Self {
        Self {
            schedule: Schedule::fine_tuning(preset),
            loss: FocusLoss::default(),
            channel_dropout: if matches!(preset, Preset::Tiny | Preset::Small) {
                0.2
            } else {
                0.0
            },
            seed: 0,
            device: Device::Auto,
            precision: Precision::Auto,
            checkpoint: None,
        }
    }
}

/// A term of the loss that needs no labels. Its `Debug` text tells a [`Checkpoint`] what it was.
pub trait Regulariser: std::fmt::Debug {
    /// A scalar to add to the loss, from the features (batch, row, column, feature) that the main
    /// head's classifier is given. Draw anything random from `seed`.
    ///
    /// # Errors
    /// Any error stops the training.
    fn penalty(&self, features: &Tensor, seed: u64) -> Result<Tensor>;
}

impl Model {
    /// Trains a copy of this model on `count` examples an epoch. The copy has no calibration.
    ///
    /// `example(index, seed)` gives one. The seed is new on each call and follows from the settings'
    /// seed: draw any random crop or flip from it.
    ///
    /// # Errors
    /// The first error from `example`, a setting or target out of range, a patch of another shape,
    /// no targets at all, a loss that is not finite, or a checkpoint that cannot be used.
    pub fn fine_tune<E: From<Error>>(
        &self,
        settings: &FineTuning,
        count: usize,
        example: impl FnMut(usize, u64) -> Result<Example, E>,
        progress: impl FnMut(Epoch),
    ) -> Result<Self, E> {
        self.fine_tune_with(settings, None, count, example, progress)
    }

    /// As [`fine_tune`](Self::fine_tune), with a regulariser, for which every cell is decoded.
    ///
    /// # Errors
    /// As for [`fine_tune`](Self::fine_tune).
    pub fn fine_tune_with<E: From<Error>>(
        &self,
        settings: &FineTuning,
        regulariser: Option<&dyn Regulariser>,
        count: usize,
        example: impl FnMut(usize, u64) -> Result<Example, E>,
        progress: impl FnMut(Epoch),
    ) -> Result<Self, E> {
        let share = settings.channel_dropout;
        require(
            (0.0..1.0).contains(&share),
            "channel_dropout",
            share,
            "at least 0 and below 1",
        )?;
        let encoder = &Encoder::new(
            self.architecture,
            &self.channels,
            settings.device,
            settings.precision,
        )?;
        let run = Run {
            encoder,
            start: &self.weights,
            schedule: settings.schedule,
            seed: settings.seed,
            count,
            checkpoint: settings.checkpoint.as_ref(),
        };
        let weights = run.train(
            &Segmentation {
                encoder,
                settings,
                regulariser,
            },
            example,
            progress,
        )?;
        let mut trained = Self::from_weights(self.architecture, self.channels.clone(), weights)?;
        trained.notes = self.notes.clone();
        Ok(trained)
    }
}
