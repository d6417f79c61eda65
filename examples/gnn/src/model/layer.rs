//! One graph layer of any kind, and the graph as that kind needs it.

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::Epilogue;
use burn_scatter::{Edges, Result};
use burn_scatter_gnn::{
    Features, GatConv, GatConvConfig, GatGraph, Gatv2Conv, Gatv2ConvConfig, GcnConv, GcnConvConfig, GcnGraph, GinConv,
    GinConvConfig, GineConv, GineConvConfig, Mlp, MlpConfig, PnaConv, PnaConvConfig, SageConv, SageConvConfig,
    TransformerConv, TransformerConvConfig,
};

use super::{Architecture, Model};

#[derive(Clone)]
pub struct Graph {
    edges: Prepared,
    edge_features: Option<Tensor<2>>,
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "there is one for a batch")]
enum Prepared {
    Gcn(GcnGraph),
    Gat(GatGraph),
    Plain(Edges),
}

impl Graph {
    /// Only a GCN uses `weights`.
    pub fn new(
        model: Model,
        edges: Edges,
        weights: Option<Tensor<1>>,
        edge_features: Option<Tensor<2>>,
    ) -> Result<Self> {
        let edges = match (model, weights) {
            (Model::Gcn, Some(weights)) => Prepared::Gcn(GcnGraph::weighted(&edges, weights)?),
            (Model::Gcn, None) => Prepared::Gcn(GcnGraph::new(&edges)?),
            (Model::Gat | Model::Gatv2, _) => Prepared::Gat(GatGraph::new(&edges)?),
            _ => Prepared::Plain(edges),
        };
        Ok(Self { edges, edge_features })
    }
}

/// The names of the variants are part of the format of saved models.
#[derive(Module, Debug)]
#[expect(clippy::large_enum_variant, reason = "a network has a few layers, all of one kind")]
pub enum Layer {
    Gcn(GcnConv),
    Sage(SageConv),
    Gat(GatConv),
    Gin(GinConv<Mlp>),
    Gatv2(Gatv2Conv),
    Transformer(TransformerConv),
    Gine(GineConv<Mlp>),
    Pna(PnaConv),
}

impl Layer {
    /// A layer with `heads · d_head` outputs. Only GAT has dropout of its own, and only PNA uses the histogram of
    /// `degrees`.
    pub fn new(
        architecture: &Architecture,
        [d_input, heads, d_head]: [usize; 3],
        degrees: &[usize],
        dropout: f64,
        device: &Device,
    ) -> Self {
        let Architecture { model, edge_features: d_edge, hidden, batch_norm, .. } = *architecture;
        let network = || MlpConfig::new(vec![d_input, hidden, d_head]).with_batch_norm(batch_norm).init(device);
        match model {
            Model::Gcn => Self::Gcn(GcnConvConfig::new(d_input, d_head).init(device)),
            Model::Sage => Self::Sage(SageConvConfig::new(d_input, d_head).init(device)),
            Model::Gat => {
                Self::Gat(GatConvConfig::new(d_input, d_head).with_heads(heads).with_dropout(dropout).init(device))
            }
            Model::Gine if d_edge.is_some() => {
                Self::Gine(GineConvConfig::new(d_input).with_d_edge(d_edge).init(network(), device))
            }
            Model::Gin | Model::Gine => Self::Gin(GinConvConfig::new().init(network(), device)),
            Model::Gatv2 => {
                Self::Gatv2(Gatv2ConvConfig::new(d_input, d_head).with_heads(heads).with_d_edge(d_edge).init(device))
            }
            Model::Transformer => Self::Transformer(
                TransformerConvConfig::new(d_input, d_head).with_heads(heads).with_d_edge(d_edge).init(device),
            ),
            Model::Pna => {
                // Without edges there is nothing to scale. A saved layer has its mean degree among its weights.
                let degrees = if degrees.len() > 1 { degrees } else { &[0, 1] };
                Self::Pna(PnaConvConfig::new(d_input, d_head, degrees.to_vec()).with_d_edge(d_edge).init(device))
            }
        }
    }

    pub fn forward(&self, features: Features, graph: &Graph) -> Tensor<2> {
        match (self, &graph.edges, graph.edge_features.clone()) {
            (Self::Gcn(layer), Prepared::Gcn(graph), None) => layer.forward(features, graph),
            (Self::Sage(layer), Prepared::Plain(edges), None) => layer.forward(features, edges),
            (Self::Gat(layer), Prepared::Gat(graph), None) => layer.forward(features, graph),
            (Self::Gin(layer), Prepared::Plain(edges), None) => layer.forward(features, edges),
            (Self::Gatv2(layer), Prepared::Gat(graph), rows) => layer.forward(features, graph, rows),
            (Self::Transformer(layer), Prepared::Plain(edges), rows) => layer.forward(features, edges, rows),
            (Self::Gine(layer), Prepared::Plain(edges), Some(rows)) => layer.forward(features, edges, rows),
            (Self::Pna(layer), Prepared::Plain(edges), rows) => layer.forward(features, edges, rows),
            _ => panic!("the batch was prepared for another kind of model"),
        }
    }

    /// The activation that follows it.
    pub fn epilogue(&self) -> Epilogue {
        if matches!(self, Self::Gat(_)) { Epilogue::ELU } else { Epilogue::RELU }
    }
}
