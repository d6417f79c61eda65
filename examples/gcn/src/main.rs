//! Trains a two-layer GCN on the karate club. Copy it, and put your own graph in its place.
//!
//! Usage: `cargo run --release -p gcn`

use anyhow::Result;
use burn::module::Module;
use burn::optim::GradientsParams;
use burn::tensor::activation::relu;
use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_scatter::optim::AdamConfig;
use burn_scatter::prelude::*;
use burn_scatter_gnn::{GcnConv, GcnConvConfig, GcnGraph};

#[derive(Module, Debug)]
struct Gcn {
    first: GcnConv,
    second: GcnConv,
}

impl Gcn {
    fn forward(&self, features: Tensor<2>, graph: &GcnGraph, dropout_rate: f64) -> Result<Tensor<2>> {
        let hidden = dropout(relu(self.first.forward(features, graph)), dropout_rate)?;
        Ok(self.second.forward(hidden, graph))
    }
}

/// Returns the accuracy on the test nodes.
fn train() -> Result<f64> {
    let (data, device) = (burn_scatter_data::karate_club(), Device::flex().autodiff());
    device.seed(0);
    let ids = |values: &[u32]| Tensor::<1, Int>::from_data(TensorData::from(values), &device);
    let features =
        Tensor::from_data(TensorData::new(data.features.to_dense(), [data.nodes, data.features.columns]), &device);
    let labels = ids(&data.labels.iter().map(|label| label.unwrap_or(0)).collect::<Vec<_>>());
    let (train, test) = (ids(&data.train), ids(&data.test));

    // The edges are checked, sorted and normalised once, for every layer and epoch.
    let graph = GcnGraph::new(&Edges::new(ids(&data.senders), ids(&data.receivers), data.nodes)?)?;
    let first = GcnConvConfig::new(data.features.columns, 16).init(&device);
    let mut model = Gcn { first, second: GcnConvConfig::new(16, data.classes).init(&device) };
    let mut optimizer = AdamConfig::new().with_weight_decay(5e-4).init()?;

    for _ in 0..200 {
        let logits = index_select(model.forward(features.clone(), &graph, 0.5)?, 0, train.clone())?;
        let loss = sparse_cross_entropy(logits, labels.clone().select(0, train.clone()))?;
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(0.01, model, gradients);
    }

    let predicted = model.valid().forward(features, &graph, 0.0)?.argmax(1).squeeze_dim(1);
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
