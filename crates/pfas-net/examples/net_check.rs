//! Checks a device's results against the CPU's in 32 bits, and times prediction and training.
//!
//! ```text
//! cargo run --release -p pfas-net --example net_check -- FOLDER [auto|cpu|cuda] [auto|f32|bf16]
//! python crates/pfas-net/examples/net_check.py FOLDER [auto|cpu|cuda] [auto|f32|bf16]
//! ```
//!
//! Inputs are synthetic, with 45 channels and 5% water. The models, a patch and its logits are left in
//! `FOLDER` (850 MB) for the twin in eager PyTorch, which checks them and prints its own times. Times
//! are medians, in seconds a batch. The paper's network is trained only on a GPU.

use std::path::{Path, PathBuf};
use std::time::Instant;

use pfas_net::ndarray::{Array3, ArrayView3};
use pfas_net::tch::Tensor;
use pfas_net::*;
use rand::{RngExt, SeedableRng};

const CHANNELS: usize = 45;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

struct Case {
    name: &'static str,
    preset: Preset,
    model: Model,
    patch: Array3<f32>,
    water: Vec<(usize, usize)>,
}

impl Case {
    fn new(name: &'static str, preset: Preset) -> Result<Self> {
        let channel = |index| Channel {
            name: format!("channel {index}"),
            mean: 0.5,
            sd: 0.3,
        };
        let channels = (0..CHANNELS).map(channel).collect::<Vec<_>>().try_into()?;
        let model = Model::new(preset.into(), channels, 0)?;
        let (size, mut rng) = (
            model.architecture().size,
            rand_chacha::ChaCha8Rng::seed_from_u64(0),
        );
        let patch = Array3::from_shape_simple_fn((size, size, CHANNELS), || rng.random());
        // Winding streams, two cells wide and forty apart.
        let wet = |&(row, column): &(usize, usize)| {
            (column + 15).wrapping_add_signed((9.0 * (row as f32 / 14.0).sin()) as isize + 20) % 40
                < 2
        };
        let water = (0..size * size)
            .map(|i| (i / size, i % size))
            .filter(wet)
            .collect();
        Ok(Self {
            name,
            preset,
            model,
            patch,
            water,
        })
    }

    fn batch(&self, count: usize) -> (Vec<ArrayView3<'_, f32>>, Vec<Cell>) {
        let cells = |patch| {
            self.water
                .iter()
                .map(move |&(row, column)| Cell { patch, row, column })
        };
        (
            vec![self.patch.view(); count],
            (0..count).flat_map(cells).collect(),
        )
    }

    /// Compares logits with the CPU's, saves the twin's inputs, and times prediction.
    fn predict(
        &self,
        folder: &Path,
        device: Device,
        precision: Precision,
        batch: usize,
    ) -> Outcome<()> {
        let (patches, cells) = self.batch(1);
        let reference = self
            .model
            .on_with(Device::Cpu, Precision::F32)?
            .logits(&patches, &cells)?;
        let network = self.model.on_with(device, precision)?;
        let logits = network.logits(&patches, &cells)?;
        agree(
            &format!("{} logits", self.name),
            logits
                .iter()
                .zip(&reference)
                .map(|(&a, &b)| (a.into(), b.into())),
            precision,
        )?;

        self.model
            .save(folder.join(format!("{}_model.safetensors", self.name)))?;
        let water: Vec<_> = self
            .water
            .iter()
            .map(|&(row, column)| [row as i64, column as i64])
            .collect();
        let tensors = [
            ("patch", Tensor::try_from(&self.patch)?),
            ("water", Tensor::from_slice2(&water)),
            ("logits", Tensor::try_from(&reference)?),
        ];
        Tensor::write_safetensors(
            &tensors,
            folder.join(format!("{}_case.safetensors", self.name)),
        )?;

        let (patches, cells) = self.batch(batch);
        let mut ends = Vec::new();
        for _ in 0..6 {
            network.logits(&patches, &cells)?;
            ends.push(Instant::now());
        }
        println!(
            "predict {}, batch {batch}: {:.5} s",
            self.name,
            median_gap(&ends)
        );
        Ok(())
    }

    /// The loss of each epoch, and the median time of a step.
    fn train(&self, device: Device, precision: Precision, steps: usize) -> Result<(Vec<f64>, f64)> {
        let mut settings = FineTuning::from(self.preset);
        (
            settings.device,
            settings.precision,
            settings.schedule.epochs,
        ) = (device, precision, 6);
        let target = |&(row, column): &(usize, usize)| {
            let class = usize::from(self.patch[[row, column, 0]] > 0.5);
            Target {
                row,
                column,
                class,
                confidence: 0.8,
                weight: 1.0,
            }
        };
        let example = |_, _| {
            Ok(Example {
                features: self.patch.clone(),
                targets: self.water.iter().map(target).collect(),
            })
        };
        let (mut losses, mut ends) = (Vec::new(), Vec::new());
        self.model.fine_tune::<Error>(
            &settings,
            steps * settings.schedule.batch,
            example,
            |epoch| {
                losses.push(epoch.loss);
                ends.push(Instant::now());
            },
        )?;
        Ok((losses, median_gap(&ends) / steps as f64))
    }
}

fn median_gap(ends: &[Instant]) -> f64 {
    let mut gaps: Vec<_> = ends.windows(2).map(|pair| pair[1] - pair[0]).collect();
    gaps.sort();
    gaps[gaps.len() / 2].as_secs_f64()
}

/// Fails unless each value is near the CPU's, as a share of the CPU's largest.
fn agree(what: &str, pairs: impl Iterator<Item = (f64, f64)>, precision: Precision) -> Outcome<()> {
    let (gaps, sizes): (Vec<_>, Vec<_>) = pairs
        .map(|(ours, cpu)| ((ours - cpu).abs(), cpu.abs()))
        .unzip();
    let largest = |values: Vec<f64>| {
        values
            .into_iter()
            .max_by(f64::total_cmp)
            .unwrap_or(f64::NAN)
    };
    let (share, limit) = (
        largest(gaps) / largest(sizes),
        if precision == Precision::F32 {
            1e-3
        } else {
            5e-2
        },
    );
    println!("{what} differ from the CPU's by {share:.1e} (limit {limit:.0e})");
    if share <= limit {
        Ok(())
    } else {
        Err(format!("{what} disagree").into())
    }
}

fn main() -> Outcome<()> {
    let argument = |place| std::env::args().nth(place);
    let folder = PathBuf::from(argument(1).ok_or("name a folder for the twin's inputs")?);
    let device: Device = argument(2).map_or(Ok(Device::Auto), |text| text.parse())?;
    let gpu = device.resolve()?.is_cuda();
    let precision = match argument(3).as_deref() {
        None | Some("auto") if gpu => Precision::Bf16,
        None | Some("auto" | "f32") => Precision::F32,
        Some("bf16") => Precision::Bf16,
        Some(other) => {
            return Err(format!("the precision is `{other}`, not auto, f32 or bf16").into());
        }
    };
    println!(
        "{:?}, {precision:?}, {} threads",
        device.resolve()?,
        tch::get_num_threads()
    );
    std::fs::create_dir_all(&folder)?;

    let tiny = Case::new("tiny", Preset::Tiny)?;
    tiny.predict(&folder, device, precision, 256)?;
    let (losses, _) = tiny.train(device, precision, 4)?;
    let (reference, _) = tiny.train(Device::Cpu, Precision::F32, 4)?;
    agree("tiny losses", losses.into_iter().zip(reference), precision)?;
    println!(
        "train tiny, batch 16: {:.5} s",
        tiny.train(device, precision, 50)?.1
    );

    let paper = Case::new("paper", Preset::Paper)?;
    paper.predict(&folder, device, precision, if gpu { 16 } else { 1 })?;
    if gpu {
        println!(
            "train paper, batch 4: {:.5} s",
            paper.train(device, precision, 5)?.1
        );
    }
    Ok(())
}
