//! A head for CPUs, evaluated only at the cells asked for.

use rand_chacha::ChaCha8Rng;
use tch::Tensor;

use super::{dropout, linear};
use crate::weights::{Init, Layout, Tensors};
use crate::{Architecture, Cell, Result};

/// The share of context features dropped from a patch in training. Tokens can tell one training
/// patch from another, so the head must learn to manage without them.
const CONTEXT_DROPOUT: f64 = 0.5;

pub fn layout(layout: &mut Layout, architecture: &Architecture, channels: usize, width: usize) {
    layout.affine(
        "light_head.context",
        &[width, architecture.encoder.width],
        Init::Normal,
    );
    layout.linear("light_head.cell", channels, width);
    layout.affine(
        "light_head.classify",
        &[architecture.classes, width],
        Init::Normal,
    );
    layout.affine(
        "light_head.direct",
        &[architecture.classes, channels],
        Init::Constant(0.0),
    );
}

/// Logits (cell, class) from tokens (batch, token, width) and the cells' own values (cell, channel).
pub fn forward(
    tensors: &Tensors,
    architecture: &Architecture,
    tokens: &Tensor,
    values: &Tensor,
    cells: &[Cell],
    rng: Option<&mut ChaCha8Rng>,
) -> Result<Tensor> {
    let context = linear(tensors, "light_head.context", tokens)?;
    let (batch, _, width) = context.size3()?;
    let context = dropout(context, &[batch, 1, width], CONTEXT_DROPOUT, rng)?;
    let context = interpolate(&context.f_flatten(0, 1)?, architecture, cells)?;
    let hidden = linear(tensors, "light_head.cell", values)?
        .f_add(&context)?
        .f_gelu("none")?;
    let direct = linear(tensors, "light_head.direct", values)?;
    Ok(linear(tensors, "light_head.classify", &hidden)?.f_add(&direct)?)
}

/// Bilinear interpolation between token centres, at the cells' centres.
fn interpolate(tokens: &Tensor, architecture: &Architecture, cells: &[Cell]) -> Result<Tensor> {
    let side = architecture.side();
    let neighbours: Vec<[(usize, f32); 2]> = (0..architecture.size)
        .map(|cell| {
            let at = ((cell as f32 + 0.5) / architecture.token as f32 - 0.5).max(0.0);
            [
                (at as usize, 1.0 - at.fract()),
                ((at as usize + 1).min(side - 1), at.fract()),
            ]
        })
        .collect();
    let (mut indices, mut shares) = (Vec::new(), Vec::new());
    for cell in cells {
        for (row, down) in neighbours[cell.row] {
            for (column, across) in neighbours[cell.column] {
                indices.push(((cell.patch * side + row) * side + column) as i64);
                shares.push(down * across);
            }
        }
    }
    let indices = Tensor::f_from_slice(&indices)?.f_to_device(tokens.device())?;
    let shares = Tensor::f_from_slice(&shares)?.f_to_device(tokens.device())?;
    let corners = tokens
        .f_index_select(0, &indices)?
        .f_mul(&shares.f_unsqueeze(1)?)?;
    Ok(corners
        .f_view([cells.len() as i64, 4, -1])?
        .f_sum_dim_intlist(1, false, None)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Preset;

    #[test]
    fn interpolation_equals_libtorchs_dense_resize() {
        let architecture = Architecture::from(Preset::Tiny);
        let tokens = Tensor::arange(2 * 16 * 3, tch::kind::FLOAT_CPU)
            .sin()
            .view([32, 3]);
        let sparse = interpolate(&tokens, &architecture, &Cell::all(2, 16)).unwrap();
        let dense = tokens.view([2, 4, 4, 3]).permute([0, 3, 1, 2]);
        let dense = dense.upsample_bilinear2d([16, 16], false, None, None);
        assert!(sparse.allclose(
            &dense.permute([0, 2, 3, 1]).reshape([-1, 3]),
            0.0,
            1e-6,
            false
        ));
    }
}
