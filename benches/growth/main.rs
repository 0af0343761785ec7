//! How the library's time and memory grow when a job is ten times its usual size. Inputs are
//! synthetic. It prints CSV.

mod points;
mod rasters;

use std::alloc::System;
use std::hint::black_box;
use std::time::{Duration, Instant};

use peakmem_alloc::{INSTRUMENTED_SYSTEM, PeakMemAlloc, PeakMemAllocTrait};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

#[global_allocator]
static HEAP: &PeakMemAlloc<System> = &INSTRUMENTED_SYSTEM;

fn main() {
    println!("feature,unit,usual,usual_s,usual_mb,tenfold_s,tenfold_mb,time_growth,memory_growth");
    points::evaluation();
    points::baselines();
    rasters::geography();
    rasters::baselines();
}

/// Prints a row. `input` makes an input of a size, and only `work` is measured.
fn measure<Input, Output>(
    feature: &str,
    (usual, unit): (usize, &str),
    input: impl Fn(usize, &mut ChaCha8Rng) -> Input,
    work: impl Fn(&Input) -> Output,
) {
    let [(seconds, megabytes), (more_seconds, more_megabytes)] = [usual, 10 * usual].map(|size| {
        let input = input(size, &mut ChaCha8Rng::seed_from_u64(0));
        HEAP.reset_peak_memory();
        let (begun, mut least) = (Instant::now(), f64::INFINITY);
        while begun.elapsed() < Duration::from_millis(400) {
            let start = Instant::now();
            black_box(work(black_box(&input)));
            least = least.min(start.elapsed().as_secs_f64());
        }
        (least, HEAP.get_peak_memory().max(1) as f64 / 1e6)
    });
    println!(
        "{feature},{unit},{usual},{seconds:.6},{megabytes:.2},{more_seconds:.6},{more_megabytes:.2},{:.1},{:.1}",
        more_seconds / seconds,
        more_megabytes / megabytes
    );
}
