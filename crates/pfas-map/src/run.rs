//! Where long work runs, and how it reports.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use pfas_net::{Architecture, Device, Head, Model, Network, Precision, tch};

use crate::Result;

/// How far one stage of the work has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// What is being done, in a few words.
    pub stage: &'a str,
    /// The steps done.
    pub done: usize,
    /// The steps in this stage.
    pub total: usize,
}

type Listener = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

/// Settings that are no part of a study: the device and precision, a folder to resume from, a
/// progress callback, and what the web map draws on.
///
/// Work is spread over as many threads as rayon has. Results do not depend on their number.
#[derive(Clone, Default)]
pub struct Run {
    pub(crate) device: Device,
    pub(crate) precision: Precision,
    pub(crate) protected: Vec<PathBuf>,
    pub(crate) resume: Option<PathBuf>,
    pub(crate) leaflet: Option<PathBuf>,
    pub(crate) alongside: Vec<PathBuf>,
    listener: Option<Listener>,
}

impl Run {
    /// Runs networks on this device. By default, a GPU if there is one.
    #[must_use]
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// Trains and runs networks at this precision, which changes their last digits.
    #[must_use]
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// Names an input of your own, so that a job refuses to write a result over it. The files of the
    /// study and the model need no naming.
    #[must_use]
    pub fn protect(mut self, input: impl Into<PathBuf>) -> Self {
        self.protected.push(input.into());
        self
    }

    /// Keeps finished work in this folder, so that an interrupted run picks up where it stopped.
    /// Work is reused only if its inputs and settings are the same.
    #[must_use]
    pub fn resume_in(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            resume: Some(folder.into()),
            ..self
        }
    }

    /// Copies Leaflet 1.9 from its `dist` folder to the web map, which then needs no connection.
    /// By default the page loads it from a CDN, with an integrity hash.
    #[must_use]
    pub fn leaflet(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            leaflet: Some(folder.into()),
            ..self
        }
    }

    /// Adds the maps in an earlier run's output folder to the web map, which gets a switch.
    #[must_use]
    pub fn alongside(mut self, out: impl Into<PathBuf>) -> Self {
        self.alongside.push(out.into());
        self
    }

    /// Calls `listener` as work proceeds, from any thread.
    #[must_use]
    pub fn progress(self, listener: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        Self {
            listener: Some(Arc::new(listener)),
            ..self
        }
    }

    /// Starts a stage. The function that it gives counts steps as done.
    pub(crate) fn stage<'a>(&'a self, stage: &'a str, total: usize) -> impl Fn(usize) + Sync + 'a {
        let done = AtomicUsize::new(0);
        let step = move |steps| {
            let done = done.fetch_add(steps, Ordering::Relaxed) + steps;
            self.listener
                .iter()
                .for_each(|listener| listener(Progress { stage, done, total }));
        };
        step(0);
        step
    }

    pub(crate) fn network(&self, model: &Model) -> Result<Network> {
        Ok(model.on_with(self.device, self.precision)?)
    }

    /// What the last digits of a network's answers depend on.
    pub(crate) fn arithmetic(&self) -> impl std::fmt::Debug {
        (self.device.resolve().ok(), self.precision)
    }

    /// The threads for work with this network. A light one is too small for libtorch to spread
    /// over cores, so each core takes a job. Any other runs alone, and libtorch spreads it.
    pub(crate) fn workers(&self, architecture: &Architecture) -> Result<Workers> {
        let light = matches!(architecture.head, Head::Light { .. });
        Ok(if light && !self.device.resolve()?.is_cuda() {
            Workers::EachCore
        } else {
            Workers::One
        })
    }
}

impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Run")
            .field("device", &self.device)
            .field("precision", &self.precision)
            .field("resume", &self.resume)
            .finish_non_exhaustive()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Workers {
    EachCore,
    One,
}

impl Workers {
    /// `work` of each job, in order, stopping at the first error.
    pub fn map<J: Sync, T: Send>(
        self,
        jobs: &[J],
        work: impl Fn(&J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.map_with(jobs, || Ok(()), |(), job| work(job))
    }

    /// As [`map`](Self::map), with a value that each thread makes once.
    ///
    /// These are threads of our own, since libtorch's settings belong to a thread and a job that
    /// rayon stole could wait on a cache entry that its own thread was filling.
    pub fn map_with<J: Sync, S, T: Send>(
        self,
        jobs: &[J],
        start: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&S, &J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        if self == Self::One {
            let state = start()?;
            return jobs.iter().map(|job| work(&state, job)).collect();
        }
        let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let worker = || {
            // The first query sets this thread up, which would undo a setting made before it.
            tch::get_num_threads();
            tch::set_num_threads(1);
            let state = start()?;
            let mut results = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(job) = jobs.get(index).filter(|_| !failed.load(Ordering::Relaxed)) else {
                    return Ok(results);
                };
                results.push((
                    index,
                    work(&state, job).inspect_err(|_| failed.store(true, Ordering::Relaxed))?,
                ));
            }
        };
        let before = tch::get_num_threads();
        let parts: Vec<Result<_>> = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..rayon::current_num_threads().min(jobs.len()))
                .map(|_| scope.spawn(worker))
                .collect();
            threads
                .into_iter()
                .map(|thread| {
                    thread
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                })
                .collect()
        });
        tch::set_num_threads(before);
        let mut results: Vec<_> = parts
            .into_iter()
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        results.sort_unstable_by_key(|result| result.0);
        Ok(results.into_iter().map(|result| result.1).collect())
    }
}
