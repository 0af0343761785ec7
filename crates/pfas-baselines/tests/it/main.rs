//! Each baseline against someone else's answer, against brute force, and on bad input.

mod api;
#[cfg(feature = "torch")]
mod festa;
mod forest;
mod kriging;
mod kriging_faults;
mod rules;
mod transport;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build();
    pool.unwrap().install(work)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug, E: std::fmt::Display>(result: Result<T, E>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
