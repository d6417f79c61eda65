//! One graph layer of any kind, and the graph as that kind needs it.

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::Epilogue;
use burn_scatter::{Edges, Result, Segments};
use burn_scatter_gnn::{
    Features, FromBlock, GatConv, GatConvConfig, GatGraph, Gatv2Conv, Gatv2ConvConfig, GcnConv, GcnConvConfig,
    GcnGraph, GinConv, GinConvConfig, GineConv, GineConvConfig, Mlp, MlpConfig, PnaConv, PnaConvConfig, SageConv,
    SageConvConfig, SampledBatch, SampledBlock, TransformerConv, TransformerConvConfig,
};
use burn_scatter_sample::HostBatch;

use super::{ANOTHER_MODEL, Architecture, Model};

#[derive(Clone)]
pub struct Graph {
    edges: Prepared,
    edge_features: Option<Tensor<2>>,
    /// In a sampled block, how many of the first senders are the receivers.
    receivers: Option<usize>,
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
        Ok(Self { edges, edge_features, receivers: None })
    }

    /// The features of a sampled batch, a graph for each layer, and what picks the seeds.
    pub fn sampled(model: Model, batch: HostBatch, device: &Device) -> Result<(Features, Vec<Self>, Segments)> {
        match model {
            Model::Gcn => Self::blocks(batch, Prepared::Gcn, device),
            Model::Gat | Model::Gatv2 => Self::blocks(batch, Prepared::Gat, device),
            _ => Self::blocks(batch, Prepared::Plain, device),
        }
    }

    fn blocks<G: FromBlock>(
        batch: HostBatch,
        kind: fn(G) -> Prepared,
        device: &Device,
    ) -> Result<(Features, Vec<Self>, Segments)> {
        let SampledBatch { features, blocks, seeds, .. } = SampledBatch::new(batch, device)?;
        let graph = |block: SampledBlock<G>| Self {
            edges: kind(block.graph),
            edge_features: block.edge_features,
            receivers: Some(block.num_receivers),
        };
        Ok((features, blocks.into_iter().map(graph).collect(), seeds))
    }

    /// From a row for each sender to one for each receiver.
    pub fn of_receivers(&self, rows: Tensor<2>) -> Tensor<2> {
        self.receivers.into_iter().fold(rows, |rows, count| rows.narrow(0, 0, count))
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

    pub fn forward(&self, features: Features, graph: &Graph) -> Result<Tensor<2>> {
        // A GCN has the receivers' own features from their self-loops.
        let own = graph
            .receivers
            .filter(|_| !matches!(self, Self::Gcn(_)))
            .map(|count| features.first_rows(count))
            .transpose()?;
        Ok(match (self, &graph.edges, graph.edge_features.clone(), own) {
            (Self::Gcn(layer), Prepared::Gcn(graph), None, _) => layer.forward(features, graph),
            (Self::Sage(layer), Prepared::Plain(edges), None, None) => layer.forward(features, edges),
            (Self::Gat(layer), Prepared::Gat(graph), None, None) => layer.forward(features, graph),
            (Self::Gin(layer), Prepared::Plain(edges), None, None) => layer.forward(features, edges),
            (Self::Gatv2(layer), Prepared::Gat(graph), rows, None) => layer.forward(features, graph, rows),
            (Self::Transformer(layer), Prepared::Plain(edges), rows, None) => layer.forward(features, edges, rows),
            (Self::Gine(layer), Prepared::Plain(edges), Some(rows), None) => layer.forward(features, edges, rows),
            (Self::Pna(layer), Prepared::Plain(edges), rows, None) => layer.forward(features, edges, rows),
            (_, edges, rows, Some(own)) => self.forward_bipartite(features, own, edges, rows),
            _ => panic!("{ANOTHER_MODEL}"),
        })
    }

    fn forward_bipartite(
        &self,
        senders: Features,
        own: Features,
        edges: &Prepared,
        rows: Option<Tensor<2>>,
    ) -> Tensor<2> {
        match (self, edges, rows) {
            (Self::Sage(layer), Prepared::Plain(edges), None) => layer.forward_bipartite(senders, own, edges),
            (Self::Gat(layer), Prepared::Gat(graph), None) => layer.forward_bipartite(senders, own, graph).0,
            (Self::Gin(layer), Prepared::Plain(edges), None) => layer.forward_bipartite(senders, own, edges),
            (Self::Gatv2(layer), Prepared::Gat(graph), rows) => layer.forward_bipartite(senders, own, graph, rows),
            (Self::Transformer(layer), Prepared::Plain(edges), rows) => {
                layer.forward_bipartite(senders, own, edges, rows)
            }
            (Self::Gine(layer), Prepared::Plain(edges), Some(rows)) => {
                layer.forward_bipartite(senders, own, edges, rows)
            }
            (Self::Pna(layer), Prepared::Plain(edges), rows) => layer.forward_bipartite(senders, own, edges, rows),
            _ => panic!("{ANOTHER_MODEL}"),
        }
    }

    /// The activation that follows it.
    pub fn epilogue(&self) -> Epilogue {
        if matches!(self, Self::Gat(_)) { Epilogue::ELU } else { Epilogue::RELU }
    }
}
