//! The trainer's GCN as a user of stock Burn would write it, with the features as a list of entries.

use std::f64::consts::SQRT_2;

use burn::module::{Module, Param, ParamGroup};
use burn::nn::DropoutConfig;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::optim::decay::WeightDecayConfig;
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::activation::relu;
use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_scatter_data::Dataset;
use burn_scatter_train::internal::Settings;

use super::stock::{Assign, Slots};
use crate::form::Step;

const L2_PENALTY: f32 = 5e-4;

/// A fresh model, on a device with autodiff.
pub fn start(data: &Dataset, settings: &Settings, device: &Device) -> Step {
    let Settings { hidden, dropout, learning_rate, .. } = *settings;
    let (graph, nodes, classes) = (normalised_graph(data, device), data.graph.num_nodes(), data.labels.strata());
    let stored = data.graph.features().as_sparse().expect("a citation graph's features are sparse");
    let rows: Vec<_> = (0..nodes).flat_map(|row| stored.row(row).map(move |_| row as u32)).collect();
    let features = Entries::new(&rows, &stored.columns, &stored.values, nodes, device);
    let labels: Vec<_> = data.splits[0].train.iter().filter_map(|&node| classes[node as usize]).collect();
    let (train, labels) = (ids(&data.splits[0].train, device), ids(&labels, device));
    let (dropout, criterion) = (DropoutConfig::new(dropout).init(), CrossEntropyLossConfig::new().init(device));

    let first = Layer::new([data.graph.features().width(), hidden], device);
    let adam = AdamConfig::new().with_epsilon(1e-8);
    let penalised = adam.clone().with_weight_decay(Some(WeightDecayConfig::new(L2_PENALTY))).build();
    let mut optimizer = adam.init().with_group(ParamGroup::ids_from_module(first.clone()), penalised, None);
    let mut model = Gcn { first, second: Layer::new([hidden, data.labels.class_names().len()], device) };
    Box::new(move || {
        let Gcn { first, second } = &model;
        let projected = features.times(dropout.forward(features.values.clone()), first.weight.val());
        let hidden = dropout.forward(relu(first.propagate(&graph, projected)));
        let logits = second.propagate(&graph, hidden.matmul(second.weight.val()));
        let loss = criterion.forward(logits.select(0, train.clone()), labels.clone());
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(learning_rate, model.clone(), gradients);
        Ok(loss.try_into_scalar()?)
    })
}

#[derive(Module, Debug)]
struct Gcn {
    first: Layer,
    second: Layer,
}

#[derive(Module, Debug)]
struct Layer {
    weight: Param<Tensor<2>>,
    bias: Param<Tensor<1>>,
}

impl Layer {
    /// With the weights of the trainer's `Start::Formula`.
    fn new([rows, columns]: [usize; 2], device: &Device) -> Self {
        let bound = (6.0 / (rows + columns) as f64).sqrt();
        let entry = |position: usize| ((2.0 * ((position as f64).powi(2) * SQRT_2).fract() - 1.0) * bound) as f32;
        let weight = TensorData::new((1..=rows * columns).map(entry).collect(), [rows, columns]);
        Self { weight: Param::from_data(weight, device), bias: Param::from_tensor(Tensor::zeros([columns], device)) }
    }

    fn propagate(&self, graph: &Entries, projected: Tensor<2>) -> Tensor<2> {
        graph.times(graph.values.clone(), projected) + self.bias.val().unsqueeze()
    }
}

/// The entries of a sparse matrix.
struct Entries {
    rows: Slots,
    columns: Tensor<1, Int>,
    /// `[entries, 1]`
    values: Tensor<2>,
}

impl Entries {
    fn new(rows: &[u32], columns: &[u32], values: &[f32], count: usize, device: &Device) -> Self {
        Self {
            rows: Slots { assign: Assign::Select, dim: 0, index: ids(rows, device), count },
            columns: ids(columns, device),
            values: Tensor::from_data(TensorData::new(values.to_vec(), [values.len(), 1]), device),
        }
    }

    fn times(&self, values: Tensor<2>, dense: Tensor<2>) -> Tensor<2> {
        self.rows.sum(dense.select(0, self.columns.clone()) * values)
    }
}

/// With a loop at each node.
fn normalised_graph(data: &Dataset, device: &Device) -> Entries {
    let with_loops = |ends: &[u32]| ends.iter().copied().chain(0..data.graph.num_nodes() as u32).collect::<Vec<_>>();
    let (senders, receivers) = (with_loops(&data.graph.edges().senders()), with_loops(&data.graph.edges().receivers()));
    let mut degrees = vec![0.0_f32; data.graph.num_nodes()];
    receivers.iter().for_each(|&node| degrees[node as usize] += 1.0);
    let weight = |(&from, &to): (&u32, &u32)| (degrees[from as usize] * degrees[to as usize]).sqrt().recip();
    let weights: Vec<_> = senders.iter().zip(&receivers).map(weight).collect();
    Entries::new(&receivers, &senders, &weights, data.graph.num_nodes(), device)
}

fn ids(ids: &[u32], device: &Device) -> Tensor<1, Int> {
    Tensor::from_data(ids, device)
}
