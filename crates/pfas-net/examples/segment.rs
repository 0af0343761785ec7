//! Pretrains, fine-tunes on four labelled cells a patch, and segments an unseen synthetic patch.
//!
//! `cargo run --release -p pfas-net --example segment`

use pfas_net::ndarray::Array3;
use pfas_net::{
    Autoencoder, Cell, Channels, Device, Example, Model, Preset, Result, Scale, Target,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A noisy image of a disc, and whether each cell is in the disc.
fn scene(seed: u64) -> (Array3<f32>, impl Fn(usize, usize) -> bool) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let (y, x): (f32, f32) = (rng.random_range(3.0..13.0), rng.random_range(3.0..13.0));
    let inside = move |row: usize, column: usize| (row as f32 - y).hypot(column as f32 - x) < 6.0;
    let value = |(row, column, _)| f32::from(inside(row, column)) + rng.random_range(-0.7..0.7);
    (Array3::from_shape_fn((16, 16, 1), value), inside)
}

fn main() -> Result<()> {
    let image = |_, seed| Result::<_>::Ok(scene(seed).0);
    let names = [("brightness".to_owned(), Scale::Standardise)];
    let channels = Channels::fit(&names, (1..50).map(|seed| image(0, seed)))?;
    let autoencoder = Autoencoder::new(Preset::Tiny.into(), channels, 0)?;
    let autoencoder = autoencoder.pretrain(&Preset::Tiny.into(), 256, image, |_| {})?;

    let example = |_, seed: u64| {
        let ((features, inside), mut rng) = (scene(seed), ChaCha8Rng::seed_from_u64(!seed));
        let target = |_| {
            let (row, column) = (rng.random_range(0..16), rng.random_range(0..16));
            Target {
                row,
                column,
                class: inside(row, column).into(),
                confidence: 1.0,
                weight: 1.0,
            }
        };
        Result::<_>::Ok(Example {
            features,
            targets: (0..4).map(target).collect(),
        })
    };
    let report =
        |epoch: pfas_net::Epoch| println!("epoch {:2}: loss {:.4}", epoch.done, epoch.loss);
    let model = Model::from_pretrained(&autoencoder, 0)?.fine_tune(
        &Preset::Tiny.into(),
        512,
        example,
        report,
    )?;

    let (features, inside) = scene(0);
    let cells: Vec<_> = (0..256)
        .map(|i| Cell {
            patch: 0,
            row: i / 16,
            column: i % 16,
        })
        .collect();
    let logits = model.on(Device::Auto)?.logits(&[features.view()], &cells)?;
    println!("{:18}{:18}predicted", "synthetic input", "truth");
    for row in 0..16 {
        let draw = |on: &dyn Fn(usize) -> bool| -> String {
            (0..16)
                .map(|column| if on(column) { '#' } else { '.' })
                .collect()
        };
        println!(
            "{}  {}  {}",
            draw(&|column| features[[row, column, 0]] > 0.5),
            draw(&|column| inside(row, column)),
            draw(&|column| logits[[16 * row + column, 1]] > logits[[16 * row + column, 0]]),
        );
    }
    Ok(())
}
