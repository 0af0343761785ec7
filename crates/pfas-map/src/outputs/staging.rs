//! A run's outputs appear together once all are written, or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{Error, Result};

/// A hidden folder within the output folder. Dropping it leaves earlier results as they were.
pub struct Staging {
    out: PathBuf,
    folder: TempDir,
}

impl Staging {
    /// Make it before long work, so that a folder that cannot be written shows at once.
    pub fn new(out: &Path) -> Result<Self> {
        fs::create_dir_all(out).map_err(Error::io(out))?;
        let folder = tempfile::Builder::new()
            .prefix(".unfinished-")
            .tempdir_in(out)
            .map_err(Error::io(out))?;
        Ok(Self {
            out: out.into(),
            folder,
        })
    }

    /// Where to write the file or folder that will have this name.
    pub fn path(&self, name: &str) -> PathBuf {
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
