//! Seeded random streams.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

/// One of a seed's independent streams.
pub(crate) fn stream(seed: u64, number: usize) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(number as u64);
    rng
}

/// A log-normal factor with a median of 1, whose logarithm has this standard deviation.
pub(crate) fn scatter(rng: &mut ChaCha8Rng, deviation: f64) -> f64 {
    (deviation * rng.sample::<f64, _>(StandardNormal)).exp()
}
