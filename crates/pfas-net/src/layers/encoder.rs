//! Prithvi's vision transformer, for one frame.

use tch::Tensor;

use super::transformer;
use crate::channels::check_shape;
use crate::weights::{Init, Layout, Tensors};
use crate::{Architecture, Channels, Error, Result};

pub fn layout(architecture: &Architecture, channels: &Channels) -> Layout {
    let Architecture { token, encoder, .. } = *architecture;
    let mut layout = Layout::default();
    layout.add("encoder.cls_token", &[1, 1, encoder.width], Init::Normal);
    let kernel = [encoder.width, channels.as_slice().len(), 1, token, token];
    layout.affine("encoder.patch_embed.proj", &kernel, Init::Xavier);
    transformer::layout(&mut layout, "encoder.", encoder);
    layout
}

/// The encoder's fixed parts on a device: the input normalisation and the position table.
#[derive(Debug)]
pub struct Encoder {
    pub architecture: Architecture,
    pub device: tch::Device,
    channels: usize,
    mean: Tensor,
    scale: Tensor,
    positions: Tensor,
}

impl Encoder {
    pub fn new(
        architecture: Architecture,
        channels: &Channels,
        device: tch::Device,
    ) -> Result<Self> {
        let (mean, scale) = channels.tensors(device)?;
        let positions =
            transformer::positions(architecture.side(), architecture.encoder.width, device)?;
        Ok(Self {
            architecture,
            device,
            channels: channels.as_slice().len(),
            mean,
            scale,
            positions,
        })
    }

    /// Normalised images from a caller's (batch, channel, row, column) tensor.
    pub fn images_from_tensor(&self, images: &Tensor) -> Result<Tensor> {
        let (found, size) = (images.size(), self.architecture.size as i64);
        let batch = found.first().copied().unwrap_or(1).max(1);
        let expected = vec![batch, self.channels as i64, size, size];
        if found != expected {
            return Err(Error::Shape {
                what: "the input (batch, channel, row, column)",
                found,
                expected,
            });
        }
        let images = images
            .f_to_device(self.device)?
            .f_to_kind(tch::Kind::Float)?;
        self.normalise(&images.f_permute([0, 2, 3, 1])?.f_contiguous()?)
    }

    /// Normalised images from one or more (row, column, channel) arrays.
    pub fn images_from_arrays<'a>(
        &self,
        patches: impl ExactSizeIterator<Item = ndarray::ArrayView3<'a, f32>>,
    ) -> Result<Tensor> {
        let shape = [
            self.architecture.size,
            self.architecture.size,
            self.channels,
        ];
        let mut values = Vec::with_capacity(patches.len() * shape.iter().product::<usize>());
        for patch in patches {
            check_shape(patch, shape)?;
            match patch.as_slice() {
                Some(slice) => values.extend_from_slice(slice),
                None => values.extend(patch.iter()),
            }
        }
        let [rows, columns, channels] = shape.map(|n| n as i64);
        let images = Tensor::f_from_slice(&values)?.f_view([-1, rows, columns, channels])?;
        self.normalise(&images.f_to_device(self.device)?)
    }

    fn normalise(&self, images: &Tensor) -> Result<Tensor> {
        Ok(images
            .f_sub(&self.mean)?
            .f_mul_(&self.scale)?
            .f_nan_to_num_(0.0, 0.0, 0.0)?)
    }

    /// Cuts images into (batch, token, value), with a token's values by row, column and channel.
    pub fn cut(&self, images: &Tensor) -> Result<Tensor> {
        let (side, token) = (
            self.architecture.side() as i64,
            self.architecture.token as i64,
        );
        let run = token * self.channels as i64;
        Ok(images
            .f_reshape([-1, side, token, side, run])?
            .f_transpose(2, 3)?
            .f_reshape([-1, side * side, token * run])?)
    }

    /// Encodes the output of [`Self::cut`], or only the tokens that `visible` (batch, n) lists.
    /// The class token comes first in the result.
    pub fn forward(
        &self,
        tensors: &Tensors,
        pieces: &Tensor,
        visible: Option<&Tensor>,
    ) -> Result<Tensor> {
        let (pieces, positions) = match visible {
            Some(visible) => (
                pick(pieces, visible)?,
                self.positions.f_index(&[Some(visible)])?,
            ),
            None => (pieces.shallow_clone(), self.positions.shallow_clone()),
        };
        // A convolution whose stride equals its kernel is a matrix product.
        let (kernel, bias) = tensors.affine("encoder.patch_embed.proj");
        let kernel = kernel.f_permute([0, 2, 3, 4, 1])?.f_flatten(1, -1)?;
        let tokens = pieces.f_linear(&kernel, Some(bias))?.f_add(&positions)?;
        let class = tensors
            .get("encoder", "cls_token")
            .f_expand([tokens.size()[0], -1, -1], false)?;
        let tokens = Tensor::f_cat(&[class, tokens], 1)?;
        transformer::forward(tensors, "encoder.", self.architecture.encoder, tokens)
    }
}

/// The rows of (batch, token, value) that `tokens` (batch, n) lists.
pub fn pick(x: &Tensor, tokens: &Tensor) -> Result<Tensor> {
    let batch = Tensor::f_arange(x.size()[0], (tch::Kind::Int64, x.device()))?.f_unsqueeze(1)?;
    Ok(x.f_index(&[Some(&batch), Some(tokens)])?)
}
