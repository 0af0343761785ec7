//! The forward pass. Each part lists its tensors in a `layout` function and reads them by name.
//!
//! Images are (batch, row, column, channel) here, so that a cell's channels are contiguous.

pub(crate) mod decoder;
pub(crate) mod encoder;
pub(crate) mod light_head;
pub(crate) mod prithvi_head;
pub(crate) mod transformer;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tch::Tensor;

use crate::Result;
use crate::weights::Tensors;

fn linear(tensors: &Tensors, name: &str, x: &Tensor) -> Result<Tensor> {
    let (weight, bias) = tensors.affine(name);
    Ok(x.f_linear(weight, Some(bias))?)
}

/// Normalises the last axis.
fn layer_norm(tensors: &Tensors, name: &str, x: &Tensor, epsilon: f64) -> Result<Tensor> {
    let (weight, bias) = tensors.affine(name);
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
    Ok(x.f_mul(
        &Tensor::f_from_slice(&mask)?
            .f_view(shape)?
            .f_to_device(x.device())?,
    )?)
}
