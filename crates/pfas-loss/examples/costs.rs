//! Tabulates what a positive label costs, and the probability that a trained score stands for.
//!
//! `cargo run -p pfas-loss --example costs`

use pfas_loss::{FocusLoss, NoiseModel};

fn main() -> pfas_loss::Result<()> {
    let (plain, focal) = (FocusLoss::cross_entropy(), FocusLoss::new(2.0)?);
    let noisy = FocusLoss::cross_entropy().with_noise(NoiseModel::symmetric(0.2)?)?;
    println!("score  cross-entropy  with 20% noise   focal  FOCUS, M = 0.4  probability");
    for score in [0.01f64, 0.1, 0.3, 0.5, 0.7, 0.9] {
        let logit = (score / (1.0 - score)).ln();
        println!(
            "{score:5.2}  {:13.4}  {:14.4}  {:6.4}  {:14.4}  {:11.4}",
            plain.binary(logit, true, 1.0)?,
            noisy.binary(logit, true, 1.0)?,
            focal.binary(logit, true, 1.0)?,
            focal.binary(logit, true, 0.4)?,
            focal.correct_binary(score, [1.0, 1.0])?,
        );
    }
    Ok(())
}
