//! Synthetic studies with a known answer, for demonstrations and tests.
//!
//! They are written as the raw files that a real study has, and marked synthetic throughout.

mod ground;
mod plumes;

use std::path::Path;

pub use plumes::{Ground, plant};

use crate::{Error, Result, Study};

/// Generates a watershed of `cells` by `cells` at 60 m, in the open Atlantic, and [plants](plant)
/// plumes on it. 640 cells make a good demonstration.
///
/// # Errors
/// `cells` is not from 128 to 8,192, or the folder cannot be written or holds a study that is not
/// synthetic.
pub fn watershed(folder: &Path, cells: usize, seed: u64) -> Result<Study> {
    if !(128..=8192).contains(&cells) {
        return Err(Error::input(
            folder,
            "a synthetic watershed is from 128 to 8192 cells wide",
        ));
    }
    make_folder(folder)?;
    plant(folder, &ground::generate(folder, cells, seed)?, seed)
}

/// A synthetic study's files have the names that a real one's often have, and must not replace them.
fn make_folder(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
    let file = folder.join("study.toml");
    if file.exists() && !Study::read(&file, None).is_ok_and(|study| study.synthetic) {
        let problem = "a synthetic study would overwrite it; choose another folder for that";
        return Err(Error::input(file, problem));
    }
    Ok(())
}
