//! Tests of pfas-net through its public interface.

mod checkpoints;
mod devices;
mod files;
mod parity;
mod prithvi;
mod training;

use pfas_net::{Channel, Channels};

/// Channels that leave their values as they are.
fn channels(names: &[&str]) -> Channels {
    let channel = |name: &&str| Channel {
        name: name.to_string(),
        mean: 0.0,
        sd: 1.0,
    };
    names
        .iter()
        .map(channel)
        .collect::<Vec<_>>()
        .try_into()
        .unwrap()
}

fn fixture(name: &str) -> std::path::PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", name]
        .iter()
        .collect()
}
