//! The model file: safetensors, with everything but the arrays as JSON in one metadata entry.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use ndarray::{Array, Dimension};
use pfas_baselines::kriging::Kriging;
use pfas_net::{Architecture, Channels, Format, Model, Weights};
use serde::{Deserialize, Serialize};

use super::applicability::Applicability;
use super::linear::Linear;
use super::member::Member;
use super::stack::Stack;
use super::trees::Trees;
use super::{Card, RiskModel};
use crate::{Error, Result};

/// The version of the model file that this release writes. It reads this and every earlier one.
pub const FORMAT_VERSION: u32 = 1;

const FORMAT: Format = Format {
    key: "pfas-map",
    noun: "pfas-map model",
    version: FORMAT_VERSION,
};

type Fault = Box<dyn std::error::Error>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    format_version: u32,
    card: Card,
    stack: Stack,
    parts: Vec<Vec<Stored>>,
    /// Its arrays are named `applicability.{name}`.
    applicability_threshold: f32,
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
    IndexRidge(Linear),
    Pressure(Linear),
}

impl RiskModel {
    /// Writes the model as one safetensors file, which appears whole or not at all.
    ///
    /// It holds the features of each training sample's cell, and the default method's kriging holds
    /// the cell and the hazard index, so share the file only with those who may see the samples.
    ///
    /// # Errors
    /// The file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (header, arrays) = self.encode();
        Ok(FORMAT.write(path.as_ref(), &header, &arrays)?)
    }

    /// Reads a model that [`save`](Self::save) wrote, and checks every name, shape and value.
    ///
    /// # Errors
    /// The file is unreadable, damaged, over 8 GiB or from a newer release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (header, arrays) = FORMAT.read(path)?;
        Self::decode(path, header, arrays).map_err(|fault| Error::input(path, fault))
    }

    /// A number that differs between any two models, but by the slimmest chance.
    pub(crate) fn digest(&self) -> u64 {
        let ((header, arrays), mut hasher) = (self.encode(), DefaultHasher::new());
        serde_json::to_string(&header).ok().hash(&mut hasher);
        for (name, values) in &arrays {
            name.hash(&mut hasher);
            values
                .iter()
                .for_each(|value| hasher.write_u32(value.to_bits()));
        }
        hasher.finish()
    }

    fn encode(&self) -> (Header, Weights) {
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
        let area = self.applicability.clone();
        arrays.extend([
            ("applicability.centre".into(), area.centre.into_dyn()),
            ("applicability.scale".into(), area.scale.into_dyn()),
            (
                "applicability.references".into(),
                area.references.into_dyn(),
            ),
        ]);
        let header = Header {
            format_version: FORMAT_VERSION,
            card: self.card.clone(),
            stack: self.stack.clone(),
            parts,
            applicability_threshold: area.threshold,
        };
        (header, arrays)
    }

    fn decode(path: &Path, header: Header, mut arrays: Weights) -> Result<Self, Fault> {
        let Header {
            card,
            stack,
            parts: stored,
            applicability_threshold: threshold,
            ..
        } = header;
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
        let mut area = || {
            Some(Applicability {
                centre: take(&mut arrays, "applicability.centre")?,
                scale: take(&mut arrays, "applicability.scale")?,
                references: take(&mut arrays, "applicability.references")?,
                threshold,
            })
        };
        let applicability = area()
            .filter(|area| area.is_whole(card.channels.len()))
            .ok_or_else(|| damaged("its area of applicability is not whole"))?;
        Ok(Self {
            applicability,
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
        Member::IndexRidge(line) => (Stored::IndexRidge(line.clone()), Weights::new()),
        Member::Pressure(line) => (Stored::Pressure(line.clone()), Weights::new()),
        Member::IndexKriging(kriging) => (Stored::IndexKriging(kriging.clone()), Weights::new()),
    }
}

fn take<D: Dimension>(arrays: &mut Weights, name: &str) -> Option<Array<f32, D>> {
    arrays.remove(name)?.into_dimensionality().ok()
}

fn restore(stored: Stored, arrays: Weights, card: &Card) -> Result<Member, Fault> {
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
        Stored::IndexRidge(line) | Stored::Pressure(line)
            if line.terms.len() != card.channels.len() =>
        {
            return Err("a linear score has other channels".into());
        }
        Stored::IndexRidge(line) => Member::IndexRidge(line),
        Stored::Pressure(line) => Member::Pressure(line),
        Stored::IndexKriging(kriging) => Member::IndexKriging(kriging),
    })
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("it is damaged ({cause})")
}
