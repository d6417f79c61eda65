//! Graph layers that are stacked as in the papers on GCN, GAT and GIN.

use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::activate;
use burn_scatter::{Result, Segments, dropout};
use burn_scatter_gnn::{Aggregation, Features, GlobalPoolConfig};

use super::layer::Layer;
use super::{Architecture, Graph, Level, Model};
use crate::examples::Batch;

/// The names of the fields are part of the format of saved models.
#[derive(Module, Debug, Default)]
pub struct Published {
    /// Narrows the features of a GIN's nodes, which the layer itself would make dense.
    embedding: Option<Linear>,
    pub layers: Vec<Layer>,
    /// Of a classifier of graphs: from the sums of the features and of every layer's output to classes.
    readout: Option<Linear>,
}

impl Published {
    /// The parameters are drawn when they are first used.
    pub fn new(architecture: &Architecture, dropout: f64, device: &Device) -> Self {
        let Architecture { model, level, features, outputs, depth, hidden, heads, .. } = *architecture;
        let width = heads * hidden;
        let embedding = ((model, level) == (Model::Gin, Level::Nodes))
            .then(|| LinearConfig::new(features, width).with_bias(false).init(device));
        let layer = |at| {
            let d_input = if at == 0 && embedding.is_none() { features } else { width };
            match level {
                Level::Nodes if at + 1 == depth => {
                    Layer::new(architecture, [d_input, 1, outputs], &[], dropout, device)
                }
                Level::Nodes => Layer::new(architecture, [d_input, heads, hidden], &[], dropout, device),
                Level::Graphs => Layer::new(architecture, [d_input, heads, hidden], &[], 0.0, device),
            }
        };
        Self {
            layers: (0..depth).map(layer).collect(),
            readout: (level == Level::Graphs)
                .then(|| LinearConfig::new(features + depth * width, outputs).init(device)),
            embedding,
        }
    }

    /// `see` is shown what the last layer is given.
    pub fn forward(&self, batch: &Batch, dropout: f64, mut see: impl FnMut(&Tensor<2>)) -> Result<Tensor<2>> {
        match (batch.features.clone(), batch.graphs(), &self.readout) {
            (features, None, None) => self.describe_nodes(features, &batch.graph, dropout, see),
            (Features::Dense(features), Some(graphs), Some(readout)) => {
                let sums = self.describe_graphs(features, &batch.graph, graphs, dropout)?;
                see(&sums);
                Ok(readout.forward(sums))
            }
            _ => panic!("the batch was prepared for another kind of model"),
        }
    }

    pub fn masks(&self) -> usize {
        let of_layer = |layer: &Layer| if matches!(layer, Layer::Gat(_)) { 2 } else { 1 };
        if self.readout.is_some() { 1 } else { self.layers.iter().map(of_layer).sum() }
    }

    fn describe_nodes(
        &self,
        features: Features,
        graph: &Graph,
        probability: f64,
        mut see: impl FnMut(&Tensor<2>),
    ) -> Result<Tensor<2>> {
        let mut features = features.dropout(probability)?;
        if let Some(embedding) = &self.embedding {
            features = features.matmul(embedding.weight.val())?.into();
        }
        let (last, hidden) = self.layers.split_last().expect("a network has at least one layer");
        for layer in hidden {
            let rows = activate(layer.forward(features, graph), layer.epilogue().with_dropout(probability))?;
            see(&rows);
            features = rows.into();
        }
        Ok(last.forward(features, graph))
    }

    fn describe_graphs(
        &self,
        mut features: Tensor<2>,
        graph: &Graph,
        graphs: &Segments,
        probability: f64,
    ) -> Result<Tensor<2>> {
        let pool = GlobalPoolConfig::new(Aggregation::Sum).init();
        let mut sums = vec![pool.forward(features.clone(), graphs)];
        for layer in &self.layers {
            features = activate(layer.forward(features.into(), graph), layer.epilogue())?;
            sums.push(pool.forward(features.clone(), graphs));
        }
        dropout(Tensor::cat(sums, 1), probability)
    }
}
