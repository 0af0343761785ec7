//! FESTA's term against loops over every pair of cells, and training with it.

use approx::assert_abs_diff_eq;
use pfas_baselines::festa::Festa;
use pfas_baselines::ndarray::{Array3, Array4, ArrayView3};
use pfas_baselines::pfas_net::tch::Tensor;
use pfas_baselines::pfas_net::*;
use rand::RngExt;

use crate::{assert_refused, rng};

/// Every cell is an anchor.
fn festa([alpha, beta, gamma]: [f64; 3]) -> Festa {
    let mut festa = Festa::default();
    (festa.alpha, festa.beta, festa.gamma, festa.anchor_share) = (alpha, beta, gamma, 1.0);
    festa
}

fn features(shape: (usize, usize, usize, usize)) -> Array4<f64> {
    let mut rng = rng(0);
    Array4::from_shape_simple_fn(shape, || rng.random_range(-0.3..1.0))
}

/// The three terms of each cell of a patch.
fn terms(patch: ArrayView3<f64>) -> Vec<[f64; 3]> {
    let (cells, columns): (Vec<Vec<f64>>, _) = (
        patch.rows().into_iter().map(|x| x.to_vec()).collect(),
        patch.dim().1,
    );
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let of = |(i, x): (usize, &Vec<f64>)| {
        let mut least = [f64::INFINITY; 3];
        for (j, y) in cells.iter().enumerate().filter(|(j, _)| *j != i) {
            let distance: f64 = x.iter().zip(y).map(|(a, b)| (a - b).powi(2)).sum();
            least[0] = least[0].min(distance);
            if (i / columns)
                .abs_diff(j / columns)
                .max((i % columns).abs_diff(j % columns))
                == 1
            {
                least[1] = least[1].min(distance);
            }
            least[2] = least[2].min(dot(x, y) / (dot(x, x) * dot(y, y)).sqrt());
        }
        least
    };
    cells.iter().enumerate().map(of).collect()
}

fn reference(features: &Array4<f64>) -> [f64; 3] {
    let all: Vec<_> = features.outer_iter().flat_map(terms).collect();
    [0, 1, 2].map(|term| 0.1 * all.iter().map(|terms| terms[term]).sum::<f64>() / all.len() as f64)
}

fn penalty(festa: Festa, features: &Array4<f64>, seed: u64) -> f64 {
    festa
        .penalty(&Tensor::try_from(features).unwrap(), seed)
        .unwrap()
        .double_value(&[])
}

#[test]
fn each_term_equals_the_plain_loops() {
    // The last shape is searched in two parts.
    for shape in [(1, 1, 2, 3), (3, 5, 7, 4), (2, 50, 30, 3)] {
        let features = features(shape);
        let expected = reference(&features);
        let found = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
            .map(|weights| penalty(festa(weights), &features, 0));
        assert_abs_diff_eq!(&found[..], &expected[..], epsilon = 1e-12);
        assert!(found[1] > 0.0);
    }
}

#[test]
fn the_gradient_equals_finite_differences_of_the_plain_loops() {
    let features = features((2, 3, 4, 3));
    let tensor = Tensor::try_from(&features).unwrap().set_requires_grad(true);
    festa([0.5, 1.5, 1.0])
        .penalty(&tensor, 0)
        .unwrap()
        .backward();
    let gradient = Vec::<f64>::try_from(tensor.grad().view(-1)).unwrap();
    for (index, found) in gradient.into_iter().enumerate() {
        let shifted = |step: f64| {
            let mut features = features.clone();
            features.as_slice_mut().unwrap()[index] += step;
            let [alike, beside, unlike] = reference(&features);
            0.5 * alike + 1.5 * beside + unlike
        };
        assert_abs_diff_eq!(
            found,
            (shifted(1e-6) - shifted(-1e-6)) / 2e-6,
            epsilon = 1e-8
        );
    }
}

#[test]
fn a_small_patch_has_one_anchor_and_blank_features_cost_nothing() {
    let features = features((1, 4, 4, 3));
    let cells = terms(features.outer_iter().next().unwrap());
    let anchor = |seed| {
        let found = penalty(Festa::default(), &features, seed);
        cells
            .iter()
            .position(|[a, b, c]| (0.1 * (0.5 * a + 1.5 * b + c) - found).abs() < 1e-12)
            .unwrap()
    };
    assert!((1..10).any(|seed| anchor(seed) != anchor(0)));

    let blank = Tensor::zeros([1, 4, 4, 3], tch::kind::FLOAT_CPU).set_requires_grad(true);
    let cost = Festa::default().penalty(&blank, 0).unwrap();
    cost.backward();
    assert_eq!(
        (
            cost.double_value(&[]),
            blank.grad().abs().max().double_value(&[])
        ),
        (0.0, 0.0)
    );
    assert_refused(
        Festa::default().penalty(&blank.slice(1, 0, 0, 1), 0),
        "at least two cells",
    );
    assert_refused(
        festa([0.5, f64::NAN, 1.0]).penalty(&blank, 0),
        "beta is NaN",
    );
}

/// A synthetic patch whose class is the sign of a slope, with two labelled cells.
fn example(size: usize, seed: u64, confidence: f32) -> Result<Example> {
    let mut rng = rng(seed);
    let middle = rng.random_range(4..size - 4) as f32 - 0.5;
    let features = Array3::from_shape_fn((size, size, 1), |(row, ..)| (row as f32 - middle) / 4.0);
    let target = |_| {
        let (row, column) = (rng.random_range(0..size), rng.random_range(0..size));
        Target {
            row,
            column,
            class: (row as f32 > middle).into(),
            confidence,
            weight: 1.0,
        }
    };
    Ok(Example {
        targets: (0..2).map(target).collect(),
        features,
    })
}

fn start(architecture: Architecture, epochs: usize) -> (Model, FineTuning) {
    tch::get_num_threads();
    tch::set_num_threads(1);
    let channels = vec![Channel {
        name: "slope".into(),
        mean: 0.0,
        sd: 1.0,
    }];
    let mut settings = FineTuning::from(Preset::Tiny);
    (
        settings.schedule.epochs,
        settings.channel_dropout,
        settings.device,
    ) = (epochs, 0.0, Device::Cpu);
    (
        Model::new(architecture, channels.try_into().unwrap(), 0).unwrap(),
        settings,
    )
}

#[test]
fn training_segments_unseen_patches() {
    let (start, settings) = start(Preset::Tiny.into(), 12);
    let model = Festa::default().train(
        &start,
        &settings,
        128,
        |_, seed| example(16, seed, 1.0),
        |_| {},
    );
    let network = model.unwrap().on(Device::Cpu).unwrap();
    let right = |seed| {
        let Example { features, targets } = example(16, seed, 1.0).unwrap();
        let Target {
            row, column, class, ..
        } = targets[0];
        let logits = network
            .logits(
                &[features.view()],
                &[Cell {
                    patch: 0,
                    row,
                    column,
                }],
            )
            .unwrap();
        logits[[0, class]] > logits[[0, 1 - class]]
    };
    let count = (0..100).filter(|&seed| right(seed)).count();
    assert!(count >= 90, "{count} of 100");
}

#[test]
fn with_either_head_the_term_counts_and_confidence_does_not() {
    let mut prithvi = Architecture::from(Preset::Tiny);
    (prithvi.size, prithvi.token, prithvi.head) = (32, 16, Head::Prithvi { width: 4 });
    for architecture in [Preset::Tiny.into(), prithvi] {
        let (start, mut settings) = start(architecture, 2);
        let examples = |confidence| move |_, seed| example(architecture.size, seed, confidence);
        let train = |lambda, confidence| {
            let (mut festa, mut losses) = (Festa::default(), Vec::new());
            festa.lambda = lambda;
            let model = festa.train(&start, &settings, 8, examples(confidence), |epoch| {
                losses.push(epoch.loss)
            });
            (model.unwrap(), losses)
        };
        assert_eq!(train(0.1, 0.2), train(0.1, 1.0));
        let (without, losses) = train(0.0, 1.0);
        assert_ne!(without, train(0.1, 1.0).0);

        // Decoding every cell changes nothing at the labelled ones.
        settings.loss = pfas_loss::FocusLoss::cross_entropy();
        let same =
            |epoch: Epoch| assert_abs_diff_eq!(epoch.loss, losses[epoch.done - 1], epsilon = 1e-5);
        start.fine_tune(&settings, 8, examples(1.0), same).unwrap();
    }
}
