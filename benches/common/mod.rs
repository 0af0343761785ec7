//! Our side of a benchmark case. `benches/peers/harness.py` writes the inputs, runs the peers and
//! compares the answers.

#[allow(dead_code, reason = "not every benchmark shares arrays with its peers")]
pub mod arrays;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use criterion::{Criterion, SamplingMode};

/// Times one case, then writes the peak memory and the answer into the case's folder.
///
/// `load` reads the inputs from that folder and returns the work to time. `save` writes the answer
/// to files whose names start with `ours`. Neither runs unless the case is selected.
pub fn case<Work, Answer>(
    name: &str,
    load: impl Fn(&Path) -> Work,
    save: impl FnOnce(&Path, Answer),
) where
    Work: FnMut() -> Answer,
{
    let root = std::env::var_os("PFAS_BENCH").expect("run the benchmarks with `make bench`");
    let folder = PathBuf::from(root).join(name);
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2))
        .nresamples(10_000)
        .configure_from_args();
    let mut loaded = None;
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    group.bench_function("ours", |bencher| {
        bencher.iter(loaded.get_or_insert_with(|| load(&folder)));
    });
    group.finish();
    if let Some(mut work) = loaded {
        fs::write(folder.join("ours_mb"), peak_megabytes().to_string()).expect("a writable folder");
        save(&folder, work());
    }
}

fn peak_megabytes() -> f64 {
    let status = fs::read_to_string("/proc/self/status").expect("the benchmarks need Linux");
    let kilobytes = status.lines().find_map(|line| {
        let figure = line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?;
        figure.parse::<f64>().ok()
    });
    kilobytes.expect("a peak in /proc/self/status") / 1024.0
}
