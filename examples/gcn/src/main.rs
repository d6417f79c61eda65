//! Trains a two-layer GCN on the karate club. Copy it, and put your own graph in its place.
//!
//! Usage: `cargo run --release -p gcn`

use anyhow::Result;
use burn::module::Module;
use burn::optim::GradientsParams;
use burn::tensor::{Device, Int, Tensor};
use burn_scatter::nn::{Dropout, DropoutConfig, relu};
use burn_scatter::optim::AdamConfig;
use burn_scatter::prelude::*;
use burn_scatter_gnn::{Conv, DeviceGraph, GcnConv, GcnConvConfig};

#[derive(Module, Debug)]
struct Gcn {
    first: GcnConv,
    dropout: Dropout,
    second: GcnConv,
}

impl Gcn {
    fn forward(&self, graph: &DeviceGraph) -> Result<Tensor<2>> {
        let hidden = relu(self.first.convolve(graph.features(), None, graph.edges())?);
        Ok(self.second.convolve(self.dropout.forward(hidden).into(), None, graph.edges())?)
    }
}

/// Returns the accuracy on the test nodes.
fn train() -> Result<f64> {
    let device = Device::flex().autodiff();
    device.seed(0);
    // Every reader gives such a data set. Its edges are normalised once, for every layer and epoch.
    let data = burn_scatter_data::karate_club();
    let graph = DeviceGraph::new(data.graph, &device)?;
    let [train, test] =
        [&data.splits[0].train, &data.splits[0].test].map(|nodes| Tensor::from_data(&nodes[..], &device));
    let labels = Tensor::<1, Int>::from_data(&data.labels.class_ids()[..], &device);

    let layer = |d_input, d_output| GcnConvConfig::new(d_input, d_output).init(&device);
    let mut model = Gcn {
        first: layer(graph.features().dims()[1], 16),
        dropout: DropoutConfig::new(0.5).init(),
        second: layer(16, data.labels.class_names().len()),
    };
    let mut optimizer = AdamConfig::new().with_weight_decay(5e-4).init()?;

    for _ in 0..200 {
        let logits = index_select(model.forward(&graph)?, 0, train.clone())?;
        let loss = sparse_cross_entropy(logits, labels.clone().select(0, train.clone()))?;
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(0.01, model, gradients);
    }

    let predicted = model.valid().forward(&graph)?.argmax(1).squeeze_dim(1);
    Ok(predicted.equal(labels).select(0, test).float().mean().into_scalar())
}

fn main() -> Result<()> {
    println!("test accuracy: {:.3}", train()?);
    Ok(())
}

#[test]
fn the_factions_are_found() {
    assert!(train().unwrap() > 0.9);
}
