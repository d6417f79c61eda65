//! One row for each graph of a batch.

use burn::config::Config;
use burn::module::Module;
use burn::tensor::Tensor;
use burn_scatter::Segments;

use crate::Aggregation;
use crate::arguments::{Argument, or_panic};

/// The settings of a [`GlobalPool`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct GlobalPoolConfig {
    /// How a graph's nodes are combined.
    pub aggregation: Aggregation,
}

impl GlobalPoolConfig {
    /// Makes the layer, which has no parameters.
    pub fn init(&self) -> GlobalPool {
        GlobalPool { aggregation: self.aggregation }
    }
}

/// Sum, mean or max pooling over the nodes of each graph. [`GraphBatch`](crate::GraphBatch) has an example.
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct GlobalPool {
    /// How a graph's nodes are combined.
    #[module(skip)]
    pub aggregation: Aggregation,
}

impl GlobalPool {
    /// Maps `[nodes, F]` to `[graphs, F]`, where `graphs` gives each node's graph. An empty graph gets zeros.
    ///
    /// # Panics
    ///
    /// If the features have the wrong number of rows or device.
    #[track_caller]
    pub fn forward(&self, features: Tensor<2>, graphs: &Segments) -> Tensor<2> {
        let argument = Argument { operation: "GlobalPool::forward", name: "features" };
        or_panic(argument.check_shape(features.dims(), [graphs.len(), features.dims()[1]], "with a row for each node"));
        or_panic(graphs.reduce(features, 0, self.aggregation.into()))
    }
}
