//! Graph layers that are stacked as in the papers on GCN, GAT and GIN.

use anyhow::Result;
use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::activate;
use burn_scatter::dropout;
use burn_scatter_gnn::{Aggregation, AnyConv, Conv, EdgeList, Features, GlobalPoolConfig, Network};

use super::layer;
use super::{Architecture, Input, Level, Model, Stage};

/// The names of the fields are part of the format of saved models.
#[derive(Module, Debug, Default)]
pub struct Published {
    /// Narrows the features of a GIN's nodes, which the layer itself would make dense.
    embedding: Option<Linear>,
    pub layers: Vec<AnyConv>,
    /// Of a classifier of graphs: from the sums of the features and of every layer's output to classes.
    readout: Option<Linear>,
}

impl Published {
    /// The parameters are drawn when they are first used.
    pub fn new(architecture: &Architecture, dropout: f64, device: &Device) -> Self {
        let Architecture { model, level, outputs, depth, hidden, heads, .. } = *architecture;
        let (features, width) = (architecture.inputs(), heads * hidden);
        let embedding = ((model, level) == (Model::Gin, Level::Nodes))
            .then(|| LinearConfig::new(features, width).with_bias(false).init(device));
        let layer = |at| {
            let d_input = if at == 0 && embedding.is_none() { features } else { width };
            let is_output = level == Level::Nodes && at + 1 == depth;
            let sizes = if is_output { [d_input, 1, outputs] } else { [d_input, heads, hidden] };
            layer::layer(architecture, sizes, &[], if level == Level::Nodes { dropout } else { 0.0 }, device)
        };
        Self {
            layers: (0..depth).map(layer).collect(),
            readout: (level == Level::Graphs)
                .then(|| LinearConfig::new(features + depth * width, outputs).init(device)),
            embedding,
        }
    }

    pub fn stages(&self) -> Vec<Stage> {
        match self.readout {
            Some(_) => vec![Stage::Head, Stage::Output],
            None => (0..self.layers.len()).map(Stage::Layer).collect(),
        }
    }

    pub fn run(&self, stage: Stage, features: Features, input: &Input, dropout: f64) -> Result<Tensor<2>> {
        match (stage, &self.readout) {
            (Stage::Layer(at), _) => self.convolve(at, features, input.edges(at), dropout),
            (Stage::Output, Some(readout)) => Ok(Network::forward(readout, features.into_dense()?)),
            _ => self.describe_graphs(features.into_dense()?, input, dropout),
        }
    }

    pub fn masks(&self) -> usize {
        let of_layer = |layer: &AnyConv| if matches!(layer, AnyConv::Gat(_)) { 2 } else { 1 };
        if self.readout.is_some() { 1 } else { self.layers.iter().map(of_layer).sum() }
    }

    fn convolve(&self, at: usize, mut features: Features, edges: &EdgeList, probability: f64) -> Result<Tensor<2>> {
        if at == 0 {
            features = features.dropout(probability)?;
            if let Some(embedding) = &self.embedding {
                features = features.matmul(embedding.weight.val())?.into();
            }
        }
        let (layer, is_last) = (&self.layers[at], at + 1 == self.layers.len());
        let rows = layer.convolve(features, None, edges)?;
        Ok(if is_last { rows } else { activate(rows, layer::epilogue(layer).with_dropout(probability))? })
    }

    fn describe_graphs(&self, mut features: Tensor<2>, input: &Input, probability: f64) -> Result<Tensor<2>> {
        let (pool, graphs) = (GlobalPoolConfig::new(Aggregation::Sum).init(), input.graphs()?);
        let mut sums = vec![pool.forward(features.clone(), graphs)];
        for layer in &self.layers {
            features = activate(layer.convolve(features.into(), None, input.edges(0))?, layer::epilogue(layer))?;
            sums.push(pool.forward(features.clone(), graphs));
        }
        Ok(dropout(Tensor::cat(sums, 1), probability)?)
    }
}
