//! The two-layer GCN.

use burn::module::{Module, Param};
use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor, TensorData};
use burn_scatter_data::NodeDataset;
use burn_scatter_gnn::{Features, GcnConv, GcnConvConfig, GcnGraph};

const HIDDEN: usize = 16;

#[derive(Module, Debug)]
pub struct Gcn {
    pub hidden: GcnConv,
    pub output: GcnConv,
}

impl Gcn {
    /// Seeds the device, which then draws the weights and, later, the dropout masks.
    pub fn seeded(data: &NodeDataset, seed: u64, device: &Device) -> Self {
        let model = Self::lazy(data, device);
        device.seed(seed);
        // Burn draws a parameter when it is first used, from whatever state the generator then has.
        for layer in [&model.hidden, &model.output] {
            layer.weight.val();
        }
        model
    }

    /// A model that is the same on every device.
    pub fn by_formula(data: &NodeDataset, device: &Device) -> Self {
        let mut model = Self::lazy(data, device);
        model.hidden.weight = scrambled_glorot([data.features.columns, HIDDEN], device);
        model.output.weight = scrambled_glorot([HIDDEN, data.classes], device);
        model
    }

    /// The logits of every node.
    pub fn forward(&self, features: Features, graph: &GcnGraph, dropout: f64) -> burn_scatter::Result<Tensor<2>> {
        let hidden = relu(self.hidden.forward(features.dropout(dropout)?, graph));
        Ok(self.output.forward(burn_scatter::dropout(hidden, dropout)?, graph))
    }

    fn lazy(data: &NodeDataset, device: &Device) -> Self {
        Self {
            hidden: GcnConvConfig::new(data.features.columns, HIDDEN).init(device),
            output: GcnConvConfig::new(HIDDEN, data.classes).init(device),
        }
    }
}

/// Weights spread over Glorot's range by a quadratic Weyl sequence, in place of a generator.
fn scrambled_glorot([inputs, outputs]: [usize; 2], device: &Device) -> Param<Tensor<2>> {
    let bound = (6.0 / (inputs + outputs) as f64).sqrt();
    let unit = |position: usize| ((position as f64).powi(2) * std::f64::consts::SQRT_2).fract();
    let values: Vec<_> = (1..=inputs * outputs).map(|position| ((2.0 * unit(position) - 1.0) * bound) as f32).collect();
    Param::from_data(TensorData::new(values, [inputs, outputs]), device)
}
