//! One graph layer of any kind, and the graph as that kind needs it.

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::Epilogue;
use burn_scatter::{Edges, Result};
use burn_scatter_gnn::{
    Features, GatConv, GatConvConfig, GatGraph, GcnConv, GcnConvConfig, GcnGraph, GinConv, GinConvConfig, Mlp,
    MlpConfig, SageConv, SageConvConfig,
};

use super::{Architecture, Model};

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "there is one for a batch")]
pub enum Graph {
    Gcn(GcnGraph),
    Gat(GatGraph),
    Plain(Edges),
}

impl Graph {
    /// Only a GCN uses `weights`.
    pub fn new(model: Model, edges: Edges, weights: Option<Tensor<1>>) -> Result<Self> {
        Ok(match (model, weights) {
            (Model::Gcn, Some(weights)) => Self::Gcn(GcnGraph::weighted(&edges, weights)?),
            (Model::Gcn, None) => Self::Gcn(GcnGraph::new(&edges)?),
            (Model::Gat, _) => Self::Gat(GatGraph::new(&edges)?),
            (Model::Sage | Model::Gin, _) => Self::Plain(edges),
        })
    }
}

/// The names of the variants are part of the format of saved models.
#[derive(Module, Debug)]
#[expect(clippy::large_enum_variant, reason = "a classifier has a few layers, all of one kind")]
pub enum Layer {
    Gcn(GcnConv),
    Sage(SageConv),
    Gat(GatConv),
    Gin(GinConv<Mlp>),
}

impl Layer {
    /// A layer with `heads · d_head` outputs. Only attention has dropout of its own.
    pub fn new(
        architecture: &Architecture,
        [d_input, heads, d_head]: [usize; 3],
        dropout: f64,
        device: &Device,
    ) -> Self {
        match architecture.model {
            Model::Gcn => Self::Gcn(GcnConvConfig::new(d_input, d_head).init(device)),
            Model::Sage => Self::Sage(SageConvConfig::new(d_input, d_head).init(device)),
            Model::Gat => {
                Self::Gat(GatConvConfig::new(d_input, d_head).with_heads(heads).with_dropout(dropout).init(device))
            }
            Model::Gin => {
                let network =
                    MlpConfig::new(vec![d_input, architecture.hidden, d_head]).with_batch_norm(architecture.batch_norm);
                Self::Gin(GinConvConfig::new().init(network.init(device), device))
            }
        }
    }

    pub fn forward(&self, features: Features, graph: &Graph) -> Tensor<2> {
        match (self, graph) {
            (Self::Gcn(layer), Graph::Gcn(graph)) => layer.forward(features, graph),
            (Self::Sage(layer), Graph::Plain(edges)) => layer.forward(features, edges),
            (Self::Gat(layer), Graph::Gat(graph)) => layer.forward(features, graph),
            (Self::Gin(layer), Graph::Plain(edges)) => layer.forward(features, edges),
            _ => panic!("the batch was prepared for another kind of model"),
        }
    }

    /// The activation that follows it.
    pub fn epilogue(&self) -> Epilogue {
        if matches!(self, Self::Gat(_)) { Epilogue::ELU } else { Epilogue::RELU }
    }
}
