//! The forward pass. Each part lists its tensors in a `layout` function and reads them by name.
//!
//! Matrix products and convolutions run in the tensors' `kind`. Sums between blocks, norms and
//! logits stay in 32 bits.

pub(crate) mod decoder;
pub(crate) mod encoder;
pub(crate) mod folded_head;
pub(crate) mod light_head;
pub(crate) mod prithvi_head;
pub(crate) mod transformer;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tch::{Kind, Tensor};

use crate::Result;
use crate::device::upload;
use crate::weights::Tensors;

/// What a head gives for a batch.
pub(crate) struct Decoded {
    /// Each head's logits (cell, class).
    pub logits: Vec<Tensor>,
    /// What the main head's classifier was given, with the features on the last axis.
    pub features: Tensor,
}

fn product(tensors: &Tensors, x: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Tensor> {
    if tensors.kind == Kind::Float {
        return Ok(x.f_linear(weight, Some(bias))?);
    }
    Ok(tensors
        .cast(x)?
        .f_linear(&tensors.cast(weight)?, Some(tensors.cast(bias)?))?)
}

fn linear(tensors: &Tensors, name: &str, x: &Tensor) -> Result<Tensor> {
    let (weight, bias) = tensors.affine(name);
    product(tensors, x, weight, bias)
}

/// A linear layer in 32 bits at any precision.
fn full_linear(tensors: &Tensors, name: &str, x: &Tensor) -> Result<Tensor> {
    let (weight, bias) = tensors.affine(name);
    Ok(x.f_to_kind(Kind::Float)?.f_linear(weight, Some(bias))?)
}

/// Normalises the last axis.
fn layer_norm(tensors: &Tensors, name: &str, x: &Tensor, epsilon: f64) -> Result<Tensor> {
    let (weight, bias) = tensors.affine(name);
    let x = x.f_to_kind(Kind::Float)?;
    Ok(x.f_layer_norm(weight.size(), Some(weight), Some(bias), epsilon, true)?)
}

/// Zeroes a share of the elements of a mask of `shape`, rescales the rest, and multiplies `x` by it.
/// Without a generator, that is outside training, `x` is unchanged.
pub(crate) fn dropout(
    x: Tensor,
    shape: &[i64],
    share: f64,
    rng: Option<&mut ChaCha8Rng>,
) -> Result<Tensor> {
    let Some(rng) = rng.filter(|_| share > 0.0) else {
        return Ok(x);
    };
    let kept = (1.0 / (1.0 - share)) as f32;
    let mask: Vec<f32> = (0..shape.iter().product())
        .map(|_: i64| if rng.random_bool(share) { 0.0 } else { kept })
        .collect();
    Ok(x.f_mul(&upload(&mask, x.device())?.f_view(shape)?)?)
}
