//! Shows why folds must be spatial. The synthetic labels are coin flips, one for each site, so nothing
//! can predict them; yet the nearest neighbour looks perfect if a site's visits are split up.
//!
//! `cargo run -p pfas-eval --example spatial_folds`

use pfas_eval::{BinaryScores, Bootstrap, auc, group_folds, overlap_folds};
use rand::{RngExt, SeedableRng};

const PATCH_METRES: f64 = 7680.0;

fn main() -> pfas_eval::Result<()> {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let (mut sites, mut points, mut labels) = (Vec::new(), Vec::new(), Vec::new());
    for site in 0..200 {
        let (centre, label) = (rng.random::<[f64; 2]>(), rng.random_bool(0.7));
        for _visit in 0..4 {
            sites.push(site);
            points.push(centre.map(|share| 1e6 * share + rng.random_range(0.0..100.0)));
            labels.push(label);
        }
    }
    let rows: Vec<usize> = (0..points.len()).collect();
    let apart =
        |a: usize, b: usize| (points[a][0] - points[b][0]).hypot(points[a][1] - points[b][1]);

    println!(
        "always positive: macro F1 {:.2}",
        BinaryScores::always_positive(&labels)?.macro_f1
    );
    for (name, folds) in [
        ("random folds", group_folds(&rows, &labels, 5, 0)?),
        (
            "spatial folds",
            overlap_folds(&points, PATCH_METRES, &labels, 5, 0)?,
        ),
    ] {
        let score = |&row: &usize| {
            let training = rows.iter().filter(|&&other| folds[other] != folds[row]);
            let nearest = training.min_by(|&&a, &&b| apart(row, a).total_cmp(&apart(row, b)));
            f64::from(nearest.is_some_and(|&other| labels[other]))
        };
        let scores: Vec<f64> = rows.iter().map(score).collect();
        let found = BinaryScores::at_threshold(&labels, &scores, 0.5)?;
        let interval = Bootstrap::new(0).interval(&sites, |drawn| {
            let (labels, scores): (Vec<_>, Vec<_>) =
                drawn.iter().map(|&row| (labels[row], scores[row])).unzip();
            auc(&labels, &scores).ok()
        })?;
        println!(
            "{name}: macro F1 {:.2}, AUC from {:.2} to {:.2}",
            found.macro_f1, interval.low, interval.high
        );
    }
    Ok(())
}
