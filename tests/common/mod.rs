//! Finds the example programs and the real data.
#![allow(dead_code, reason = "each test program uses a part of this module")]

use std::path::PathBuf;
use std::process::Command;

/// An example as a user runs it, with no library path exported. `cargo test` builds it.
pub fn example(name: &str) -> Command {
    let test_program = std::env::current_exe().unwrap();
    let path = test_program
        .ancestors()
        .nth(2)
        .unwrap()
        .join("examples")
        .join(name);
    assert!(
        path.exists(),
        "run `cargo build --examples` first: {} is missing",
        path.display()
    );
    let mut command = Command::new(path);
    command.env_remove("LD_LIBRARY_PATH");
    command
}

/// The folder of real data that `PFAS_DATA` names.
pub fn data() -> PathBuf {
    std::env::var_os("PFAS_DATA")
        .expect("PFAS_DATA must name the data folder")
        .into()
}
