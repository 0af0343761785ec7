//! The masked autoencoder, and pretraining on unlabelled patches.

use ndarray::{Array3, ArrayView2};
use serde::{Deserialize, Serialize};
use tch::Tensor;

use crate::layers::{decoder, encoder};
use crate::masking::Pass;
use crate::training::Run;
use crate::weights::{Layout, Tensors};
use crate::{
    Architecture, Channels, Checkpoint, Device, Epoch, Error, Precision, Preset, Result, Schedule,
    Weights,
};

/// How the error of a reconstructed value is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Penalty {
    /// Huber's loss with delta 1, as in FOCUS.
    Huber,
    /// The squared error, as in Prithvi.
    Squared,
}

/// The settings of pretraining.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pretraining {
    /// The optimiser's settings.
    pub schedule: Schedule,
    /// The share of tokens hidden; 0.75 by default. At least one must be hidden and one visible.
    pub mask_ratio: f64,
    /// The loss on the hidden tokens; Huber's by default.
    pub penalty: Penalty,
    /// Fixes the order, the masks and the seeds passed to the data.
    pub seed: u64,
    /// Where to run.
    pub device: Device,
    /// The type of number in matrix products.
    pub precision: Precision,
    /// Where to keep the run's state, so that it can be resumed. By default it is not kept.
    pub checkpoint: Option<Checkpoint>,
}

impl Default for Pretraining {
    fn default() -> Self {
        Preset::default().into()
    }
}

impl From<Preset> for Pretraining {
    fn from(preset: Preset) -> Self {
        let schedule = Schedule::pretraining(preset);
        Self {
            schedule,
            mask_ratio: 0.75,
            penalty: Penalty::Huber,
            seed: 0,
            device: Device::Auto,
            precision: Precision::Auto,
            checkpoint: None,
        }
    }
}

/// The hidden tokens as an [`Autoencoder`] predicts them.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reconstruction {
    /// Which tokens were hidden, (batch, hidden). Tokens are numbered by row, then column.
    pub hidden: Tensor,
    /// Their normalised values, (batch, hidden, value), by row, column and channel.
    pub values: Tensor,
    /// The mean penalty over those values.
    pub loss: Tensor,
}

/// Prithvi's masked autoencoder, in main memory.
#[derive(Clone, PartialEq)]
pub struct Autoencoder {
    pub(crate) architecture: Architecture,
    pub(crate) channels: Channels,
    pub(crate) weights: Weights,
}

impl Autoencoder {
    /// An untrained autoencoder with Prithvi's initialisation.
    ///
    /// # Errors
    /// An architecture that fails [`Architecture::check`].
    pub fn new(architecture: Architecture, channels: Channels, seed: u64) -> Result<Self> {
        let weights = layout(&architecture, &channels)?.initialise(seed);
        Ok(Self {
            architecture,
            channels,
            weights,
        })
    }

    /// An autoencoder with the weights of a terratorch `PrithviMAE`, named `encoder.*` and
    /// `decoder.*`. Its stored position tables are dropped, because they are rebuilt for this size.
    ///
    /// # Errors
    /// [`Error::Weight`] names the first tensor that is missing, extra or of another shape.
    pub fn from_weights(
        architecture: Architecture,
        channels: Channels,
        mut weights: Weights,
    ) -> Result<Self> {
        weights.retain(|name, _| !name.ends_with("pos_embed"));
        layout(&architecture, &channels)?.check(&weights)?;
        Ok(Self {
            architecture,
            channels,
            weights,
        })
    }

    /// The network's shape.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// The input channels and their normalisation.
    pub fn channels(&self) -> &Channels {
        &self.channels
    }

    /// The weights, by Prithvi's tensor names.
    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    /// Pretrains on `count` patches an epoch.
    ///
    /// `patch(index, seed)` gives one, indexed (row, column, channel). The seed is new on each call
    /// and follows from the settings' seed: draw any random crop or flip from it.
    ///
    /// # Errors
    /// The first error from `patch`, a setting out of range, a patch of another shape, a loss that
    /// is not finite, or a checkpoint that cannot be used.
    pub fn pretrain<E: From<Error>>(
        &self,
        settings: &Pretraining,
        count: usize,
        patch: impl FnMut(usize, u64) -> Result<Array3<f32>, E>,
        progress: impl FnMut(Epoch),
    ) -> Result<Self, E> {
        let pass = Pass::new(self, settings)?;
        let run = Run {
            encoder: &pass.encoder,
            start: &self.weights,
            schedule: settings.schedule,
            seed: settings.seed,
            count,
            checkpoint: settings.checkpoint.as_ref(),
        };
        let weights = run.train(&pass, patch, progress)?;
        Ok(Self::from_weights(
            self.architecture,
            self.channels.clone(),
            weights,
        )?)
    }

    /// Hides the tokens with the largest `noise` (batch, token) in raw images (batch, channel, row,
    /// column), and predicts them from the rest.
    ///
    /// # Errors
    /// An input of another shape, or a mask ratio out of range.
    pub fn reconstruct(
        &self,
        settings: &Pretraining,
        images: &Tensor,
        noise: ArrayView2<f32>,
    ) -> Result<Reconstruction> {
        let pass = Pass::new(self, settings)?;
        let tensors = Tensors::new(&self.weights, pass.encoder.device, pass.encoder.kind)?;
        pass.forward(&tensors, &pass.encoder.pieces_from_tensor(images)?, noise)
    }
}

impl std::fmt::Debug for Autoencoder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Autoencoder")
            .field("architecture", &self.architecture)
            .field("channels", &self.channels.as_slice().len())
            .finish_non_exhaustive()
    }
}

fn layout(architecture: &Architecture, channels: &Channels) -> Result<Layout> {
    architecture.check()?;
    let mut layout = encoder::layout(architecture, channels);
    decoder::layout(&mut layout, architecture, channels.as_slice().len());
    Ok(layout)
}
