//! Choosing where a network runs, and how precisely.

use std::str::FromStr;
use std::sync::OnceLock;

use libloading::Library;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use crate::{Error, Result};

/// Where a network runs. It parses from `auto`, `cpu` or `cuda`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
        parse("device", text, "auto, cpu or cuda")
    }
}

/// The type of number in matrix products. Weights, norms, logits and the loss keep 32 bits.
/// It parses from `auto`, `f32` or `bf16`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// [`Bf16`](Self::Bf16) on a GPU, and [`F32`](Self::F32) on a CPU.
    #[default]
    Auto,
    /// 32-bit floats. On a GPU, libtorch still trains Prithvi's convolutions in TF32.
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

impl FromStr for Precision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse("precision", text, "auto, f32 or bf16")
    }
}

/// The variant with this name, in any case.
fn parse<T: DeserializeOwned>(name: &'static str, text: &str, expected: &str) -> Result<T> {
    serde_json::from_value(text.to_ascii_lowercase().into()).map_err(|_| Error::Parameter {
        name,
        value: format!("`{text}`"),
        expected: expected.into(),
    })
}

/// A vector on a device, copied without waiting for the work queued there. Use it in a
/// [`Regulariser`](crate::Regulariser), so that a training step never stalls a GPU.
///
/// # Errors
/// The device is out of memory.
pub fn upload<T: tch::kind::Element>(values: &[T], device: tch::Device) -> Result<Tensor> {
    send(Tensor::f_from_slice(values)?, device)
}

/// A tensor on a device. If that takes a copy, the original is free to change once this returns.
pub(crate) fn send(tensor: Tensor, device: tch::Device) -> Result<Tensor> {
    if tensor.device() == device {
        return Ok(tensor);
    }
    if tensor.device() != tch::Device::Cpu {
        return Ok(tensor.f_to_device(device)?);
    }
    // Only a copy from pinned memory is sure not to wait. libtorch keeps that until it has been read.
    let pinned = tensor.f_contiguous()?.f_internal_pin_memory(device)?;
    let (non_blocking, copy) = (true, false);
    Ok(pinned.f_to_device_(device, tensor.f_kind()?, non_blocking, copy)?)
}

/// Main memory that is filled as a slice and read as a tensor, with no copy between. It is kept from
/// batch to batch, since fresh memory costs more to touch than to fill.
#[derive(Default)]
pub(crate) struct Staging(Option<Tensor>);

impl Staging {
    /// The `length` values, at least one, that `fill` writes. On the CPU, the next call overwrites them.
    #[allow(unsafe_code)]
    pub fn fill(
        &mut self,
        length: usize,
        device: tch::Device,
        fill: impl FnOnce(&mut [f32]),
    ) -> Result<Tensor> {
        let memory = match self.0.take().filter(|memory| memory.numel() >= length) {
            Some(memory) => memory,
            None => Tensor::f_zeros([length as i64], tch::kind::FLOAT_CPU)?,
        };
        let values = self.0.insert(memory).f_narrow(0, 0, length as i64)?;
        // SAFETY: `values` is `length` contiguous, initialised floats in main memory. Earlier views of
        // them are read only by this thread's calls to libtorch, and none is under way.
        fill(unsafe { std::slice::from_raw_parts_mut(values.data_ptr().cast(), length) });
        send(values, device)
    }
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
