//! The model file: safetensors, with everything but the weights as JSON in one metadata entry.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::Path;

use ndarray::ArrayD;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::{Architecture, Calibration, Channels, Error, Model, Result, Weights};

/// The version of the model file that this release writes. It reads this and every earlier one.
pub const FORMAT_VERSION: u32 = 1;

const HEADER_KEY: &str = "pfas-net";
/// About ten times the paper's network.
const MAX_BYTES: u64 = 8 << 30;

type Fault = Box<dyn std::error::Error>;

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
        self.write(path).map_err(|fault| in_file(path, fault))
    }

    /// Reads a model that [`Self::save`] wrote, and checks every name, shape and value.
    ///
    /// # Errors
    /// [`Error::File`] if it is unreadable, damaged, over 8 GiB or from a newer release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        read_bytes(path)
            .and_then(|bytes| Self::decode(&bytes))
            .map_err(|fault| in_file(path, fault))
    }

    fn write(&self, path: &Path) -> Result<(), Fault> {
        let header = serde_json::to_string(&Header {
            format_version: FORMAT_VERSION,
            architecture: self.architecture,
            channels: self.channels.clone(),
            calibration: self.calibration,
            notes: self.notes.clone(),
        })?;
        let bytes: Vec<Vec<u8>> = self
            .weights
            .values()
            .map(|w| w.iter().flat_map(|v| v.to_le_bytes()).collect())
            .collect();
        let mut views = Vec::new();
        for ((name, values), bytes) in self.weights.iter().zip(&bytes) {
            views.push((
                name,
                TensorView::new(Dtype::F32, values.shape().to_vec(), bytes)?,
            ));
        }
        let file =
            safetensors::serialize(views, Some(HashMap::from([(HEADER_KEY.into(), header)])))?;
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

    fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let header = metadata
            .metadata()
            .as_ref()
            .and_then(|entries| entries.get(HEADER_KEY));
        let header = header.ok_or("it holds tensors, but is not a pfas-net model")?;
        let Version { format_version } = serde_json::from_str(header).map_err(damaged)?;
        if format_version > FORMAT_VERSION {
            let newest = format!("this release reads up to {FORMAT_VERSION}; upgrade pfas-net");
            return Err(format!("it has format version {format_version} and {newest}").into());
        }
        let header: Header = serde_json::from_str(header).map_err(damaged)?;
        let mut model =
            Self::from_weights(header.architecture, header.channels, decode_weights(bytes)?)?;
        model.notes = header.notes;
        Ok(match header.calibration {
            Some(calibration) => model.calibrated(calibration)?,
            None => model,
        })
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
    if std::fs::metadata(path)?.len() > MAX_BYTES {
        return Err("it is larger than the limit of 8 GiB".into());
    }
    Ok(std::fs::read(path)?)
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("it is truncated, damaged or not a model file ({cause})")
}

fn in_file(path: &Path, fault: Fault) -> Error {
    Error::File {
        path: path.into(),
        cause: fault.to_string(),
    }
}
