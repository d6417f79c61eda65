//! The baseline of the Open Graph Benchmark: graph layers with batch normalisation, ReLU and dropout between them.

use std::rc::Rc;

use anyhow::{Context, Result};
use burn::module::{Module, ModuleDisplay};
use burn::optim::GradientsParams;
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::Epilogue;
use burn_scatter::nn::{BatchNorm, BatchNormConfig, DropoutConfig, relu};
use burn_scatter::optim::AdamConfig;
use burn_scatter::{Segments, sparse_cross_entropy};
use burn_scatter_gnn::{GatConvConfig, GatGraph, GcnConvConfig, GcnGraph, SageConv, SageConvConfig};
use burn_scatter_train::internal::Start;

use super::edges::edges;
use super::training::training;
use crate::Library::{Burn, Ours};
use crate::form::Step;
use crate::{Form, Inputs, Library};

/// What lies between the layers. Every form has our layers, dropout, loss and Adam.
#[derive(Clone, Copy)]
enum Between {
    /// Our modules, in one pass.
    Fused,
    /// Our modules, one after another.
    Plain,
    /// Burn's batch normalisation and ReLU.
    Stock,
}

const FORMS: [(Library, &str, Between); 3] = [
    (Ours, "forward_with", Between::Fused),
    (Ours, "modules one by one", Between::Plain),
    (Burn, "batch normalisation and ReLU", Between::Stock),
];

/// One training step of GraphSAGE.
pub fn sage_arxiv(inputs: Inputs) -> Result<Vec<Form>> {
    let edges = edges(&inputs)?;
    train(inputs, sage, move |layer, x| layer.forward(x, &edges))
}

/// One training step of a GCN.
pub fn gcn_arxiv(inputs: Inputs) -> Result<Vec<Form>> {
    let graph = GcnGraph::new(&edges(&inputs)?)?;
    let gcn = |[d_input, d_output, _]: Sizes, device: &Device| GcnConvConfig::new(d_input, d_output).init(device);
    train(inputs, gcn, move |layer, x| layer.forward(x, &graph))
}

/// One training step of a GAT.
pub fn gat_arxiv(inputs: Inputs) -> Result<Vec<Form>> {
    let graph = GatGraph::new(&edges(&inputs)?)?;
    let gat = |[d_input, d_output, heads]: Sizes, device: &Device| {
        GatConvConfig::new(d_input, d_output / heads).with_heads(heads).init(device)
    };
    train(inputs, gat, move |layer, x| layer.forward(x, &graph))
}

/// The logits of GraphSAGE, without autodiff.
pub fn sage_arxiv_infer(inputs: Inputs) -> Result<Vec<Form>> {
    let (x, edges) = (inputs.floats("x")?, edges(&inputs)?);
    let network = Network::new(&sizes(&inputs)?, sage, &inputs.device);
    let forms = FORMS.map(|(library, name, between)| {
        let (network, edges) = (network.clone(), edges.clone());
        Form::forward(library, name, &x, move |x| network.forward(x, between, 0.0, |layer, x| layer.forward(x, &edges)))
    });
    Ok(forms.into())
}

/// A layer's inputs, outputs and heads.
type Sizes = [usize; 3];

#[derive(Module, Debug)]
struct Network<L> {
    layers: Vec<L>,
    norms: Vec<BatchNorm>,
    stock_norms: Vec<burn::nn::BatchNorm>,
}

impl<L: Module + ModuleDisplay> Network<L> {
    fn new(sizes: &[Sizes], layer: fn(Sizes, &Device) -> L, device: &Device) -> Self {
        let layers = sizes.iter().map(|&sizes| layer(sizes, device)).collect();
        let widths = || sizes[1..].iter().map(|&[width, ..]| width);
        let norms = widths().map(|width| BatchNormConfig::new(width).init(device)).collect();
        let stock_norms = widths().map(|width| burn::nn::BatchNormConfig::new(width).init(device)).collect();
        Start::Formula.fill(Self { layers, norms, stock_norms }, device)
    }

    fn forward(
        &self,
        x: Tensor<2>,
        between: Between,
        dropout: f64,
        convolve: impl Fn(&L, Tensor<2>) -> Tensor<2>,
    ) -> Result<Tensor<2>> {
        let (mut x, dropout) = (convolve(&self.layers[0], x), DropoutConfig::new(dropout).init());
        for (at, layer) in self.layers[1..].iter().enumerate() {
            let hidden = match between {
                Between::Fused => self.norms[at].forward_with(x, Epilogue::RELU.with_dropout_of(&dropout)),
                Between::Plain => dropout.forward(relu(self.norms[at].forward(x))),
                Between::Stock => dropout.forward(burn::tensor::activation::relu(self.stock_norms[at].forward(x))),
            };
            x = convolve(layer, hidden);
        }
        Ok(x)
    }
}

fn train<L: Module + ModuleDisplay + 'static>(
    inputs: Inputs,
    layer: fn(Sizes, &Device) -> L,
    convolve: impl Fn(&L, Tensor<2>) -> Tensor<2> + 'static,
) -> Result<Vec<Form>> {
    let inputs = inputs.autodiff();
    let (x, chosen) = (inputs.floats::<2>("x")?, inputs.index("train")?);
    let labels = inputs.index("labels")?.select(0, chosen.clone());
    let chosen = Segments::new(chosen, x.dims()[0])?;
    let (sizes, rate, convolve) = (sizes(&inputs)?, inputs.number("rate")?, Rc::new(convolve));
    let form = |(library, name, between)| {
        let shared = (x.clone(), chosen.clone(), labels.clone(), sizes.clone(), convolve.clone());
        training(library, name, &inputs, inputs.number("dropout")?, move |dropout| -> Result<Step> {
            let (x, chosen, labels, sizes, convolve) = shared.clone();
            let (mut model, mut optimizer) =
                (Some(Network::new(&sizes, layer, &x.device())), AdamConfig::new().init()?);
            Ok(Box::new(move || {
                let network = model.take().context("an earlier step failed")?;
                let logits = network.forward(x.clone(), between, dropout, &*convolve)?;
                let loss = sparse_cross_entropy(chosen.select(logits, 0)?, labels.clone())?;
                let gradients = GradientsParams::from_grads(loss.backward(), &network);
                model = Some(optimizer.step(rate, network, gradients));
                Ok(loss.try_into_scalar()?)
            }))
        })
    };
    FORMS.into_iter().map(form).collect()
}

fn sage([d_input, d_output, _]: Sizes, device: &Device) -> SageConv {
    SageConvConfig::new(d_input, d_output).init(device)
}

fn sizes(inputs: &Inputs) -> Result<Vec<Sizes>> {
    inputs.rows::<u32>("layers")?.iter().map(|row| Ok(<[u32; 3]>::try_from(&row[..])?.map(|n| n as usize))).collect()
}
