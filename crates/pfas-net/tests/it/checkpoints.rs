//! A run that is stopped and resumed ends where an unbroken one does.

use std::path::Path;
use std::time::Duration;

use pfas_net::ndarray::Array3;
use pfas_net::*;

use crate::{channels, fixture};

type Fault = Box<dyn std::error::Error>;

/// A synthetic patch of exact numbers, so that its checksum is the same everywhere.
fn patch(size: usize, index: usize, seed: u64) -> Array3<f32> {
    let shift = index + (seed % 5) as usize;
    Array3::from_shape_fn((size, size, 2), |(row, column, channel)| {
        ((row * 3 + column * (channel + 1) + shift) % 8) as f32 / 8.0
    })
}

/// Eight patches an epoch, which give out after `calls`.
fn examples(size: usize, mut calls: usize) -> impl FnMut(usize, u64) -> Result<Example, Fault> {
    move |index, seed| {
        calls = calls.checked_sub(1).ok_or("stopped")?;
        let target = Target {
            row: index,
            column: 3,
            class: index % 2,
            confidence: 0.5,
            weight: 1.0,
        };
        Ok(Example {
            features: patch(size, index, seed),
            targets: vec![target],
        })
    }
}

/// The calls that reach the middle of the third epoch, after those that identify the data.
const INTO_THIRD_EPOCH: usize = 8 + 2 * 8 + 5;

fn settings(path: Option<&Path>) -> FineTuning {
    tch::get_num_threads();
    tch::set_num_threads(1);
    let mut settings = FineTuning::from(Preset::Tiny);
    let schedule = r#"{"epochs": 4, "batch": 4, "learning_rate": 0.002, "warmup": 0.07, "power": 1,
        "weight_decay": 0.1, "clip": 1, "averaging": 0.999}"#;
    settings.schedule = serde_json::from_str(schedule).unwrap();
    (settings.device, settings.channel_dropout) = (Device::Cpu, 0.2);
    settings.checkpoint = path.map(|path| {
        let mut checkpoint = Checkpoint::new(path);
        checkpoint.interval = Duration::ZERO;
        checkpoint
    });
    settings
}

fn stored_model() -> Model {
    Model::load(fixture("model_v1.safetensors")).unwrap()
}

fn train(start: &Model, settings: &FineTuning, calls: usize) -> Result<(Model, Vec<Epoch>), Fault> {
    let (mut epochs, examples) = (Vec::new(), examples(start.architecture().size, calls));
    Ok((
        start.fine_tune(settings, 8, examples, |epoch| epochs.push(epoch))?,
        epochs,
    ))
}

#[test]
fn fine_tuning_resumes_to_the_same_weights() {
    let prithvi = Model::new(crate::parity::architecture(), channels(&["a", "b"]), 0).unwrap();
    for start in [stored_model(), prithvi] {
        let folder = tempfile::tempdir().unwrap();
        let resumable = settings(Some(&folder.path().join("run")));
        let unbroken = train(&start, &settings(None), usize::MAX).unwrap();
        assert!(train(&start, &resumable, INTO_THIRD_EPOCH).is_err());
        // There are only enough patches for the two epochs that are left, and then for none.
        assert_eq!(train(&start, &resumable, 8 + 2 * 8).unwrap(), unbroken);
        assert_eq!(train(&start, &resumable, 8).unwrap(), unbroken);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn pretraining_resumes_to_the_same_weights() {
    let folder = tempfile::tempdir().unwrap();
    let start = Autoencoder::new(Preset::Tiny.into(), channels(&["a", "b"]), 0).unwrap();
    let train = |path: Option<&Path>, calls| {
        let (like, mut examples) = (settings(path), examples(16, calls));
        let mut settings = Pretraining::from(Preset::Tiny);
        (settings.schedule, settings.device, settings.checkpoint) =
            (like.schedule, like.device, like.checkpoint);
        start.pretrain(
            &settings,
            8,
            |index, seed| examples(index, seed).map(|found| found.features),
            |_| {},
        )
    };
    let path = folder.path().join("run");
    assert!(train(Some(&path), INTO_THIRD_EPOCH).is_err());
    assert!(train(Some(&path), 8 + 2 * 8).unwrap() == train(None, usize::MAX).unwrap());
}

#[test]
fn a_run_goes_on_at_another_precision() {
    let (unbroken, _) = train(&stored_model(), &settings(None), usize::MAX).unwrap();
    let (folder, start) = (tempfile::tempdir().unwrap(), stored_model());
    let mut resumable = settings(Some(&folder.path().join("run")));
    resumable.precision = Precision::Bf16;
    assert!(train(&start, &resumable, INTO_THIRD_EPOCH).is_err());
    resumable.precision = Precision::F32;
    let (resumed, _) = train(&start, &resumable, 8 + 2 * 8).unwrap();
    let distance = |other: &Model| -> f32 {
        let pairs = unbroken.weights().values().zip(other.weights().values());
        pairs.map(|(a, b)| (a - b).pow2().sum()).sum::<f32>().sqrt()
    };
    let share = distance(&resumed) / distance(&start);
    assert!(share > 0.0 && share < 0.1, "{share}");
}

#[test]
fn format_version_1_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    std::fs::write(
        &path,
        std::fs::read(fixture("checkpoint_v1.safetensors")).unwrap(),
    )
    .unwrap();
    let (resumed, _) = train(&stored_model(), &settings(Some(&path)), 8 + 2 * 8).unwrap();
    let (unbroken, _) = train(&stored_model(), &settings(None), usize::MAX).unwrap();
    // The fixture may be from another processor.
    for (name, values) in unbroken.weights() {
        let gaps = &resumed.weights()[name] - values;
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-4), "{name}");
    }
}

#[test]
fn another_runs_file_or_a_damaged_one_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    let good = std::fs::read(fixture("checkpoint_v1.safetensors")).unwrap();
    let refused = |bytes: &[u8], run: &dyn Fn(FineTuning) -> Result<Model, Fault>, cause: &str| {
        std::fs::write(&path, bytes).unwrap();
        let message = run(settings(Some(&path))).unwrap_err().to_string();
        assert!(
            message.contains("/run: ") && message.contains(cause),
            "{message}"
        );
        assert!(std::fs::read(&path).unwrap() == bytes);
    };
    let plain = |settings| Ok(train(&stored_model(), &settings, usize::MAX)?.0);
    let changed = |mut settings: FineTuning| {
        (
            settings.seed,
            settings.schedule.epochs,
            settings.channel_dropout,
        ) = (1, 5, 0.0);
        plain(settings)
    };
    refused(&good, &changed, "differs in: schedule, seed, settings;");
    let further = |other| Ok(train(&plain(settings(None))?, &other, usize::MAX)?.0);
    refused(&good, &further, "differs in: starting weights;");
    let relabelled = |settings| {
        let mut examples = examples(16, usize::MAX);
        let example = |index, seed| {
            let mut example = examples(index, seed)?;
            example.targets[0].class ^= usize::from(index == 7);
            Ok(example)
        };
        stored_model().fine_tune(&settings, 8, example, |_| {})
    };
    refused(&good, &relabelled, "differs in: data;");

    refused(&good[..good.len() - 1], &plain, "truncated");
    refused(
        &[&good[..good.len() - 4], &f32::NAN.to_le_bytes()].concat(),
        &plain,
        "not finite",
    );
    refused(
        &std::fs::read(fixture("model_v1.safetensors")).unwrap(),
        &plain,
        "not a pfas-net checkpoint",
    );
    let (mut newer, version) = (good.clone(), br#"format_version\":1"#);
    newer[good
        .windows(version.len())
        .position(|bytes| bytes == version)
        .unwrap()
        + version.len()
        - 1] = b'2';
    refused(&newer, &plain, "format version 2");
}

#[test]
fn a_loss_that_is_not_finite_leaves_the_last_good_state() {
    let folder = tempfile::tempdir().unwrap();
    let resumable = settings(Some(&folder.path().join("run")));
    let (mut examples, mut calls) = (examples(16, usize::MAX), 0);
    let spoiled = |index, seed| {
        let mut example = examples(index, seed)?;
        calls += 1;
        if calls >= INTO_THIRD_EPOCH {
            example.features.fill(1e37);
        }
        Ok::<_, Fault>(example)
    };
    let message = stored_model()
        .fine_tune(&resumable, 8, spoiled, |_| {})
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("in epoch 3: the channel `depth`"),
        "{message}"
    );
    let unbroken = train(&stored_model(), &settings(None), usize::MAX).unwrap();
    assert_eq!(
        train(&stored_model(), &resumable, 8 + 2 * 8).unwrap(),
        unbroken
    );
}
