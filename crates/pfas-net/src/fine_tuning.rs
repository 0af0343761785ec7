//! Training a segmentation model on sparsely labelled patches.

use ndarray::{Array3, aview1};
use pfas_loss::FocusLoss;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use tch::Tensor;

use crate::checkpoint::Checksum;
use crate::device::upload;
use crate::error::require;
use crate::layers::encoder::Encoder;
use crate::layers::{dropout, light_head, prithvi_head};
use crate::training::{Run, Task};
use crate::weights::Tensors;
use crate::{
    Cell, Checkpoint, Device, Epoch, Error, Head, Model, Precision, Preset, Result, Schedule,
};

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

struct Segmentation<'a> {
    encoder: &'a Encoder,
    settings: &'a FineTuning,
    regulariser: Option<&'a dyn Regulariser>,
}

impl Task for Segmentation<'_> {
    type Item = Example;

    fn settings(&self) -> Value {
        json!({
            "loss": self.settings.loss,
            "channel_dropout": self.settings.channel_dropout,
            "regulariser": self.regulariser.map(|regulariser| format!("{regulariser:?}")),
        })
    }

    fn checksum(example: &Example, sum: &mut Checksum) {
        sum.add(example.features.view());
        for &Target {
            row,
            column,
            class,
            confidence,
            weight,
        } in &example.targets
        {
            sum.add(aview1(&[
                row as f32,
                column as f32,
                class as f32,
                confidence,
                weight,
            ]));
        }
    }

    fn loss(
        &self,
        tensors: &Tensors,
        mut batch: Vec<Example>,
        rng: &mut ChaCha8Rng,
    ) -> Result<Option<Tensor>> {
        batch.retain(|example| !example.targets.is_empty());
        if batch.is_empty() {
            return Ok(None);
        }
        let (encoder, architecture) = (self.encoder, &self.encoder.architecture);
        let (cells, labels, weights) = self.targets(&batch)?;
        let pieces =
            encoder.pieces_from_arrays(batch.iter().map(|example| example.features.view()))?;
        let (patches, _, _, channels) = pieces.size4()?;
        let pieces = dropout(
            pieces,
            &[patches, 1, 1, channels],
            self.settings.channel_dropout,
            Some(rng),
        )?;
        let tokens = encoder
            .forward(tensors, &pieces, None)?
            .f_slice(1, 1, None, 1)?;

        let size = architecture.size;
        let mut light = |cells: &[Cell]| {
            light_head::forward(tensors, architecture, &tokens, &pieces, cells, Some(rng))
        };
        let (decoded, dense) = match (architecture.head, self.regulariser) {
            (Head::Light { .. }, None) => (light(&cells)?, false),
            (Head::Light { .. }, Some(_)) => (light(&Cell::all(batch.len(), size))?, true),
            (Head::Prithvi { .. }, _) => (
                prithvi_head::forward(tensors, architecture, &tokens, Some(rng))?,
                true,
            ),
        };
        let offset = |cell: &Cell| ((cell.patch * size + cell.row) * size + cell.column) as i64;
        let mut terms = Vec::new();
        for mut logits in decoded.logits {
            if dense {
                let offsets: Vec<i64> = cells.iter().map(offset).collect();
                logits = logits.f_index_select(0, &upload(&offsets, encoder.device)?)?;
            }
            terms.push(
                self.settings
                    .loss
                    .tensor_weighted_sum(&logits, &labels, &weights)?,
            );
        }
        if let Some(regulariser) = self.regulariser {
            let features = decoded
                .features
                .f_reshape([patches, size as i64, size as i64, -1])?;
            terms.push(regulariser.penalty(&features, rng.random())?);
        }
        Ok(Some(Tensor::f_stack(&terms, 0)?.f_sum(None)?))
    }
}

impl Segmentation<'_> {
    /// A batch's labelled cells, with their labels and their weights in the loss.
    fn targets(&self, batch: &[Example]) -> Result<(Vec<Cell>, Tensor, Tensor)> {
        let (classes, device) = (self.encoder.architecture.classes, self.encoder.device);
        let (mut cells, mut labels, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for (patch, example) in batch.iter().enumerate() {
            let total: f32 = example.targets.iter().map(|target| target.weight).sum();
            for &Target {
                row,
                column,
                class,
                confidence,
                weight,
            } in &example.targets
            {
                require(
                    class < classes,
                    "a label",
                    class,
                    format_args!("below {classes}"),
                )?;
                require(
                    (0.0..=1.0).contains(&confidence),
                    "a confidence",
                    confidence,
                    "from 0 to 1",
                )?;
                require(
                    weight.is_finite() && weight > 0.0,
                    "a target's weight",
                    weight,
                    "above 0",
                )?;
                cells.push(Cell { patch, row, column });
                labels.push(class as i64);
                weights.push(confidence * weight / total / batch.len() as f32);
            }
        }
        self.encoder.check_cells(&cells, batch.len())?;
        Ok((cells, upload(&labels, device)?, upload(&weights, device)?))
    }
}
