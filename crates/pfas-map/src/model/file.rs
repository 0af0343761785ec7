//! The model file: safetensors, with everything but the arrays as JSON in one metadata entry.

use std::collections::HashMap;
use std::path::Path;

use ndarray::{Array, Dimension};
use pfas_baselines::kriging::Kriging;
use pfas_net::{Architecture, Channels, Model, Weights};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::member::Member;
use super::stack::Stack;
use super::trees::Trees;
use super::{Card, RiskModel};
use crate::{Error, Result};

/// The version of the model file that this release writes. It reads this and every earlier one.
pub const FORMAT_VERSION: u32 = 1;

const HEADER_KEY: &str = "pfas-map";

type Fault = Box<dyn std::error::Error>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    format_version: u32,
    card: Card,
    stack: Stack,
    parts: Vec<Vec<Stored>>,
}

/// The one field that every version has.
#[derive(Deserialize)]
struct Version {
    format_version: u32,
}

/// A member without its arrays, which are named `part{i}.member{j}.{name}`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Stored {
    Network {
        architecture: Architecture,
        channels: Channels,
    },
    LabelTrees,
    IndexTrees,
    IndexKriging(Box<Kriging>),
}

impl RiskModel {
    /// Writes the model as one safetensors file, which appears whole or not at all.
    ///
    /// The default method's kriging holds the cell and the hazard index of each training sample, so
    /// share the file only with those who may see the samples.
    ///
    /// # Errors
    /// The file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let bytes = self.encode().map_err(|fault| Error::input(&path, fault))?;
        Ok(pfas_chem::write_whole(path, |file| file.write_all(&bytes))?)
    }

    /// Reads a model that [`save`](Self::save) wrote, and checks every name, shape and value.
    ///
    /// # Errors
    /// The file is unreadable, damaged, over 8 GiB or from a newer release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let weights = pfas_net::read_weights(path)?;
        Self::decode(path, weights).map_err(|fault| Error::input(path, fault))
    }

    fn encode(&self) -> Result<Vec<u8>, Fault> {
        let (mut arrays, mut parts) = (Weights::new(), Vec::new());
        for (i, members) in self.parts.iter().enumerate() {
            let mut stored = Vec::new();
            for (j, member) in members.iter().enumerate() {
                let (header, own) = store(member);
                arrays.extend(
                    own.into_iter()
                        .map(|(name, values)| (format!("part{i}.member{j}.{name}"), values)),
                );
                stored.push(header);
            }
            parts.push(stored);
        }
        let header = Header {
            format_version: FORMAT_VERSION,
            card: self.card.clone(),
            stack: self.stack.clone(),
            parts,
        };
        let bytes: Vec<Vec<u8>> = arrays
            .values()
            .map(|array| array.iter().flat_map(|v| v.to_le_bytes()).collect())
            .collect();
        let mut views = Vec::new();
        for ((name, array), bytes) in arrays.iter().zip(&bytes) {
            views.push((
                name,
                TensorView::new(Dtype::F32, array.shape().to_vec(), bytes)?,
            ));
        }
        Ok(safetensors::serialize(
            views,
            Some(HashMap::from([(
                HEADER_KEY.into(),
                serde_json::to_string(&header)?,
            )])),
        )?)
    }

    fn decode(path: &Path, mut arrays: Weights) -> Result<Self, Fault> {
        let (_, metadata) = SafeTensors::read_metadata(&std::fs::read(path)?)?;
        let header = metadata
            .metadata()
            .as_ref()
            .and_then(|entries| entries.get(HEADER_KEY));
        let header = header.ok_or("it holds tensors, but is not a pfas-map model")?;
        let Version { format_version } = serde_json::from_str(header).map_err(damaged)?;
        if format_version > FORMAT_VERSION {
            let newest = format!("this release reads up to {FORMAT_VERSION}; upgrade pfas-map");
            return Err(format!("it has format version {format_version} and {newest}").into());
        }
        let Header {
            card,
            stack,
            parts: stored,
            ..
        } = serde_json::from_str(header).map_err(damaged)?;
        let total: f64 = stack.parts.iter().map(|part| part.weight).sum();
        let whole = stored.len() == stack.parts.len()
            && stored.iter().all(|members| !members.is_empty())
            && stack.parts.iter().all(|part| part.weight >= 0.0)
            && (total - 1.0).abs() < 1e-6
            && (2..=1024).contains(&card.patch)
            && card.patch.is_multiple_of(2);
        if !whole {
            return Err(damaged("its stack does not match its members").into());
        }
        let mut parts = vec![Vec::new(); stored.len()];
        for (i, members) in stored.into_iter().enumerate() {
            for (j, member) in members.into_iter().enumerate() {
                let prefix = format!("part{i}.member{j}.");
                let own = arrays.extract_if(.., |name, _| name.starts_with(&prefix));
                let own = own
                    .map(|(name, values)| (name[prefix.len()..].to_string(), values))
                    .collect();
                parts[i].push(restore(member, own, &card).map_err(damaged)?);
            }
        }
        Ok(Self {
            card,
            parts,
            stack,
            path: path.into(),
        })
    }
}

fn store(member: &Member) -> (Stored, Weights) {
    let arrays = |trees: &Trees| {
        Weights::from([
            ("nodes".into(), trees.to_table().into_dyn()),
            ("medians".into(), trees.medians.clone().into_dyn()),
            ("importances".into(), trees.importances.clone().into_dyn()),
        ])
    };
    match member {
        Member::Network(model) => (
            Stored::Network {
                architecture: *model.architecture(),
                channels: model.channels().clone(),
            },
            model.weights().clone(),
        ),
        Member::LabelTrees(trees) => (Stored::LabelTrees, arrays(trees)),
        Member::IndexTrees(trees) => (Stored::IndexTrees, arrays(trees)),
        Member::IndexKriging(kriging) => (Stored::IndexKriging(kriging.clone()), Weights::new()),
    }
}

fn restore(stored: Stored, arrays: Weights, card: &Card) -> Result<Member, Fault> {
    fn take<D: Dimension>(arrays: &mut Weights, name: &str) -> Option<Array<f32, D>> {
        arrays.remove(name)?.into_dimensionality().ok()
    }
    let trees = |mut arrays: Weights| {
        let (nodes, medians) = (take(&mut arrays, "nodes")?, take(&mut arrays, "medians")?);
        Trees::from_table(nodes.view(), medians, take(&mut arrays, "importances")?)
            .filter(|trees| trees.medians.len() == card.channels.len())
    };
    Ok(match stored {
        Stored::Network {
            architecture,
            channels,
        } => {
            channels.check_names(&card.channels)?;
            if (architecture.size, architecture.classes) != (card.patch, 2) {
                return Err("a network has another patch size or number of classes".into());
            }
            Member::Network(Box::new(Model::from_weights(
                architecture,
                channels,
                arrays,
            )?))
        }
        Stored::LabelTrees => Member::LabelTrees(trees(arrays).ok_or("a forest is not whole")?),
        Stored::IndexTrees => Member::IndexTrees(trees(arrays).ok_or("a forest is not whole")?),
        Stored::IndexKriging(kriging) => Member::IndexKriging(kriging),
    })
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("it is damaged ({cause})")
}
