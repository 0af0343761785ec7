//! Choosing where a network runs, and how precisely.

use std::str::FromStr;
use std::sync::OnceLock;

use libloading::Library;
use tch::{Kind, Tensor};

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
        // The driver is tried first because it is small, and libtorch's CUDA part is not. That is
        // linked even for the CPU, since after any training it would be too late.
        let fault = if !load("libcuda.so.1") {
            "there is no NVIDIA driver"
        } else if !link_cuda() {
            "this libtorch was built without it"
        } else if self == Self::Cpu {
            return Ok(tch::Device::Cpu);
        } else if !tch::utils::has_cudart() {
            "libtorch was used before `link_cuda` was called"
        } else if !tch::Cuda::is_available() {
            "no GPU was found"
        } else {
            return Ok(tch::Device::Cuda(0));
        };
        match self {
            Self::Cuda => Err(Error::NoCuda(fault)),
            Self::Auto | Self::Cpu => Ok(tch::Device::Cpu),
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

/// The type of number in matrix products. Weights, norms, logits and the loss keep 32 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// [`Bf16`](Self::Bf16) on a GPU, and [`F32`](Self::F32) on a CPU.
    #[default]
    Auto,
    /// 32-bit floats.
    F32,
    /// bfloat16, which keeps two to three digits. It is faster on GPUs from Ampere on and on CPUs
    /// with AVX-512 BF16 or AMX, and slower on others.
    Bf16,
}

impl Precision {
    pub(crate) fn kind(self, device: tch::Device) -> Kind {
        match self {
            Self::Auto if device.is_cuda() => Kind::BFloat16,
            Self::Bf16 => Kind::BFloat16,
            Self::Auto | Self::F32 => Kind::Float,
        }
    }
}

/// A vector on a device, copied without waiting for the work queued there. Use it in a
/// [`Regulariser`](crate::Regulariser), so that a training step never stalls a GPU.
///
/// # Errors
/// The device is out of memory.
pub fn upload<T: tch::kind::Element>(values: &[T], device: tch::Device) -> Result<Tensor> {
    let tensor = Tensor::f_from_slice(values)?;
    if !device.is_cuda() {
        return Ok(tensor);
    }
    // Only a copy from pinned memory is sure not to wait.
    let (pinned, non_blocking, copy) = (tensor.f_internal_pin_memory(device)?, true, false);
    Ok(pinned.f_to_device_(device, T::KIND, non_blocking, copy)?)
}

/// Loads libtorch's CUDA part, and says whether this libtorch has one.
///
/// No symbol refers to `libtorch_cuda.so`, so the linker drops it and a plain tch program never sees
/// a GPU. [`Device::resolve`] calls this. Call it yourself only if you use tch first, because
/// libtorch looks for CUDA once, at its first device query or backward pass.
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
