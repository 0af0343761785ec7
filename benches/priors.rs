//! The confidence M of many patches. The peer is in `peers/priors.py`.

mod common;

use std::path::Path;

use common::arrays::{load, save};
use ndarray::{Array1, Axis, s};
use pfas_geo::Legend;
use pfas_geo::hydrology::D8Encoding;
use pfas_priors::{Patch, PriorParams, Priors};
use rayon::prelude::*;

const SIDE: usize = 256;
const CELL_METRES: f64 = 30.0;

fn main() {
    common::case("priors", label_patches, |folder, patches| {
        let confidence = Array1::from(patches.concat());
        save(folder, "ours", confidence.insert_axis(Axis(0)).view());
    });
}

fn label_patches(folder: &Path) -> impl FnMut() -> Vec<Vec<f32>> + use<> {
    let legend = Legend::nlcd();
    let priors = Priors::new(&PriorParams::default(), &legend).unwrap();
    let margin = priors.margin(CELL_METRES).unwrap();
    let cover = load::<u8>(folder, "cover").mapv(|code| legend.id_of(code.into()));
    let water = load::<u8>(folder, "water").mapv(|wet| wet != 0);
    let flow = load::<u8>(folder, "d8").mapv(|code| D8Encoding::Merit.decode(code.into()).unwrap());
    let distance = load::<f32>(folder, "distance");
    let corners = load::<usize>(folder, "corners");
    let mut samples = vec![Vec::new(); corners.nrows()];
    for row in load::<usize>(folder, "samples").rows() {
        samples[row[0]].push(priors.sample((row[1], row[2]), row[3] != 0, false));
    }
    move || {
        let patches = samples.par_iter().enumerate().map(|(patch, samples)| {
            let around = |margin: usize| {
                let (row, col) = (corners[(patch, 0)], corners[(patch, 1)]);
                s![
                    row - margin..row + SIDE + margin,
                    col - margin..col + SIDE + margin
                ]
            };
            let labels = priors.label(&Patch {
                cell_size: CELL_METRES.into(),
                water: water.slice(around(0)),
                land_cover: cover.slice(around(margin)),
                discharger_distance: distance.slice(around(0)),
                flow: Some(flow.slice(around(0))),
                label: samples[0].label,
                samples,
            });
            labels.unwrap().iter().map(|cell| cell.confidence).collect()
        });
        patches.collect()
    }
}
