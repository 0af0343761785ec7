//! Model files and checkpoints: safetensors, with everything but the weights as JSON in one metadata entry.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;

use ndarray::ArrayD;
use safetensors::{Dtype, SafeTensors, View};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Architecture, Calibration, Channels, Error, Model, Result, Weights};

/// The version of the model file that this release writes. It reads this and every earlier one.
pub const FORMAT_VERSION: u32 = 1;

const MODEL: Format = Format {
    key: "pfas-net",
    noun: "model",
    version: FORMAT_VERSION,
};
/// About ten times the paper's network.
const MAX_BYTES: u64 = 8 << 30;

pub(crate) type Fault = Box<dyn std::error::Error>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    format_version: u32,
    architecture: Architecture,
    channels: Channels,
    calibration: Option<Calibration>,
    notes: BTreeMap<String, String>,
}

/// The one field that every version has.
#[derive(Deserialize)]
struct Version {
    format_version: u32,
}

impl Model {
    /// Writes the model as one safetensors file, which appears whole or not at all.
    ///
    /// # Errors
    /// [`Error::File`] if it cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let header = Header {
            format_version: FORMAT_VERSION,
            architecture: self.architecture,
            channels: self.channels.clone(),
            calibration: self.calibration,
            notes: self.notes.clone(),
        };
        MODEL
            .write(path, &header, &self.weights)
            .map_err(|fault| in_file(path, fault))
    }

    /// Reads a model that [`Self::save`] wrote, and checks every name, shape and value.
    ///
    /// # Errors
    /// [`Error::File`] if it is unreadable, damaged, over 8 GiB or from a newer release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::read(path).map_err(|fault| in_file(path, fault))
    }

    fn read(path: &Path) -> Result<Self, Fault> {
        let (header, weights): (Header, _) = MODEL.read(path)?;
        let mut model = Self::from_weights(header.architecture, header.channels, weights)?;
        model.notes = header.notes;
        Ok(match header.calibration {
            Some(calibration) => model.calibrated(calibration)?,
            None => model,
        })
    }
}

/// A kind of file, whose header has a field `format_version`.
pub(crate) struct Format {
    /// The metadata entry that holds the header.
    pub key: &'static str,
    pub noun: &'static str,
    pub version: u32,
}

impl Format {
    pub fn write(
        &self,
        path: &Path,
        header: &impl Serialize,
        weights: &Weights,
    ) -> Result<(), Fault> {
        let metadata = HashMap::from([(self.key.into(), serde_json::to_string(header)?)]);
        let tensors = weights.iter().map(|(name, values)| (name, Stored(values)));
        let file = safetensors::serialize(tensors, Some(metadata))?;
        check_size(file.len() as u64)?;
        // Made with `File::create_new`, so that it gets the usual permissions and not a secret's.
        let mut staged = tempfile::Builder::new()
            .make_in(path.parent().unwrap_or(path), |path| {
                std::fs::File::create_new(path)
            })?;
        staged.write_all(&file)?;
        staged.as_file().sync_all()?;
        staged.persist(path)?;
        Ok(())
    }

    pub fn read<H: DeserializeOwned>(&self, path: &Path) -> Result<(H, Weights), Fault> {
        let bytes = read_bytes(path)?;
        let (_, metadata) = SafeTensors::read_metadata(&bytes).map_err(damaged)?;
        let header = metadata
            .metadata()
            .as_ref()
            .and_then(|entries| entries.get(self.key));
        let header = header
            .ok_or_else(|| format!("it holds tensors, but is not a pfas-net {}", self.noun))?;
        let Version { format_version } = serde_json::from_str(header).map_err(damaged)?;
        if format_version > self.version {
            let newest = format!(
                "this release reads up to {}; upgrade pfas-net",
                self.version
            );
            return Err(format!("it has format version {format_version} and {newest}").into());
        }
        Ok((
            serde_json::from_str(header).map_err(damaged)?,
            decode_weights(&bytes)?,
        ))
    }
}

/// An array that becomes bytes only as it is written.
struct Stored<'a>(&'a ArrayD<f32>);

impl View for Stored<'_> {
    fn dtype(&self) -> Dtype {
        Dtype::F32
    }

    fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    fn data(&self) -> Cow<'_, [u8]> {
        let words: Vec<[u8; 4]> = self.0.iter().map(|value| value.to_le_bytes()).collect();
        words.into_flattened().into()
    }

    fn data_len(&self) -> usize {
        4 * self.0.len()
    }
}

/// Reads every tensor of any safetensors file of 32-bit floats.
///
/// # Errors
/// [`Error::File`] if it is unreadable, damaged, over 8 GiB or holds another type.
pub fn read_weights(path: impl AsRef<Path>) -> Result<Weights> {
    let path = path.as_ref();
    read_bytes(path)
        .and_then(|bytes| decode_weights(&bytes))
        .map_err(|fault| in_file(path, fault))
}

fn decode_weights(bytes: &[u8]) -> Result<Weights, Fault> {
    let mut weights = Weights::new();
    for (name, view) in SafeTensors::deserialize(bytes).map_err(damaged)?.iter() {
        if view.dtype() != Dtype::F32 {
            return Err(format!("tensor `{name}` holds {:?}, not F32", view.dtype()).into());
        }
        let values = view
            .data()
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f32::from_le_bytes(bytes));
        weights.insert(
            name.into(),
            ArrayD::from_shape_vec(view.shape(), values.collect())?,
        );
    }
    Ok(weights)
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, Fault> {
    check_size(std::fs::metadata(path)?.len())?;
    Ok(std::fs::read(path)?)
}

fn check_size(bytes: u64) -> Result<(), Fault> {
    if bytes > MAX_BYTES {
        return Err("it is larger than the limit of 8 GiB".into());
    }
    Ok(())
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("it is truncated, damaged or not a safetensors file ({cause})")
}

pub(crate) fn in_file(path: &Path, fault: Fault) -> Error {
    Error::File {
        path: path.into(),
        cause: fault.to_string(),
    }
}
