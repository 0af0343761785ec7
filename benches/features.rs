//! Every channel of a region, from its GeoTIFF and table, a window at a time.

mod common;

use ndarray::{Array2, Array3, s};
use pfas_map::{Landscape, Study};
use rayon::prelude::*;

/// The side of the windows that `predict` works in.
const WINDOW: usize = 256;
/// The answer is the cells in every row and column that is a multiple of this.
const SAMPLED: usize = 97;

fn features(study: &Study) -> pfas_map::Result<Array3<f32>> {
    let landscape = Landscape::open(study)?;
    let (grid, channels) = (landscape.grid(), landscape.channel_names().len());
    let sample = |window| {
        let features = landscape.features(&landscape.layers(window)?)?;
        let [row, col] = [window.row, window.col].map(|first| first as usize);
        let [down, across] = [row, col].map(|first| first.next_multiple_of(SAMPLED) - first);
        let kept = features
            .slice(s![down.min(window.rows)..;SAMPLED, across.min(window.cols)..;SAMPLED, ..]);
        Ok((
            row.div_ceil(SAMPLED),
            col.div_ceil(SAMPLED),
            kept.to_owned(),
        ))
    };
    let windows = Vec::from_iter(grid.tiles(WINDOW)).into_par_iter();
    let (rows, cols) = (grid.rows().div_ceil(SAMPLED), grid.cols().div_ceil(SAMPLED));
    let mut all = Array3::zeros((rows, cols, channels));
    for (row, col, kept) in windows.map(sample).collect::<pfas_map::Result<Vec<_>>>()? {
        let (rows, cols, _) = kept.dim();
        all.slice_mut(s![row..row + rows, col..col + cols, ..])
            .assign(&kept);
    }
    Ok(all)
}

fn main() {
    common::case(
        "features",
        |folder| {
            let study = Study::read(folder.join("study.toml"), None).expect("a prepared study");
            move || features(&study).expect("readable inputs")
        },
        |folder, answer| {
            let (rows, cols, channels) = answer.dim();
            let table: Array2<f32> = answer
                .into_shape_with_order((rows * cols, channels))
                .expect("it is contiguous");
            common::arrays::save(folder, "ours", table.view());
        },
    );
    common::case(
        "features_read",
        |folder| {
            let file = folder.join("elevation.tif");
            move || {
                let source = pfas_geo::RasterSource::open(&file).expect("a prepared raster");
                source
                    .read_continuous(source.grid())
                    .expect("a readable raster")
            }
        },
        |folder, answer| common::arrays::save(folder, "ours", answer.view()),
    );
}
