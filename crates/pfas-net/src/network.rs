//! A segmentation network on a device.

use ndarray::{Array2, ArrayView3};
use rand_chacha::ChaCha8Rng;
use tch::Tensor;

use crate::error::require;
use crate::layers::encoder::Encoder;
use crate::layers::{light_head, prithvi_head};
use crate::weights::Tensors;
use crate::{Head, Result};

/// A cell of one patch in a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    /// The patch's place in the batch.
    pub patch: usize,
    /// The row in that patch.
    pub row: usize,
    /// The column in that patch.
    pub column: usize,
}

impl Cell {
    /// Every cell of a batch, in storage order.
    pub(crate) fn all(batch: usize, size: usize) -> Vec<Self> {
        let cell = |i| Self {
            patch: i / (size * size),
            row: i / size % size,
            column: i % size,
        };
        (0..batch * size * size).map(cell).collect()
    }
}

/// A [`Model`](crate::Model) on a device, ready to run. Make one with [`Model::on`](crate::Model::on).
///
/// It can move to another thread but not be shared, so give each thread its own. Inputs are raw
/// values: the network applies the model's normalisation.
#[derive(Debug)]
pub struct Network {
    pub(crate) encoder: Encoder,
    pub(crate) tensors: Tensors,
}

impl Network {
    /// The encoder's tokens, (batch, 1 + tokens, width) with the class token first, for images
    /// (batch, channel, row, column).
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) for another size or number of channels.
    pub fn encode(&self, images: &Tensor) -> Result<Tensor> {
        let images = self.encoder.images_from_tensor(images)?;
        self.encoder
            .forward(&self.tensors, &self.encoder.cut(&images)?, None)
    }

    /// Logits (batch, class, row, column) for images (batch, channel, row, column).
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) for another size or number of channels.
    pub fn forward(&self, images: &Tensor) -> Result<Tensor> {
        let images = self.encoder.images_from_tensor(images)?;
        let (batch, size, ..) = images.size4()?;
        let logits = self.heads(&images, &Cell::all(batch as usize, size as usize), None)?;
        Ok(logits[0]
            .f_view([batch, size, size, -1])?
            .f_permute([0, 3, 1, 2])?)
    }

    /// Logits (cell, class) at chosen cells of patches indexed (row, column, channel).
    /// With the light head, other cells are not decoded.
    ///
    /// # Errors
    /// A patch of another shape, or a cell outside the patches.
    pub fn logits(&self, patches: &[ArrayView3<f32>], cells: &[Cell]) -> Result<Array2<f32>> {
        let mut logits = Array2::zeros((cells.len(), self.encoder.architecture.classes));
        if !cells.is_empty() {
            require(
                !patches.is_empty(),
                "the number of patches",
                0,
                "at least 1",
            )?;
            let images = self
                .encoder
                .images_from_arrays(patches.iter().map(|patch| patch.view()))?;
            let values =
                Vec::<f32>::try_from(self.heads(&images, cells, None)?[0].f_flatten(0, 1)?)?;
            logits
                .iter_mut()
                .zip(values)
                .for_each(|(slot, value)| *slot = value);
        }
        Ok(logits)
    }

    /// Each head's logits (cell, class) for normalised images. A generator turns training on.
    pub(crate) fn heads(
        &self,
        images: &Tensor,
        cells: &[Cell],
        rng: Option<&mut ChaCha8Rng>,
    ) -> Result<Vec<Tensor>> {
        let architecture = &self.encoder.architecture;
        let (batch, size) = (images.size()[0] as usize, architecture.size);
        let inside = |cell: &&Cell| cell.patch < batch && cell.row < size && cell.column < size;
        if let Some(cell) = cells.iter().find(|cell| !inside(cell)) {
            let expected = format!("inside {batch} patches of {size} x {size}");
            require(false, "a cell", format!("{cell:?}"), expected)?;
        }
        let offsets: Vec<i64> = cells
            .iter()
            .map(|cell| ((cell.patch * size + cell.row) * size + cell.column) as i64)
            .collect();
        let offsets = Tensor::f_from_slice(&offsets)?.f_to_device(self.encoder.device)?;
        let at_cells = |x: &Tensor| x.f_flatten(0, 2)?.f_index_select(0, &offsets);

        let tokens = self
            .encoder
            .forward(&self.tensors, &self.encoder.cut(images)?, None)?;
        let tokens = tokens.f_slice(1, 1, None, 1)?;
        match architecture.head {
            Head::Light { .. } => {
                let values = at_cells(images)?;
                Ok(vec![light_head::forward(
                    &self.tensors,
                    architecture,
                    &tokens,
                    &values,
                    cells,
                    rng,
                )?])
            }
            Head::Prithvi { .. } => {
                prithvi_head::forward(&self.tensors, architecture, &tokens, rng)?
                    .iter()
                    .map(|logits| Ok(at_cells(&logits.f_permute([0, 2, 3, 1])?)?))
                    .collect()
            }
        }
    }
}
