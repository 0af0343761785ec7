//! Training on synthetic patches.

use pfas_net::ndarray::{Array3, Axis};
use pfas_net::tch::Tensor;
use pfas_net::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::channels;

/// A wave of random phase and direction, a constant band, and one missing value.
pub fn wave(size: usize, seed: u64) -> Array3<f32> {
    let [phase, down, across]: [f32; 3] = ChaCha8Rng::seed_from_u64(seed).random();
    let mut patch =
        Array3::from_shape_fn((size, size, 2), |(row, column, channel)| match channel {
            0 => (6.3 * phase + 3.0 * (down * row as f32 + across * column as f32) / size as f32)
                .sin(),
            _ => 5.0,
        });
    patch[[0, 0, 0]] = f32::NAN;
    patch
}

/// The class is the sign of the wave, on a few random cells.
fn example(size: usize, seed: u64) -> Result<Example> {
    let features = wave(size, seed);
    let mut rng = ChaCha8Rng::seed_from_u64(!seed);
    let target = |_| {
        let (row, column) = (rng.random_range(1..size), rng.random_range(0..size));
        Target {
            row,
            column,
            class: usize::from(features[[row, column, 0]] > 0.0),
            confidence: 1.0,
            weight: 1.0,
        }
    };
    Ok(Example {
        targets: (1..size).map(target).collect(),
        features,
    })
}

fn fitted_channels() -> Channels {
    let names = ["wave", "constant"].map(|name| (name.to_owned(), Scale::Standardise));
    Channels::fit(&names, (0..20).map(|seed| Ok::<_, Error>(wave(16, seed)))).unwrap()
}

fn settings(epochs: usize) -> FineTuning {
    tch::set_num_threads(1);
    let mut settings = FineTuning::from(Preset::Tiny);
    (
        settings.schedule.epochs,
        settings.device,
        settings.channel_dropout,
    ) = (epochs, Device::Cpu, 0.0);
    settings
}

pub fn untrained() -> Model {
    Model::new(Preset::Tiny.into(), fitted_channels(), 0).unwrap()
}

/// The share of all cells of unseen patches that get the wave's sign.
fn accuracy(model: &Model) -> f64 {
    let patches: Vec<_> = (0..16)
        .map(|seed| wave(model.architecture().size, seed))
        .collect();
    let batch = ndarray::stack(
        Axis(0),
        &patches.iter().map(Array3::view).collect::<Vec<_>>(),
    )
    .unwrap();
    let images = Tensor::try_from(batch).unwrap().permute([0, 3, 1, 2]);
    let called = model
        .on(Device::Cpu)
        .unwrap()
        .forward(&images)
        .unwrap()
        .argmax(1, false);
    called
        .eq_tensor(&images.select(1, 0).gt(0.0))
        .mean(tch::Kind::Double)
        .double_value(&[])
}

#[test]
fn the_light_head_learns_from_sparse_labels() {
    let model = untrained()
        .fine_tune(&settings(15), 128, |_, seed| example(16, seed), |_| {})
        .unwrap();
    assert!(accuracy(&model) > 0.95, "{}", accuracy(&model));
}

#[test]
fn prithvis_neck_and_both_heads_learn() {
    let mut architecture = crate::parity::architecture();
    (architecture.size, architecture.classes, architecture.head) =
        (32, 2, Head::Prithvi { width: 8 });
    let start = Model::new(architecture, fitted_channels(), 0).unwrap();
    let mut settings = settings(12);
    (settings.schedule.batch, settings.schedule.learning_rate) = (4, 5e-3);
    let model = start
        .fine_tune(&settings, 48, |_, seed| example(32, seed), |_| {})
        .unwrap();
    assert!(accuracy(&model) > 0.8, "{}", accuracy(&model));
    for name in [
        "auxiliary_head.conv_seg.weight",
        "decode_head.convs.0.bn.running_mean",
    ] {
        assert_ne!(model.weights()[name], start.weights()[name]);
    }
}

#[test]
fn pretraining_learns_and_hands_over_its_encoder() {
    let mut pretraining = Pretraining::from(Preset::Tiny);
    pretraining.schedule = settings(12).schedule;
    let mut losses = Vec::new();
    let autoencoder = Autoencoder::new(Preset::Tiny.into(), fitted_channels(), 0).unwrap();
    let patch = |_, seed| Ok::<_, Error>(wave(16, seed));
    let autoencoder = autoencoder
        .pretrain(&pretraining, 256, patch, |epoch| losses.push(epoch.loss))
        .unwrap();
    assert!(losses[11] < 0.3 * losses[0], "{losses:?}");
    let name = "encoder.blocks.1.mlp.fc1.weight";
    assert_eq!(
        Model::from_pretrained(&autoencoder, 1).unwrap().weights()[name],
        autoencoder.weights()[name]
    );
}

#[test]
fn every_network_learns_in_bf16_as_in_32_bits() {
    let mut prithvi = crate::parity::architecture();
    (prithvi.size, prithvi.classes) = (32, 2);
    for architecture in [Preset::Tiny.into(), prithvi] {
        let size = architecture.size;
        let losses = |precision| {
            let (mut settings, mut losses) = (settings(3), Vec::new());
            let mut pretraining = Pretraining::from(Preset::Tiny);
            (pretraining.schedule, pretraining.device) = (settings.schedule, Device::Cpu);
            (pretraining.precision, settings.precision) = (precision, precision);
            let autoencoder = Autoencoder::new(architecture, fitted_channels(), 0).unwrap();
            let patch = |_, seed| Ok::<_, Error>(wave(size, seed));
            let autoencoder =
                autoencoder.pretrain(&pretraining, 32, patch, |epoch| losses.push(epoch.loss));
            let model = Model::from_pretrained(&autoencoder.unwrap(), 0).unwrap();
            model
                .fine_tune(
                    &settings,
                    32,
                    |_, seed| example(size, seed),
                    |epoch| losses.push(epoch.loss),
                )
                .unwrap();
            losses
        };
        let (full, half) = (losses(Precision::F32), losses(Precision::Bf16));
        assert_ne!(full, half);
        approx::assert_relative_eq!(&full[..], &half[..], max_relative = 0.02);
    }
}

#[test]
fn the_seed_alone_fixes_the_weights_even_on_two_threads() {
    let train = |seed| {
        let mut settings = settings(2);
        (settings.seed, settings.channel_dropout) = (seed, 0.2);
        untrained()
            .fine_tune(&settings, 32, |_, seed| example(16, seed), |_| {})
            .unwrap()
    };
    let (a, b) = std::thread::scope(|scope| {
        let other = scope.spawn(|| train(1));
        (train(1), other.join().unwrap())
    });
    assert_eq!(a, b);
    assert_ne!(a, train(2));
}

#[test]
fn labels_without_confidence_teach_nothing() {
    let train = |class| {
        let doubted = |_, seed| {
            let mut example = example(16, seed)?;
            example.targets.push(Target {
                row: 2,
                column: 9,
                class,
                confidence: 0.0,
                weight: 1.0,
            });
            Ok::<_, Error>(example)
        };
        untrained()
            .fine_tune(&settings(1), 32, doubted, |_| {})
            .unwrap()
    };
    assert_eq!(train(0), train(1));
}

#[test]
fn channel_statistics_skip_missing_values() {
    let patch = Array3::from_shape_vec((3, 1, 2), vec![1.0, 0.0, 3.0, 4.0, f32::NAN, 8.0]).unwrap();
    let names = [
        ("a".into(), Scale::Standardise),
        ("b".into(), Scale::Centre),
    ];
    let fitted = Channels::fit(&names, [Ok::<_, Error>(patch)]).unwrap();
    let moments: Vec<_> = fitted
        .as_slice()
        .iter()
        .map(|channel| (channel.mean, channel.sd))
        .collect();
    assert_eq!(moments, [(2.0, 1.0), (4.0, 1.0)]);
    assert_eq!(fitted_channels().as_slice()[1].sd, 1.0);
}

#[test]
fn the_warm_up_multiplies_the_decay() {
    let mut schedule = Schedule::default();
    (schedule.learning_rate, schedule.warmup, schedule.power) = (2.0, 0.2, 2.0);
    approx::assert_relative_eq!(schedule.rate(0, 100), 2e-6);
    approx::assert_relative_eq!(
        schedule.rate(10, 100),
        2.0 * 0.81 * 0.5000005,
        epsilon = 1e-12
    );
    approx::assert_relative_eq!(schedule.rate(50, 100), 0.5);
}

#[test]
fn bad_settings_and_data_are_errors() {
    let fails = |settings: FineTuning, change: &dyn Fn(&mut Example), cause: &str| {
        let changed = |_, seed| {
            let mut example = example(16, seed)?;
            change(&mut example);
            Ok::<_, Error>(example)
        };
        let message = untrained()
            .fine_tune(&settings, 32, changed, |_| {})
            .unwrap_err()
            .to_string();
        assert!(message.contains(cause), "{message}");
    };
    fails(
        settings(1),
        &|example| example.targets[0].class = 2,
        "a label is 2",
    );
    fails(
        settings(1),
        &|example| example.targets[0].row = 16,
        "inside 16 patches of 16 x 16",
    );
    fails(
        settings(1),
        &|example| example.targets[0].confidence = f32::NAN,
        "a confidence is NaN",
    );
    fails(
        settings(1),
        &|example| example.targets.clear(),
        "labelled cells is 0",
    );
    fails(
        settings(1),
        &|example| example.features = wave(8, 0),
        "has shape [8, 8, 2]",
    );
    fails(settings(0), &|_| {}, "epochs is 0");
    let mut reckless = settings(3);
    reckless.schedule.learning_rate = 1e30;
    fails(reckless, &|_| {}, "lower the learning rate");
    fails(
        settings(1),
        &|example| example.features[[3, 3, 1]] = -3e38,
        "`constant` holds a value 3.0e38",
    );

    let mut architecture = Architecture::from(Preset::Paper);
    architecture.token = 8;
    assert!(
        Model::new(architecture, channels(&["a"]), 0)
            .unwrap_err()
            .to_string()
            .contains("Prithvi's neck")
    );
}
