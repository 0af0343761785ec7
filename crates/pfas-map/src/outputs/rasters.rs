//! The four rasters of a map, written a chunk at a time.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pfas_geo::{CogWriter, Grid, Raster};

use crate::guidance::Sources;
use crate::{Prediction, Predictor, Result, Run};

pub const NAMES: [&str; 4] = [
    "risk.tif",
    "uncertainty.tif",
    "applicability.tif",
    "unexplained.tif",
];
const QUANTITIES: [&str; 4] = [
    "probability that water exceeds the standard",
    "standard deviation of that probability among the model's members",
    "1 where water is like a training sample, and otherwise 0",
    "1 where risk is high with no known facility near or upstream, and otherwise 0",
];

pub struct Rasters {
    numbers: [CogWriter<f32>; 2],
    flags: [CogWriter<u8>; 2],
    /// The cells that are mapped, and those with each flag.
    counts: [AtomicUsize; 3],
}

pub struct Cells {
    pub mapped: usize,
    pub applicable: usize,
    pub unexplained: usize,
}

impl Rasters {
    /// `paths` are in the order of [`NAMES`], and `more` adds to the metadata of each.
    pub fn create(
        paths: [PathBuf; 4],
        grid: &Grid,
        predictor: &Predictor<'_>,
        more: &[(&str, &str)],
    ) -> Result<Self> {
        let (study, model) = (predictor.landscape.study(), predictor.model);
        let threshold = model.threshold().to_string();
        let metadata = |i: usize| {
            let usual = [
                ("STUDY", study.name.as_str()),
                ("QUANTITY", QUANTITIES[i]),
                ("STANDARD", &model.card().standard),
                ("THRESHOLD", &threshold),
                ("SYNTHETIC", if study.synthetic { "yes" } else { "no" }),
            ];
            [&usual, more].concat()
        };
        let numbers = |i: usize| CogWriter::create(&paths[i], grid, &metadata(i));
        let flags = |i: usize| CogWriter::create(&paths[i], grid, &metadata(i));
        Ok(Self {
            numbers: [numbers(0)?, numbers(1)?],
            flags: [flags(2)?, flags(3)?],
            counts: Default::default(),
        })
    }

    pub fn write(&self, chunk: &Raster<Option<Prediction>>, sources: &Sources<'_>) -> Result<()> {
        let [risk, uncertainty] = &self.numbers;
        risk.write(&chunk.map(|cell| cell.map_or(f32::NAN, |cell| cell.risk)))?;
        uncertainty.write(&chunk.map(|cell| cell.map_or(f32::NAN, |cell| cell.uncertainty)))?;
        self.counts[0].fetch_add(chunk.as_slice().iter().flatten().count(), Relaxed);
        let answers = [
            chunk.map(|cell| cell.map(|cell| cell.applicable)),
            sources.unexplained(chunk)?,
        ];
        for ((writer, answers), count) in self.flags.iter().zip(answers).zip(&self.counts[1..]) {
            writer.write(&answers.map(|answer| answer.map_or(u8::MAX, u8::from)))?;
            let flagged = answers
                .as_slice()
                .iter()
                .filter(|&&answer| answer == Some(true));
            count.fetch_add(flagged.count(), Relaxed);
        }
        Ok(())
    }

    pub fn finish(self, run: &Run) -> Result<Cells> {
        let step = run.stage("Writing", NAMES.len());
        for writer in self.numbers {
            writer.finish().map(|()| step(1))?;
        }
        for writer in self.flags {
            writer.finish().map(|()| step(1))?;
        }
        let [mapped, applicable, unexplained] = self.counts.map(AtomicUsize::into_inner);
        Ok(Cells {
            mapped,
            applicable,
            unexplained,
        })
    }
}
