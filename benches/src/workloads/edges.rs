//! The forward and backward pass of one layer with edge features or attention, and a periodic graph.

use anyhow::{Context, Result};
use burn::module::Module;
use burn::nn::LinearConfig;
use burn::tensor::{Device, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_gnn::*;
use burn_scatter_train::internal::Start;

use crate::Library::Ours;
use crate::{Form, Inputs, Output};

const HEADS: usize = 4;

/// GINE around two linear layers. The edge rows get a gradient.
pub fn gine_train(inputs: Inputs) -> Result<Vec<Form>> {
    let inputs = inputs.autodiff();
    let (edges, rows) = (edges(&inputs)?, inputs.floats::<2>("edge_features")?.require_grad());
    let layer = |width, on: &Device| GineConvConfig::new(width).init(MlpConfig::new(vec![width; 3]).init(on), on);
    train(inputs, "GineConv", layer, move |layer, x| Ok(layer.forward(x, &edges, rows.clone())))
}

/// GATv2 without self-loops.
pub fn gatv2_train(inputs: Inputs) -> Result<Vec<Form>> {
    let graph = GatGraph::as_given(&edges(&inputs)?);
    let layer = |width, on: &Device| Gatv2ConvConfig::new(width, width / HEADS).with_heads(HEADS).init(on);
    train(inputs, "Gatv2Conv", layer, move |layer, x| Ok(layer.forward(x, &graph, None)))
}

/// A transformer with constant edge features.
pub fn transformer_train(inputs: Inputs) -> Result<Vec<Form>> {
    let (edges, features) = (edges(&inputs)?, inputs.floats::<2>("edge_features")?);
    let d_edge = Some(features.dims()[1]);
    let layer = |width, on: &Device| {
        TransformerConvConfig::new(width, width / HEADS).with_heads(HEADS).with_d_edge(d_edge).init(on)
    };
    train(inputs, "TransformerConv", layer, move |layer, x| Ok(layer.forward(x, &edges, Some(features.clone()))))
}

/// PNA with the paper's aggregators and scalers.
pub fn pna_train(inputs: Inputs) -> Result<Vec<Form>> {
    let edges = edges(&inputs)?;
    let mut histogram = Vec::new();
    for degree in edges.receivers().counts().try_into_vec_as::<u32>()? {
        histogram.resize(histogram.len().max(degree as usize + 1), 0);
        histogram[degree as usize] += 1;
    }
    let layer = |width, on: &Device| PnaConvConfig::new(width, width, histogram).init(on);
    train(inputs, "PnaConv", layer, move |layer, x| Ok(layer.forward(x, &edges, None)))
}

/// R-GCN without bases.
pub fn rgcn_train(inputs: Inputs) -> Result<Vec<Form>> {
    let count = inputs.size("relation_count")?;
    let relations = Relations::new(&edges(&inputs)?, inputs.index("relations")?, count)?;
    let layer = |width, on: &Device| RgcnConvConfig::new(width, width, count).init(on);
    train(inputs, "RgcnConv", layer, move |layer, x| Ok(layer.forward(x, &relations)))
}

/// A search among the features of each cloud, and `EdgeConv` around one linear layer.
pub fn edgeconv_train(inputs: Inputs) -> Result<Vec<Form>> {
    let (batch, k) = (inputs.index("batch")?, inputs.size("k")?);
    let layer = |width, on: &Device| EdgeConvConfig::new().init(LinearConfig::new(2 * width, width).init(on));
    train(inputs, "knn_graph and EdgeConv", layer, move |layer, x| {
        Ok(layer.forward(x.clone(), &knn_graph((x, batch.clone()), k, SelfLoops::Include)?))
    })
}

/// Attention within each of some graphs of one size, and the gradients of its three inputs.
pub fn graph_attention_train(inputs: Inputs) -> Result<Vec<Form>> {
    let (upstream, inputs) = (inputs.floats::<3>("upstream")?, inputs.autodiff());
    let rows = [inputs.floats::<3>("query")?, inputs.floats("key")?, inputs.floats("value")?];
    let (nodes, count) = (upstream.dims()[0], inputs.size("graphs")?);
    let graphs = Segments::from_offsets(&Vec::from_iter((0..=count).map(|at| at * nodes / count)), &inputs.device)?;
    Ok(vec![Form::new(Ours, "Segments::attend", move || {
        let leaves = rows.clone().map(|rows| rows.detach().require_grad());
        let [query, key, value] = leaves.clone();
        let out = graphs.attend(query, key, value)?;
        let (mut gradients, mut outputs) = ((out.clone() * upstream.clone()).backward(), vec![Box::new(out) as _]);
        for leaf in leaves {
            outputs.push(Box::new(leaf.grad_remove(&mut gradients).context("an input got no gradient")?) as _);
        }
        Ok(outputs)
    })])
}

/// The edges of a periodic cell and their shifts.
pub fn radius_periodic(inputs: Inputs) -> Result<Vec<Form>> {
    let (x, cell, r) = (inputs.floats::<2>("x")?, inputs.floats::<2>("cell")?, inputs.number("r")?);
    Ok(vec![Form::new(Ours, "periodic_radius_graph", move || {
        let graph = periodic_radius_graph(x.clone(), cell.clone(), r)?;
        Ok(vec![Box::new(Found { x: x.clone(), cell: cell.clone(), graph })])
    })])
}

/// Libraries list edges in different orders, so what is compared is each atom's sum of squared distances.
struct Found {
    x: Tensor<2>,
    cell: Tensor<2>,
    graph: PeriodicGraph,
}

impl Output for Found {
    fn read(&self) -> Result<Vec<f32>> {
        let squares = self.graph.displacements(self.x.clone(), self.cell.clone())?.square().sum_dim(1);
        self.graph.edges.receivers().reduce(squares, 0, Reduce::Sum)?.read()
    }
}

pub(super) fn edges(inputs: &Inputs) -> Result<Edges> {
    Ok(Edges::new(inputs.index("senders")?, inputs.index("receivers")?, inputs.size("nodes")?)?)
}

fn train<L: Module + 'static>(
    inputs: Inputs,
    name: &'static str,
    layer: impl FnOnce(usize, &Device) -> L,
    forward: impl Fn(&L, Tensor<2>) -> Result<Tensor<2>> + 'static,
) -> Result<Vec<Form>> {
    let x = inputs.autodiff().floats::<2>("x")?;
    let layer = Start::Formula.fill(layer(x.dims()[1], &x.device()), &x.device());
    Ok(vec![Form::train(Ours, name, &x, move |x| forward(&layer, x))])
}
