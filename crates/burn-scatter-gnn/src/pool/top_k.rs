//! Pooling that keeps the nodes with the highest learnt scores.

use burn::config::Config;
use burn::module::{Initializer, Module, Param};
use burn::tensor::{Device, Shape, Tensor};
use burn_scatter::dense::linear;
use burn_scatter::elementary::inverse_sqrt;
use burn_scatter::{Picks, Result, Sample, Segments};

use crate::arguments::Argument;
use crate::conv::Call;
use crate::{EdgeList, Features, Nonlinearity};

/// The settings of a [`TopKPool`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct TopKPoolConfig {
    /// The number of features.
    pub d_input: usize,
    /// The fraction of each graph's nodes to keep. The resulting number is rounded up.
    #[config(default = 0.5)]
    pub ratio: f64,
    /// The number of nodes that each graph keeps, in place of the ratio.
    pub count: Option<usize>,
    /// A factor for the features that are kept.
    #[config(default = 1.0)]
    pub multiplier: f64,
    /// The activation that turns a node's projection into its score.
    #[config(default = "Nonlinearity::Tanh")]
    pub activation: Nonlinearity,
}

impl TopKPoolConfig {
    /// Makes the layer.
    ///
    /// # Panics
    ///
    /// If there are no features, or the ratio is outside `0..=1`.
    pub fn init(&self, device: &Device) -> TopKPool {
        let Self { d_input, ratio, count, multiplier, activation } = *self;
        assert!(d_input > 0, "TopKPoolConfig::init: `d_input` is 0; expected at least one feature");
        let expected = "a fraction from 0 to 1. For a number of nodes, set `count`";
        assert!((0.0..=1.0).contains(&ratio), "TopKPoolConfig::init: `ratio` is {ratio}; expected {expected}");
        let bound = (d_input as f64).sqrt().recip();
        let weight = Initializer::Uniform { min: -bound, max: bound }.init([d_input, 1], device);
        TopKPool { weight, sample: count.map_or(Sample::Ratio(ratio), Sample::Count), multiplier, activation }
    }
}

/// Keeps the nodes of each graph with the highest `score = tanh(x · p / |p|)`, and multiplies their features by it.
///
/// From Gao and Ji, "Graph U-Nets", ICML 2019. It is PyTorch Geometric's `TopKPooling` without `min_score`. The scores
/// and the edges are read back from the device. For scores of your own, as in SAGPool, use [`Pooled::new`].
///
/// ```
/// # use burn::tensor::Device;
/// # use burn_scatter_gnn::*;
/// # let device = Device::flex();
/// let path = Graph::new(vec![0, 1, 2], &[1, 2, 3], 4)?.with_features(Table::dense(vec![0.1, 0.2, 0.3, 0.4], 1)?)?;
/// let batch = GraphBatch::from_host([&path], &device)?;
/// let pool = TopKPoolConfig::new(1).init(&device);
/// let pooled = pool.forward(batch.features.clone(), &batch.edge_list(), &batch.graphs)?;
/// assert_eq!((pooled.features.dims(), pooled.edges.edges().len()), ([2, 1], 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct TopKPool {
    /// `p`, of shape `[d_input, 1]`.
    pub weight: Param<Tensor<2>>,
    #[module(skip)]
    sample: Sample,
    multiplier: f64,
    #[module(skip)]
    activation: Nonlinearity,
}

/// The nodes that a pooling has kept, graph by graph and with the highest score first.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pooled {
    /// The features of the kept nodes, multiplied by their scores.
    pub features: Tensor<2>,
    /// The edges between kept nodes, in their original order, with their weights, features, relations and mask.
    pub edges: EdgeList,
    /// The graph that each kept node belongs to.
    pub graphs: Segments,
    /// The index of each kept node before pooling. Call `reduce` on it with a sum to put rows back at their old
    /// positions, as a graph U-Net does.
    pub nodes: Segments,
    /// The score of each kept node.
    pub scores: Tensor<1>,
}

impl Pooled {
    /// Keeps the nodes that [`Segments::top_k`] has picked.
    ///
    /// # Errors
    ///
    /// Edges that are sampled or between two sets of nodes, or arguments that differ in their nodes, dtype or device.
    pub fn new(features: Tensor<2>, edges: &EdgeList, picks: Picks) -> Result<Self> {
        let Picks { rows: nodes, segments: graphs, scores, .. } = picks;
        let argument = Argument { operation: "Pooled::new", name: "features" };
        edges.check_whole(argument.operation)?;
        let shape = [nodes.num_slots(), features.dims()[1]];
        argument.check_shape(features.dims(), shape, "with a row for each score")?;
        argument.check_shape(shape, [edges.node_counts()[0], shape[1]], "with a row for each node of `edges`")?;
        argument.check_dtype(features.dtype(), scores.dtype(), "the scores")?;
        argument.check_device(&features.device(), &edges.plain()?.device(), "`edges`")?;
        let mut features = nodes.select(features, 0)?;
        if !nodes.is_empty() {
            features = features * scores.clone().unsqueeze_dim(1);
        }
        Ok(Self { features, edges: edges.among(argument.operation, &nodes)?, graphs, nodes, scores })
    }
}

impl TopKPool {
    /// Pools features of `[nodes, d_input]`, where `graphs` gives each node's graph.
    ///
    /// # Errors
    ///
    /// The errors of [`Pooled::new`], features with the wrong shape, dtype or device, or a score that is NaN.
    pub fn forward(&self, features: impl Into<Features>, edges: &EdgeList, graphs: &Segments) -> Result<Pooled> {
        let mut call = Call::one("TopKPool::forward", features);
        if let Some((layer, dtype)) = call.prepare(self) {
            let pooled = layer.forward(call.senders, edges, graphs)?;
            return Ok(Pooled { features: pooled.features.cast(dtype), scores: pooled.scores.cast(dtype), ..pooled });
        }
        let weight = self.weight.val();
        call.senders.check(call.argument("features"), [graphs.len(), weight.dims()[0]], &weight)?;
        let (x, unit) =
            (call.senders.into_dense()?, inverse_sqrt((weight.clone() * weight.clone()).sum_dim(0)) * weight);
        let scores = self.activation.after(|epilogue| linear(x.clone(), unit, None, epilogue))?;
        let pooled = Pooled::new(x, edges, graphs.top_k(scores.reshape(Shape::new([graphs.len()])), self.sample)?)?;
        Ok(Pooled { features: pooled.features * self.multiplier, ..pooled })
    }
}
