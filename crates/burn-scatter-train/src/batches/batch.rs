//! What one step works on.

use anyhow::{Context, Result, bail};
use burn::tensor::{Device, Tensor};
use burn_scatter::{Edges, Segments};
use burn_scatter_gnn::{Features, Graph, GraphBatch};

use super::lists::DeviceLists;
use super::targets::Goal;
use crate::model::{Decoder, Input, Network};

/// Some nodes, graphs or pairs of nodes with their labels, on the device.
pub struct Batch {
    pub(super) input: Input,
    /// Where nodes have rows of their own: the features of the network's outputs, and then those of any further nodes.
    pub(super) own: Option<Features>,
    /// For a model with a table of embeddings: the row in it of each column of the input's features, and of each of `own`.
    pub(crate) lookups: Vec<Vec<u32>>,
    pub(super) items: Items,
    pub(super) goal: Option<Goal>,
}

pub enum Items {
    /// The nodes that count.
    Nodes(Segments),
    /// Graphs, or examples of a database: the network gives a row for each.
    Each,
    Pairs(Edges, Decoder),
    /// The sources of some pairs, and then their targets.
    Ends(Segments, Decoder),
    Lists(Box<DeviceLists>),
}

impl Batch {
    pub(super) fn of_graphs<'a>(
        graphs: impl Iterator<Item = &'a Graph>,
        goal: Option<Goal>,
        device: &Device,
    ) -> Result<Self> {
        let batch = GraphBatch::from_host(graphs, device)?;
        let edges = vec![batch.edge_list()];
        let input = Input { graphs: Some(batch.graphs), ..Input::new(batch.features.into(), edges) };
        Ok(Self { input, own: None, lookups: Vec::new(), items: Items::Each, goal })
    }

    /// What the network takes. Here and below, `found` has the table's rows for each of the `lookups`.
    pub(crate) fn input(&self, found: &[Tensor<2>]) -> Result<Input> {
        let embed = |input: Input, rows: &Tensor<2>| {
            Ok(Input { features: input.features.matmul(rows.clone())?.into(), ..input })
        };
        found.first().into_iter().try_fold(self.input.clone(), embed)
    }

    /// A row for each example: logits, or a standardised number.
    pub(crate) fn outputs(&self, network: &Network, found: &[Tensor<2>], dropout: f64) -> Result<Tensor<2>> {
        let rows = self.rows(network, found, dropout)?;
        let (outputs, decoder) = match &self.items {
            Items::Nodes(chosen) => return Ok(chosen.select(rows, 0)?),
            Items::Each => return Ok(rows),
            Items::Pairs(pairs, decoder) => (decoder.along(rows, pairs)?, decoder),
            Items::Ends(ends, decoder) => (decoder.of_ends(ends.select(rows, 0)?), decoder),
            Items::Lists(_) => bail!("a batch of ranked lists has a loss but no outputs"),
        };
        // A link has the logits of no edge and of an edge.
        let none =
            matches!(decoder, Decoder::Distance { .. }).then(|| Tensor::zeros(outputs.shape(), &outputs.device()));
        Ok(none.into_iter().fold(outputs, |outputs, none| Tensor::cat(vec![none, outputs], 1)))
    }

    pub(crate) fn loss(&self, network: &Network, found: &[Tensor<2>], dropout: f64) -> Result<Tensor<1>> {
        if let Items::Lists(lists) = &self.items {
            return lists.loss(self.rows(network, found, dropout)?);
        }
        Ok(self.goal.as_ref().context("the batch has no labels")?.loss(self.outputs(network, found, dropout)?)?)
    }

    fn rows(&self, network: &Network, found: &[Tensor<2>], dropout: f64) -> Result<Tensor<2>> {
        let rows = network.rows(&self.input(found)?, dropout, false)?.outputs;
        let Some((own, table)) = self.own.clone().zip(found.get(1)) else { return Ok(rows) };
        let (own, [count, width]) = (own.matmul(table.clone())?, rows.dims());
        let further = (own.dims()[0] > count).then(|| Tensor::zeros([own.dims()[0] - count, width], &rows.device()));
        Ok(own + further.into_iter().fold(rows, |rows, further| Tensor::cat(vec![rows, further], 0)))
    }
}
