//! Prithvi's vision transformer, for one frame.
//!
//! Its input is *pieces*: normalised values as (batch, token, cell, channel), with tokens and the
//! cells in each by row and then column.

use std::cell::RefCell;

use ndarray::ArrayView3;
use tch::{Kind, Tensor};

use super::{product, transformer, upload};
use crate::channels::check_shape;
use crate::error::require;
use crate::weights::{Init, Layout, Tensors};
use crate::{Architecture, Cell, Channels, Device, Error, Precision, Result};

/// The module that turns a token's cells into its features.
pub const EMBEDDING: &str = "encoder.patch_embed.proj";

pub fn layout(architecture: &Architecture, channels: &Channels) -> Layout {
    let Architecture { token, encoder, .. } = *architecture;
    let mut layout = Layout::default();
    layout.add("encoder.cls_token", &[1, 1, encoder.width], Init::Normal);
    let kernel = [encoder.width, channels.as_slice().len(), 1, token, token];
    layout.affine(EMBEDDING, &kernel, Init::Xavier);
    transformer::layout(&mut layout, "encoder.", encoder);
    layout
}

/// The encoder's fixed parts: the input normalisation, and the position table on a device.
pub struct Encoder {
    pub architecture: Architecture,
    pub channels: Channels,
    pub device: tch::Device,
    pub kind: Kind,
    /// The means, the reciprocal sds, and the largest size seen, for each value in a token's row.
    means: Vec<f32>,
    scales: Vec<f32>,
    largest: RefCell<Vec<f32>>,
    /// Kept between batches, since fresh memory costs more to touch than to fill.
    buffer: RefCell<Vec<f32>>,
    positions: Tensor,
}

impl Encoder {
    pub fn new(
        architecture: Architecture,
        channels: &Channels,
        device: Device,
        precision: Precision,
    ) -> Result<Self> {
        let device = device.resolve()?;
        let run = architecture.token * channels.as_slice().len();
        let row = channels.as_slice().iter().cycle().take(run);
        let (means, scales) = row.map(|channel| (channel.mean, 1.0 / channel.sd)).unzip();
        Ok(Self {
            architecture,
            channels: channels.clone(),
            device,
            kind: precision.kind(device),
            means,
            scales,
            largest: RefCell::new(vec![0.0; run]),
            buffer: RefCell::default(),
            positions: transformer::positions(
                architecture.side(),
                architecture.encoder.width,
                device,
            )?,
        })
    }

    /// The side of a patch in tokens, the side of a token in cells, and the channels.
    fn dimensions(&self) -> [i64; 3] {
        [
            self.architecture.side(),
            self.architecture.token,
            self.channels.as_slice().len(),
        ]
        .map(|n| n as i64)
    }

    /// Pieces from a caller's raw (batch, channel, row, column) tensor.
    pub fn pieces_from_tensor(&self, images: &Tensor) -> Result<Tensor> {
        let ([side, token, channels], found) = (self.dimensions(), images.size());
        let batch = found.first().copied().unwrap_or(1).max(1);
        let expected = vec![batch, channels, side * token, side * token];
        if found != expected {
            return Err(Error::Shape {
                what: "the input (batch, channel, row, column)",
                found,
                expected,
            });
        }
        let by_channel = |values: &[f32]| upload(&values[..channels as usize], self.device);
        Ok(images
            .f_to_device(self.device)?
            .f_to_kind(Kind::Float)?
            .f_reshape([batch, channels, side, token, side, token])?
            .f_permute([0, 2, 4, 3, 5, 1])?
            .f_contiguous()?
            .f_view([batch, side * side, -1, channels])?
            .f_sub(&by_channel(&self.means)?)?
            .f_mul_(&by_channel(&self.scales)?)?
            .f_nan_to_num_(0.0, 0.0, 0.0)?)
    }

    /// Pieces from one or more raw (row, column, channel) arrays, in one pass over them.
    pub fn pieces_from_arrays<'a>(
        &self,
        patches: impl ExactSizeIterator<Item = ArrayView3<'a, f32>>,
    ) -> Result<Tensor> {
        let Architecture { size, token, .. } = self.architecture;
        let (side, run, channels) = (
            self.architecture.side(),
            self.means.len(),
            self.channels.as_slice().len(),
        );
        let length = size * side * run;
        let (mut values, mut largest) = (self.buffer.borrow_mut(), self.largest.borrow_mut());
        let total = patches.len() * length;
        for (index, patch) in patches.enumerate() {
            check_shape(patch, [size, size, channels])?;
            if values.len() < total {
                values.resize(total, 0.0);
            }
            for (row, line) in patch.outer_iter().enumerate() {
                // The rows of a slice of a larger array are contiguous, and so are not copied.

                let line = line.as_standard_layout();
                let line = line.as_slice().expect("it is in standard layout");
                for (across, raw) in line.chunks_exact(run).enumerate() {
                    let at = index * length
                        + ((row / token * side + across) * token + row % token) * run;
                    normalise(
                        raw,
                        &self.means,
                        &self.scales,
                        &mut values[at..at + run],
                        &mut largest,
                    );
                }
            }
        }
        let [side, token, channels] = self.dimensions();
        Ok(upload(&values[..total], self.device)?.f_view([
            -1,
            side * side,
            token * token,
            channels,
        ])?)
    }

    /// The channel that has lain the most standard deviations from its mean in any array, and how many.
    pub fn largest_input(&self) -> (&str, f32) {
        let names = self
            .channels
            .as_slice()
            .iter()
            .cycle()
            .map(|channel| channel.name.as_str());
        let largest = self.largest.borrow();
        let sizes = names.zip(largest.iter().copied());
        sizes.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    }

    pub fn check_cells(&self, cells: &[Cell], batch: usize) -> Result<()> {
        let size = self.architecture.size;
        let outside = |cell: &&Cell| cell.patch >= batch || cell.row.max(cell.column) >= size;
        cells.iter().find(outside).map_or(Ok(()), |cell| {
            require(
                false,
                "a cell",
                format!("{cell:?}"),
                format!("inside {batch} patches of {size} x {size}"),
            )
        })
    }

    /// Encodes pieces, or only the tokens that `visible` (batch, n) lists. The class token comes
    /// first in the result.
    pub fn forward(
        &self,
        tensors: &Tensors,
        pieces: &Tensor,
        visible: Option<&Tensor>,
    ) -> Result<Tensor> {
        let pieces = pieces.f_flatten(2, 3)?;
        let (pieces, positions) = match visible {
            Some(visible) => (
                pick(&pieces, visible)?,
                self.positions.f_index(&[Some(visible)])?,
            ),
            None => (pieces, self.positions.shallow_clone()),
        };
        // A convolution whose stride equals its kernel is a matrix product.
        let (kernel, bias) = tensors.affine(EMBEDDING);
        let kernel = kernel.f_permute([0, 2, 3, 4, 1])?.f_flatten(1, -1)?;
        let tokens = product(tensors, &pieces, &kernel, bias)?.f_add(&positions)?;
        let class = tensors
            .get("encoder", "cls_token")
            .f_expand([tokens.size()[0], -1, -1], false)?;
        let tokens = Tensor::f_cat(&[class, tokens], 1)?;
        transformer::forward(tensors, "encoder.", self.architecture.encoder, tokens)
    }
}

fn normalise(raw: &[f32], means: &[f32], scales: &[f32], out: &mut [f32], largest: &mut [f32]) {
    let count = raw.len();
    let (means, scales) = (&means[..count], &scales[..count]);
    let (out, largest) = (&mut out[..count], &mut largest[..count]);
    for i in 0..count {
        let value = (raw[i] - means[i]) * scales[i];
        out[i] = if value.abs() < f32::INFINITY {
            value
        } else {
            0.0
        };
        largest[i] = if out[i].abs() > largest[i] {
            out[i].abs()
        } else {
            largest[i]
        };
    }
}

/// The rows of (batch, token, value) that `tokens` (batch, n) lists.
pub fn pick(x: &Tensor, tokens: &Tensor) -> Result<Tensor> {
    let batch = Tensor::f_arange(x.size()[0], (Kind::Int64, x.device()))?.f_unsqueeze(1)?;
    Ok(x.f_index(&[Some(&batch), Some(tokens)])?)
}
