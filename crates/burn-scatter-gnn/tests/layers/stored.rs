//! The files that tests/pyg/generate.py writes.

use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::tensor::{Int, Tensor, TensorData};
use burn_scatter::Edges;
use burn_scatter_gnn::*;
use burn_store::{ModuleStore, SafetensorsStore, bridge};

use crate::device;

pub const WEIGHTS: &[u8] = include_bytes!("../pyg/weights.safetensors");
pub const GRADIENTS: &[u8] = include_bytes!("../pyg/gradients.safetensors");
const TENSORS: &[u8] = include_bytes!("../pyg/tensors.safetensors");

pub fn store(bytes: &[u8]) -> SafetensorsStore {
    SafetensorsStore::from_bytes(Some(bytes.to_vec()))
}

pub fn data(name: &str) -> Option<TensorData> {
    store(TENSORS).get_tensor(name).unwrap().map(|tensor| bridge::to_data(tensor).unwrap())
}

pub fn tensor<const D: usize>(name: &str) -> Tensor<D> {
    Tensor::from_data(data(name).unwrap(), &device())
}

pub fn edges(name: &str, num_receivers: usize) -> Edges {
    let ends = Tensor::<2, Int>::from_data(data(name).unwrap(), &device());
    let row = |row| ends.clone().narrow(0, row, 1).flatten(0, 1);
    Edges::bipartite(row(0), row(1), 6, num_receivers).unwrap()
}

/// A network of a user's own, which in PyTorch is a `Sequential`.
#[derive(Module, Debug)]
pub struct TanhNetwork {
    first: Linear,
    second: Linear,
}

impl Network for TanhNetwork {
    fn forward(&self, rows: Tensor<2>) -> Tensor<2> {
        self.second.forward(self.first.forward(rows).tanh())
    }
}

#[derive(Module, Debug)]
pub struct Layers {
    pub gcn: GcnConv,
    pub gcn_weighted: GcnConv,
    pub sage_mean: SageConv,
    pub sage_max: SageConv,
    pub sage_bipartite: SageConv,
    pub gat: GatConv,
    pub gat_averaged: GatConv,
    pub gat_bipartite: GatConv,
    pub gin: GinConv<Mlp>,
    pub gin_bipartite: GinConv<Linear>,
    pub edge: EdgeConv<TanhNetwork>,
    pub edge_bipartite: EdgeConv<Mlp>,
}

impl Layers {
    pub fn load(bytes: &[u8]) -> Self {
        let store = store(bytes)
            .with_key_remapping(r"^edge\.nn\.0", "edge.nn.first")
            .with_key_remapping(r"^edge\.nn\.2", "edge.nn.second");
        load_pyg_weights(Self::new(), store).unwrap()
    }

    fn new() -> Self {
        let device = &device();
        let linear = |d_input, d_output| LinearConfig::new(d_input, d_output).init(device);
        let sage = |d_output, aggregation| SageConvConfig::new(3, d_output).with_aggregation(aggregation);
        let gat = |d_head, heads| GatConvConfig::new(3, d_head).with_heads(heads);
        let normalized = MlpConfig::new(vec![3, 4, 2]).with_batch_norm(true);
        Self {
            gcn: GcnConvConfig::new(3, 3).init(device),
            gcn_weighted: GcnConvConfig::new(3, 2).with_bias(false).init(device),
            sage_mean: SageConvConfig::new(3, 2).init(device),
            sage_max: sage(3, Aggregation::Max).with_root_weight(false).init(device),
            sage_bipartite: sage(4, Aggregation::Sum).with_d_receiver(Some(2)).with_normalize(true).init(device),
            gat: gat(2, 3).init(device),
            gat_averaged: gat(3, 2).with_concat(false).with_negative_slope(0.1).init(device),
            gat_bipartite: gat(2, 2).with_d_receiver(Some(2)).init(device),
            gin: GinConvConfig::new().with_train_eps(true).init(normalized.init(device), device),
            gin_bipartite: GinConvConfig::new().init(linear(3, 3), device),
            edge: EdgeConvConfig::new().init(TanhNetwork { first: linear(6, 4), second: linear(4, 2) }),
            edge_bipartite: EdgeConvConfig::new()
                .with_aggregation(Aggregation::Mean)
                .init(MlpConfig::new(vec![6, 4, 4, 2]).init(device)),
        }
    }
}
