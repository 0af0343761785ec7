//! A head for CPUs, evaluated only at the cells asked for.

use rand_chacha::ChaCha8Rng;
use tch::Tensor;

use super::{Decoded, dropout, full_linear, upload};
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

/// Decodes cells from tokens (batch, token, width) and the cells' own values among the encoder's
/// pieces. It is small, so it keeps 32 bits.
pub fn forward(
    tensors: &Tensors,
    architecture: &Architecture,
    tokens: &Tensor,
    pieces: &Tensor,
    cells: &[Cell],
    rng: Option<&mut ChaCha8Rng>,
) -> Result<Decoded> {
    let (side, token) = (architecture.side(), architecture.token);
    // How far into its patch's pieces a cell lies, for each row and each column.
    let down: Vec<usize> = (0..architecture.size)
        .map(|row| (row / token * side * token + row % token) * token)
        .collect();
    let across: Vec<usize> = (0..architecture.size)
        .map(|column| column / token * token * token + column % token)
        .collect();
    let offset = |cell: &Cell| {
        (cell.patch * architecture.size.pow(2) + down[cell.row] + across[cell.column]) as i64
    };
    let offsets = upload(
        &cells.iter().map(offset).collect::<Vec<_>>(),
        pieces.device(),
    )?;
    let values = pieces.f_flatten(0, 2)?.f_index_select(0, &offsets)?;

    let context = full_linear(tensors, "light_head.context", tokens)?;
    let (batch, _, width) = context.size3()?;
    let context = dropout(context, &[batch, 1, width], CONTEXT_DROPOUT, rng)?;
    let context = interpolate(&context.f_flatten(0, 1)?, architecture, cells)?;
    let features = full_linear(tensors, "light_head.cell", &values)?
        .f_add_(&context)?
        .f_gelu("none")?;
    let direct = full_linear(tensors, "light_head.direct", &values)?;
    let logits = full_linear(tensors, "light_head.classify", &features)?.f_add_(&direct)?;
    Ok(Decoded {
        logits: vec![logits],
        features,
    })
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
    let device = tokens.device();
    let (indices, shares) = (upload(&indices, device)?, upload(&shares, device)?);
    let starts =
        Tensor::f_arange_start_step(0, 4 * cells.len() as i64, 4, (tch::Kind::Int64, device))?;
    // A bag is a weighted sum of rows, made with no copy of them.
    const SUM: i64 = 0;
    Ok(Tensor::f_embedding_bag(
        tokens,
        &indices,
        &starts,
        false,
        SUM,
        false,
        Some(shares),
        false,
    )?
    .0)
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
