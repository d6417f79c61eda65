//! The layers against their dense formulas and PyTorch Geometric. One test binary, since linking Burn is slow.

mod activation;
mod aggregated;
mod batch;
mod device_graph;
mod edge_features;
mod edge_list;
mod explainer;
mod features;
mod forces;
mod fused;
mod gcn;
mod masks;
mod modes;
mod parts;
mod precision;
mod pyg;
mod recorded;
mod refusals;
mod sampled;
mod stored;
mod typed;
mod typed_samples;

use burn::tensor::{DType, Device, Int, Tensor, TensorData, Tolerance};
use burn_scatter::Edges;
use burn_scatter_gnn::{Graph, Table};

/// Calls a generic function with a maker of each kind of layer, for two features of nodes and of edges and two relations.
#[macro_export]
macro_rules! for_each_layer {
    ($check:ident) => {
        let (on, sum) = (&device(), Aggregation::Sum);
        let network = |inputs| MlpConfig::new(vec![inputs, 3, 2]).init(on);
        let pna = || PnaConvConfig::new(2, 2, vec![1, 1, 1]);
        let with_sums = || pna().with_aggregators(vec![PnaAggregator::Sum]).with_scalers(vec![PnaScaler::InverseLinear]);
        $crate::for_each_layer!($check:
            GcnConvConfig::new(2, 2).init(on),
            GcnConvConfig::new(2, 2).with_improved(Some(true)).init(on),
            GcnConvConfig::new(2, 2).with_normalize(Some(false)).init(on),
            MessageConvConfig::new().init(network(6)),
            SageConvConfig::new(2, 2).init(on),
            SageConvConfig::new(2, 1).with_aggregation(sum).init(on),
            GatConvConfig::new(2, 2).with_heads(2).with_d_edge(Some(2)).init(on),
            Gatv2ConvConfig::new(2, 2).with_heads(2).init(on),
            TransformerConvConfig::new(2, 2).with_d_edge(Some(2)).with_beta(true).init(on),
            GinConvConfig::new().init(network(2), on),
            GineConvConfig::new(2).with_d_edge(Some(2)).init(network(2), on),
            pna().init(on),
            with_sums().init(on),
            with_sums().with_d_edge(Some(2)).init(on),
            RgcnConvConfig::new(2, 2, 2).with_aggregation(sum).init(on),
            SchNetBlockConfig::new(2, 2, 3, 5.0).init(on),
            EdgeConvConfig::new().with_aggregation(sum).init(network(4)),
            EdgeConvConfig::new().with_aggregation(sum).init(burn::nn::LinearConfig::new(4, 2).init(on)),
        )
    };
    ($check:ident: $($layer:expr,)*) => {{$(
        println!("{}", stringify!($layer));
        $check(|| $layer);
    )*}};
}

fn device() -> Device {
    Device::flex().autodiff()
}

fn ids(ids: impl IntoIterator<Item = usize>) -> Tensor<1, Int> {
    let ids: Vec<_> = ids.into_iter().map(|id| id as i32).collect();
    Tensor::from_data(ids.as_slice(), &device())
}

/// From `(sender, receiver)` pairs.
fn edges(pairs: &[(usize, usize)], nodes: usize) -> Edges {
    Edges::new(ids(pairs.iter().map(|pair| pair.0)), ids(pairs.iter().map(|pair| pair.1)), nodes).unwrap()
}

/// A graph in main memory with one feature a node.
fn host_graph(features: &[f32], senders: &[u32], receivers: &[u32]) -> Graph {
    let graph = Graph::new(senders.into(), receivers, features.len()).unwrap();
    graph.with_features(Table::dense(features.into(), 1).unwrap()).unwrap()
}

/// Values from 0.5 to 2.5, with no pattern that could hide a mix-up of positions.
fn varied<const D: usize>(shape: [usize; D], dtype: DType) -> Tensor<D> {
    let count = shape.iter().product();
    let values: Vec<_> = (0..count).map(|at| 1.5 + ((at * at + count) as f64).sin()).collect();
    Tensor::from_data(TensorData::new(values, shape), (&device(), dtype))
}

#[track_caller]
fn assert_close<const D: usize>(actual: Tensor<D>, expected: Tensor<D>, tolerance: f64) {
    let read = |tensor: Tensor<D>| tensor.cast(DType::F64).into_data();
    read(actual).assert_approx_eq::<f64>(&read(expected), Tolerance::rel_abs(tolerance, tolerance));
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: burn_scatter::Result<T>, start: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.starts_with(start), "{message}");
}

/// The `(sender, receiver)` pairs.
fn pairs(edges: &Edges) -> Vec<(i32, i32)> {
    let [senders, receivers] = [edges.senders(), edges.receivers()].map(|ends| ends.index().try_into_vec_as().unwrap());
    senders.into_iter().zip(receivers).collect()
}
