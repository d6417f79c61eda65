//! The file of a trained model.
//!
//! It holds [`MAGIC`], the format's version as a little-endian u32, and the SHA-256 of the rest: a
//! line of JSON with the [`Description`], and then the weights as safetensors.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use burn::tensor::Device;
use burn_scatter_data::{CsvEncoding, TuEncoding};
use burn_store::{ModuleSnapshot, SafetensorsStore};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::model::{Architecture, Classifier};
use crate::scaling::Scaling;

const MAGIC: &[u8] = b"burn-scatter gnn model\n";
/// Raise it with any change that an older reader would misread, and keep reading the older formats.
const VERSION: u32 = 1;

/// All that prediction needs beside the weights.
#[derive(Clone, Serialize, Deserialize)]
pub struct Description {
    pub architecture: Architecture,
    pub class_names: Vec<String>,
    pub preparation: Preparation,
}

/// How files became a model's inputs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Preparation {
    pub encoding: Encoding,
    pub scaling: Scaling,
    pub directed: bool,
    /// Whether edge weights were used.
    pub weighted: bool,
}

/// What the feature columns stand for.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    /// Those of the data set with this name.
    Named(String),
    Csv(CsvEncoding),
    Tu(TuEncoding),
}

pub struct SavedModel {
    pub description: Description,
    weights: Vec<u8>,
}

impl SavedModel {
    /// Reads the weights from their device.
    pub fn new(description: Description, classifier: &Classifier) -> Result<Self> {
        let mut store = SafetensorsStore::from_bytes(None).clear_metadata();
        classifier.save_into(&mut store).context("cannot read the trained weights")?;
        Ok(Self { description, weights: store.get_bytes()? })
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let contents = [&serde_json::to_vec(&self.description)?, &b"\n"[..], &self.weights].concat();
        Ok([MAGIC, &VERSION.to_le_bytes(), &Sha256::digest(&contents), &contents].concat())
    }

    /// Reads the whole file now, so that what later happens to it does not matter.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            // A foreign file may be huge.
            file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
            ensure!(bytes == MAGIC, "it is not a file that `gnn train --save` wrote");
            file.read_to_end(&mut bytes)?;
            Self::parse(&bytes[MAGIC.len()..])
        };
        read().with_context(|| format!("cannot load the model {}", path.display()))
    }

    pub fn classifier(&self, device: &Device) -> Result<Classifier> {
        let mut classifier = Classifier::new(&self.description.architecture, 0.0, device);
        let mut store = SafetensorsStore::from_bytes(Some(self.weights.clone()));
        classifier.load_from(&mut store).context("the model's weights do not fit its description")?;
        Ok(classifier)
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let damaged = || anyhow!("it is damaged or incomplete");
        let (&version, bytes) = bytes.split_first_chunk().ok_or_else(damaged)?;
        let version = u32::from_le_bytes(version);
        ensure!(
            version <= VERSION,
            "it has format version {version}, and this program reads up to {VERSION}; use a newer gnn"
        );
        let (checksum, contents) = bytes.split_first_chunk::<32>().ok_or_else(damaged)?;
        ensure!(version > 0 && Sha256::digest(contents)[..] == checksum[..], damaged());

        let line_end = contents.iter().position(|&byte| byte == b'\n').ok_or_else(damaged)?;
        let description: Description = serde_json::from_slice(&contents[..line_end])
            .context("its description is not one that this program knows; use a newer gnn")?;
        let Architecture { classes, depth, hidden, heads, .. } = description.architecture;
        ensure!(classes == description.class_names.len() && ![classes, depth, hidden, heads].contains(&0), damaged());
        Ok(Self { description, weights: contents[line_end + 1..].to_vec() })
    }
}
