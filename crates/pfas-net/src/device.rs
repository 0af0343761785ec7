//! Choosing where a network runs.

use std::str::FromStr;
use std::sync::OnceLock;

use libloading::Library;

use crate::{Error, Result};

/// Where a network runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// The first GPU if there is one, else the CPU.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// The first GPU. It is an error if there is none.
    Cuda,
}

impl Device {
    /// The libtorch device that this choice means on this machine.
    ///
    /// # Errors
    /// [`Error::NoCuda`] for [`Device::Cuda`] without a usable GPU. It never falls back to the CPU.
    pub fn resolve(self) -> Result<tch::Device> {
        match self {
            Self::Cpu => Ok(tch::Device::Cpu),
            // The driver is tried first because it is small, and libtorch's CUDA part is not.
            Self::Auto if !load("libcuda.so.1") => Ok(tch::Device::Cpu),
            Self::Auto => Self::Cuda.resolve().or(Ok(tch::Device::Cpu)),
            Self::Cuda if !link_cuda() => Err(Error::NoCuda("this libtorch was built without it")),
            Self::Cuda if !tch::Cuda::is_available() => Err(Error::NoCuda("no GPU was found")),
            Self::Cuda => Ok(tch::Device::Cuda(0)),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda),
            _ => Err(Error::Parameter {
                name: "device",
                value: format!("`{text}`"),
                expected: "auto, cpu or cuda".into(),
            }),
        }
    }
}

/// Loads libtorch's CUDA part, and says whether this libtorch has one.
///
/// No symbol refers to `libtorch_cuda.so`, so the linker drops it and a plain tch program never sees
/// a GPU. [`Device::resolve`] calls this. Call it yourself only if you query tch for devices first,
/// because libtorch remembers its first answer.
pub fn link_cuda() -> bool {
    static LINKED: OnceLock<bool> = OnceLock::new();
    *LINKED.get_or_init(|| load("libtorch_cuda.so"))
}

/// Loads a shared library for the rest of the process.
#[allow(unsafe_code)]
fn load(name: &str) -> bool {
    // SAFETY: loading runs the library's initialisers. Both libraries named in this file are made to
    // be loaded by a process that uses libtorch, and neither is ever unloaded.
    unsafe { Library::new(name) }.map(std::mem::forget).is_ok()
}
