//! Names for finished work, from all that went into it.

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};

use pfas_geo::Stamp;

/// A digest of this release, some settings and the versions of some files, in their order and
/// wherever they lie. `None` if a file's version is not known, so that nothing is reused.
pub fn of(settings: impl Debug, files: impl IntoIterator<Item = Stamp>) -> Option<String> {
    let mut hasher = DefaultHasher::new();
    (env!("CARGO_PKG_VERSION"), format!("{settings:?}")).hash(&mut hasher);
    for file in files {
        (file.path.file_name(), file.version?).hash(&mut hasher);
    }
    Some(format!("{:016x}", hasher.finish()))
}
