//! A study's flow, which is routed once and then read by window.

pub mod paths;

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pfas_geo::hydrology::{Drainage, Flow};
use pfas_geo::{Grid, RasterSource};

use crate::outputs::staging::Staging;
use crate::{Error, Result, Run, Study};

/// Past this size, the flow of a run goes from memory to a temporary file.
const BYTES_IN_MEMORY: usize = 32 << 20;

/// What a study's flow comes from.
pub struct Router<'a> {
    pub study: &'a Study,
    pub grid: &'a Grid,
    pub dem: Option<&'a RasterSource>,
    pub run: &'a Run,
}

impl Router<'_> {
    /// The flow, if the study has terrain. Runs that name one `shared` folder route it only once.
    pub fn drainage(&self, shared: Option<&Path>) -> Result<Option<Drainage>> {
        let (study, terrain) = (self.study, &self.study.terrain);
        study.require(
            terrain.d8.is_some() == terrain.encoding.is_some(),
            "terrain.d8 and terrain.encoding go together",
        )?;
        let Some(source) = terrain.d8.as_ref().or(terrain.dem.as_ref()) else {
            return Ok(None);
        };
        let source = study.locate(source);
        let key = |folder| {
            let settings = (&study.grid, self.grid, terrain.encoding);
            Some((
                folder,
                crate::digest::of(settings, pfas_geo::stamps(&source))?,
            ))
        };
        match shared.and_then(key) {
            Some((folder, key)) => self.share(&source, folder, &format!("drainage-{key}.bin")),
            None => {
                let file = tempfile::spooled_tempfile(BYTES_IN_MEMORY);
                self.route(&source, file, &std::env::temp_dir())
            }
        }
        .map(Some)
    }

    fn share(&self, source: &Path, folder: &Path, name: &str) -> Result<Drainage> {
        let kept = || Drainage::open(self.grid, File::open(folder.join(name)).ok()?).ok();
        if let Some(drainage) = kept() {
            return Ok(drainage);
        }
        let lock = folder.join(".drainage.lock");
        let lock = File::options()
            .create(true)
            .append(true)
            .open(&lock)
            .map_err(Error::io(lock))?;
        // On a file system with no locks each run does the work, and all write the same.
        _ = lock.lock();
        if let Some(drainage) = kept() {
            return Ok(drainage);
        }
        let staging = Staging::new(folder, &[name], self.study, self.run)?;
        let (path, mut options) = (staging.path(name), File::options());
        let file = options.read(true).write(true).create_new(true).open(&path);
        let file = std::sync::Arc::new(file.map_err(Error::io(&path))?);
        let drainage = self.route(source, file.clone(), &path)?;
        file.sync_all().map_err(Error::io(&path))?;
        staging.commit().map(|_| drainage)
    }

    /// `place` is where `file` lies, for messages.
    fn route(
        &self,
        source: &Path,
        file: impl Read + Write + Seek + Send + 'static,
        place: &Path,
    ) -> Result<Drainage> {
        let (step, mut shown) = (self.run.stage("Routing flow", 100), 0);
        let progress = |done, total| {
            let before = std::mem::replace(&mut shown, 100 * done / total);
            if shown > before {
                step(shown - before);
            }
        };
        let has_data = AtomicBool::new(false);
        let drainage = match (self.study.terrain.encoding, self.dem) {
            (Some(encoding), _) => {
                let d8 = RasterSource::open(source)?;
                let read = |tile: &Grid| {
                    let flow = d8.read_d8(tile, encoding)?;
                    let flows = flow.flows().as_slice();
                    has_data.fetch_or(flows.iter().any(|&flow| flow != Flow::Missing), Relaxed);
                    Ok(flow)
                };
                Drainage::from_flows(self.grid, read, file, progress)
            }
            (None, dem) => {
                let dem = dem.expect("terrain with no directions has a DEM");
                let read = |tile: &Grid| {
                    let heights = dem.read_continuous(tile)?;
                    has_data.fetch_or(heights.as_slice().iter().any(|z| z.is_finite()), Relaxed);
                    Ok(heights)
                };
                Drainage::from_dem(self.grid, read, file, progress)
            }
        };
        let drainage = drainage.map_err(|error| match error {
            pfas_geo::Error::Io(_) => error.in_file(place),
            _ => error.in_file(source),
        })?;
        if !has_data.into_inner() {
            let problem = "it has no data in the region; check its coordinate system";
            return Err(Error::input(source, problem));
        }
        Ok(drainage)
    }
}
