//! A network with the table that embeds its input.

use anyhow::{Context, Result};
use burn::module::{Initializer, Module};
use burn::tensor::{Device, Tensor};
use burn_scatter::optim::{Lookup, SparseEmbedding, SparseEmbeddingConfig};
use burn_store::{ModuleSnapshot, SafetensorsStore};

use super::{Architecture, Layout, Network};

/// All that is learnt. The names of the fields are part of the format of saved models that have a table.
#[derive(Module, Debug, Default)]
pub struct Parameters {
    pub network: Network,
    /// A row for each feature, of which a step looks up and changes only those that it uses. Where nodes have [rows of
    /// their own](Architecture::has_own_rows), a second row for each feature follows.
    pub table: Option<SparseEmbedding>,
}

impl Parameters {
    /// They are drawn when they are first used. `shape` is as [`Network::new`] takes it.
    pub fn new(
        architecture: &Architecture,
        shape: (&[usize], Option<&Layout>),
        dropout: f64,
        device: &Device,
    ) -> Result<Self> {
        // A row that is read as it is must start near 0, since a rare id keeps most of its start.
        let (rows, std) = if architecture.has_own_rows() { (2, 0.01) } else { (1, 0.1) };
        let table = SparseEmbeddingConfig::new(rows * architecture.features, architecture.inputs());
        let table =
            architecture.embedded.then(|| table.with_initializer(Initializer::Normal { mean: 0.0, std }).init(device));
        Ok(Self { network: Network::new(architecture, shape, dropout, device), table: table.transpose()? })
    }

    /// The table's rows for each of these lists, and the tickets to their gradients.
    pub fn look_up(&self, lists: &[Vec<u32>]) -> Result<(Vec<Tensor<2>>, Vec<Lookup>)> {
        let look_up = |rows: &Vec<u32>| {
            let table = self.table.as_ref().context("the model has no table of embeddings")?;
            Ok(table.lookup_from_host(rows)?)
        };
        lists.iter().map(look_up).collect()
    }

    /// As safetensors. They are read from the device.
    pub fn weights(&self) -> Result<Vec<u8>> {
        if self.table.is_none() {
            return self.network.weights();
        }
        let mut store = SafetensorsStore::from_bytes(None).clear_metadata();
        self.save_into(&mut store).context("cannot read the trained weights")?;
        Ok(store.get_bytes()?)
    }

    pub fn with_weights(mut self, weights: Vec<u8>) -> Result<Self> {
        if self.table.is_none() {
            return Ok(Self { network: self.network.with_weights(weights)?, table: None });
        }
        let loaded = self.load_from(&mut SafetensorsStore::from_bytes(Some(weights)));
        loaded.context("the model's weights do not match its architecture")?;
        Ok(self)
    }
}
