//! A run's outputs appear together once all are written, or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Error, Result, Run, Study};

/// Refuses an input that would be lost if these names in `out` were replaced.
pub fn guard(out: &Path, names: &[&str], inputs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let targets = Vec::from_iter(
        names
            .iter()
            .filter_map(|name| out.join(name).canonicalize().ok()),
    );
    let is_lost = |input: &PathBuf| {
        // A result may be a folder, which is replaced whole.
        let is_target = |real: PathBuf| targets.iter().any(|target| real.starts_with(target));
        input.canonicalize().is_ok_and(is_target)
    };
    let problem = "the results would overwrite it; choose another folder for them";
    let lost = inputs.into_iter().find(is_lost);
    lost.map_or(Ok(()), |input| Err(Error::input(input, problem)))
}

/// A hidden folder within the output folder. Dropping it leaves earlier results as they were.
pub struct Staging {
    out: PathBuf,
    names: Vec<String>,
    folder: TempDir,
}

impl Staging {
    /// Readies `out` for any of `names`, none of which may be an input of the study or the run.
    /// Make it before long work, so that a mistake shows at once.
    pub fn new(out: &Path, names: &[&str], study: &Study, run: &Run) -> Result<Self> {
        // First, since a path such as `new/..` leads somewhere only once it is made.
        fs::create_dir_all(out).map_err(Error::io(out))?;
        guard(out, names, study.files().chain(run.protected.clone()))?;
        let folder = tempfile::Builder::new()
            .prefix(".unfinished-")
            .tempdir_in(out)
            .map_err(Error::io(out))?;
        Ok(Self {
            out: out.into(),
            names: names.iter().map(|name| name.to_string()).collect(),
            folder,
        })
    }

    /// Where to write the file or folder that will have this name.
    pub fn path(&self, name: &str) -> PathBuf {
        assert!(
            self.names.iter().any(|known| known == name),
            "{name} was not guarded"
        );
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        Ok(pfas_chem::write_whole(self.path(name), |file| {
            file.write_all(bytes.as_ref())
        })?)
    }

    /// Moves everything into place, and gives the new paths. Renaming needs no room on the disk.
    pub fn commit(self) -> Result<Vec<PathBuf>> {
        let entries = fs::read_dir(self.folder.path())
            .and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
        let mut written = Vec::new();
        for entry in entries.map_err(Error::io(&self.out))? {
            let target = self.out.join(entry.file_name());
            if entry.path().is_dir() && target.is_dir() {
                let earlier = entry.path().with_added_extension("earlier");
                fs::rename(&target, earlier).map_err(Error::io(&target))?;
            }
            fs::rename(entry.path(), &target).map_err(Error::io(&target))?;
            // GDAL would go on showing the statistics that it cached for the earlier file.
            let _ = fs::remove_file(target.with_added_extension("aux.xml"));
            written.push(target);
        }
        written.sort();
        Ok(written)
    }
}
