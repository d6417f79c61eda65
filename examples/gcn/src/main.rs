//! Trains a two-layer GCN on the karate club, and saves it. `docs/tutorial.md` explains each part.
//!
//! Usage: `cargo run --release -p gcn`

use std::path::Path;

use anyhow::Result;
use burn::module::Module;
use burn::optim::GradientsParams;
use burn::store::ModuleRecord;
use burn::tensor::{Bytes, Device, Int, Tensor};
use burn_scatter::nn::{Dropout, DropoutConfig, relu};
use burn_scatter::optim::AdamConfig;
use burn_scatter::prelude::*;
use burn_scatter_gnn::{Conv, DeviceGraph, GcnConv, GcnConvConfig};

struct Data {
    graph: DeviceGraph,
    labels: Tensor<1, Int>,
    classes: usize,
    train: Tensor<1, Int>,
    test: Tensor<1, Int>,
}

fn read_data(device: &Device) -> Result<Data> {
    let club = burn_scatter_data::karate_club();
    Ok(Data {
        graph: DeviceGraph::new(club.graph, device)?,
        labels: Tensor::from_data(&club.labels.class_ids()[..], device),
        classes: club.labels.class_names().len(),
        train: Tensor::from_data(&club.splits[0].train[..], device),
        test: Tensor::from_data(&club.splits[0].test[..], device),
    })
}

#[derive(Module, Debug)]
struct Gcn {
    first: GcnConv,
    dropout: Dropout,
    second: GcnConv,
}

impl Gcn {
    fn new(data: &Data, device: &Device) -> Self {
        let [_, features] = data.graph.features().dims();
        Self {
            first: GcnConvConfig::new(features, 16).init(device),
            dropout: DropoutConfig::new(0.5).init(),
            second: GcnConvConfig::new(16, data.classes).init(device),
        }
    }

    /// A row for each node, with a logit for each class.
    fn forward(&self, graph: &DeviceGraph) -> Result<Tensor<2>> {
        let hidden = relu(self.first.convolve(graph.features(), None, graph.edges())?);
        Ok(self.second.convolve(self.dropout.forward(hidden).into(), None, graph.edges())?)
    }
}

fn train(mut model: Gcn, data: &Data) -> Result<Gcn> {
    let mut optimizer = AdamConfig::new().with_weight_decay(5e-4).init()?;
    let labels = data.labels.clone().select(0, data.train.clone());
    for epoch in 1..=200 {
        let logits = index_select(model.forward(&data.graph)?, 0, data.train.clone())?;
        let loss = sparse_cross_entropy(logits, labels.clone())?;
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(0.01, model, gradients);
        if epoch == 1 || epoch % 100 == 0 {
            println!("epoch {epoch}: loss {:.3}", loss.into_scalar::<f32>());
        }
    }
    Ok(model)
}

fn test_accuracy(model: &Gcn, data: &Data) -> Result<f64> {
    let predicted = model.valid().forward(&data.graph)?.argmax(1).squeeze_dim(1);
    Ok(predicted.equal(data.labels.clone()).select(0, data.test.clone()).float().mean().into_scalar())
}

fn load(model: Gcn, path: impl AsRef<Path>) -> Result<Gcn> {
    // Burn's `load_file` reads lazily, so its model would change if the file were overwritten.
    let record = ModuleRecord::from_bytes(Bytes::from_bytes_vec(std::fs::read(path)?))?;
    Ok(model.try_load_record(record)?)
}

fn main() -> Result<()> {
    let device = Device::flex().autodiff();
    device.seed(0);
    let data = read_data(&device)?;

    let model = Gcn::new(&data, &device);
    println!("test accuracy before training: {:.3}", test_accuracy(&model, &data)?);
    train(model, &data)?.save_file("karate.bpk")?;

    let loaded = load(Gcn::new(&data, &device), "karate.bpk")?;
    println!("test accuracy of the saved model: {:.3}", test_accuracy(&loaded, &data)?);
    Ok(())
}

#[test]
fn the_saved_model_finds_the_factions() {
    let (device, folder) = (Device::flex().autodiff(), tempfile::tempdir().unwrap());
    device.seed(0);
    let (data, path) = (read_data(&device).unwrap(), folder.path().join("karate.bpk"));
    let trained = train(Gcn::new(&data, &device), &data).unwrap();
    trained.clone().save_file(&path).unwrap();

    let loaded = load(Gcn::new(&data, &device), &path).unwrap();
    assert!(test_accuracy(&loaded, &data).unwrap() > 0.9);
    let logits = |model: Gcn| model.valid().forward(&data.graph).unwrap().into_data();
    assert_eq!(logits(loaded), logits(trained));
}
