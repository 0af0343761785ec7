//! Training a segmentation model on sparsely labelled patches.

use ndarray::Array3;
use pfas_loss::FocusLoss;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tch::Tensor;

use crate::error::require;
use crate::layers::dropout;
use crate::{Cell, Device, Epoch, Error, Model, Network, Preset, Result, Schedule};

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
        }
    }
}

impl Model {
    /// Trains a copy of this model on `count` examples an epoch. The copy has no calibration.
    ///
    /// `example(index, seed)` gives one. The seed is new on each call and follows from the settings'
    /// seed: draw any random crop or flip from it.
    ///
    /// # Errors
    /// The first error from `example`, a setting or target out of range, a patch of another shape,
    /// no targets at all, or [`Error::Diverged`].
    pub fn fine_tune<E: From<Error>>(
        &self,
        settings: &FineTuning,
        count: usize,
        mut example: impl FnMut(usize, u64) -> Result<Example, E>,
        progress: impl FnMut(Epoch),
    ) -> Result<Self, E> {
        let share = settings.channel_dropout;
        require(
            (0.0..1.0).contains(&share),
            "channel_dropout",
            share,
            "at least 0 and below 1",
        )?;
        let network = self.on(settings.device)?;
        let loss = |items: &[usize], rng: &mut ChaCha8Rng| -> Result<_, E> {
            let mut batch: Vec<_> = items
                .iter()
                .map(|&i| example(i, rng.random()))
                .collect::<Result<_, E>>()?;
            batch.retain(|example| !example.targets.is_empty());
            if batch.is_empty() {
                return Ok(None);
            }
            Ok(Some(batch_loss(&network, settings, &batch, rng)?))
        };
        let weights =
            settings
                .schedule
                .run(&network.tensors, count, settings.seed, loss, progress)?;
        let mut trained = Self::from_weights(self.architecture, self.channels.clone(), weights)?;
        trained.notes = self.notes.clone();
        Ok(trained)
    }
}

fn batch_loss(
    network: &Network,
    settings: &FineTuning,
    batch: &[Example],
    rng: &mut ChaCha8Rng,
) -> Result<Tensor> {
    let classes = network.encoder.architecture.classes;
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
    let labels = Tensor::f_from_slice(&labels)?.f_to_device(network.encoder.device)?;
    let weights = Tensor::f_from_slice(&weights)?.f_to_device(network.encoder.device)?;

    let images = network
        .encoder
        .images_from_arrays(batch.iter().map(|example| example.features.view()))?;
    let (patches, _, _, channels) = images.size4()?;
    let images = dropout(
        images,
        &[patches, 1, 1, channels],
        settings.channel_dropout,
        Some(rng),
    )?;
    let mut losses = Vec::new();
    for logits in network.heads(&images, &cells, Some(rng))? {
        losses.push(
            settings
                .loss
                .tensor_weighted_sum(&logits, &labels, &weights)?,
        );
    }
    Ok(Tensor::f_stack(&losses, 0)?.f_sum(None)?)
}
