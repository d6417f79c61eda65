//! GraphSAGE.

use burn::config::Config;
use burn::module::{Initializer, Module, Param};
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::dense::{Epilogue, add_linear, linear, linear_sum};
use burn_scatter::elementary::inverse_sqrt;
use burn_scatter::{Edges, Result};

use super::convolve::{Call, Conv};
use super::parameters::matrix;
use crate::arguments::{Argument, or_panic};
use crate::features::Origin;
use crate::messages::propagate;
use crate::{Aggregated, Aggregation, EdgeList, Features};

/// The settings of a [`SageConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct SageConvConfig {
    /// The number of input features.
    pub d_input: usize,
    /// The number of output features.
    pub d_output: usize,
    /// The number of input features of the receivers, if it differs from `d_input`.
    pub d_receiver: Option<usize>,
    /// How a node's neighbours are combined: by default, their mean.
    #[config(default = "Aggregation::Mean")]
    pub aggregation: Aggregation,
    /// Whether a node's own features contribute to its output.
    #[config(default = true)]
    pub root_weight: bool,
    /// Whether each output row is scaled to length 1.
    #[config(default = false)]
    pub normalize: bool,
    /// Whether to add a bias, which starts at zero.
    #[config(default = true)]
    pub bias: bool,
    /// How the weights are initialised: by default, from Glorot's uniform distribution. PyTorch Geometric starts with
    /// smaller weights, equivalent to `KaimingUniform { gain: 1.0 / 3f64.sqrt(), fan_out_only: false }`.
    #[config(default = "Initializer::XavierUniform { gain: 1.0 }")]
    pub initializer: Initializer,
}

impl SageConvConfig {
    /// Makes the layer. As in Burn's layers, the weights are initialised on first use. The bias starts at 0.
    pub fn init(&self, device: &Device) -> SageConv {
        let weight = |d_input| matrix(&self.initializer, [d_input, self.d_output], device);
        SageConv {
            neighbor_weight: weight(self.d_input),
            root_weight: self.root_weight.then(|| weight(self.d_receiver.unwrap_or(self.d_input))),
            bias: self.bias.then(|| Initializer::Zeros.init([self.d_output], device)),
            aggregation: self.aggregation,
            normalize: self.normalize,
        }
    }
}

/// A GraphSAGE layer: `out[i] = aggregate(x[j]) W + x[i] R + b`, over the edges from `j` to `i`.
///
/// From Hamilton, Ying and Leskovec, "Inductive Representation Learning on Large Graphs", NeurIPS 2017. It differs from
/// the paper as PyTorch Geometric's layer does:
///
/// - It does not sample neighbours itself.
/// - It has a bias and no activation.
/// - It scales rows to length 1 only with `normalize`.
/// - A max is taken directly over the inputs, with no linear layer before it. There is no `project` option.
///
/// With a sum or a mean, it multiplies by `W` before or after it aggregates, as [`GcnConv`](crate::GcnConv) does.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{Aggregation, SageConvConfig};
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([2, 2], &device), 3)?;
/// let layer = SageConvConfig::new(5, 2).with_aggregation(Aggregation::Max).init(&device);
/// assert_eq!(layer.forward(Tensor::<2>::ones([3, 5], &device), &edges).dims(), [3, 2]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct SageConv {
    /// `W`, of shape `[d_input, d_output]`.
    pub neighbor_weight: Param<Tensor<2>>,
    /// `R`, of shape `[d_receiver, d_output]`.
    pub root_weight: Option<Param<Tensor<2>>>,
    /// `b`, of shape `[d_output]`.
    pub bias: Option<Param<Tensor<1>>>,
    /// How a node's neighbours are combined.
    #[module(skip)]
    pub aggregation: Aggregation,
    /// Whether each output row is scaled to length 1.
    pub normalize: bool,
}

impl SageConv {
    /// Maps dense or sparse features of `[nodes, d_input]` to `[nodes, d_output]`.
    ///
    /// With [`Aggregation::Max`], sparse features are made dense.
    ///
    /// # Panics
    ///
    /// If the features have the wrong shape or dtype, or if the features, the edges and the layer are not on the same
    /// device.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, edges: &Edges) -> Tensor<2> {
        or_panic(self.run(Call::one("SageConv::forward", features), edges))
    }

    /// Maps `[senders, d_input]` and `[receivers, d_receiver]` to `[receivers, d_output]`.
    ///
    /// # Panics
    ///
    /// In the same cases as [`forward`](Self::forward).
    #[track_caller]
    pub fn forward_bipartite(
        &self,
        senders: impl Into<Features>,
        receivers: impl Into<Features>,
        edges: &Edges,
    ) -> Tensor<2> {
        or_panic(self.run(Call::two("SageConv::forward_bipartite", senders, receivers), edges))
    }

    /// Like [`forward`](Self::forward), for features that [`Aggregated::sage`] has already aggregated.
    ///
    /// # Panics
    ///
    /// If the features were aggregated for a different layer type or aggregation, or have the wrong width, dtype or
    /// device.
    #[track_caller]
    pub fn forward_aggregated(&self, features: &Aggregated) -> Tensor<2> {
        let argument = Argument { operation: "SageConv::forward_aggregated", name: "features" };
        or_panic(match &features.origin {
            Origin::Sage { aggregation, own } if *aggregation == self.aggregation => {
                features.apply((argument, self, &self.neighbor_weight), |layer| {
                    let (own, weight) = (Features::Dense(own.clone()), layer.neighbor_weight.val());
                    own.check(argument, [own.dims()[0], weight.dims()[0]], &weight)?;
                    layer.combine(features.neighbors.clone(), Some(weight), argument, own)
                })
            }
            _ => Err(features.refusal(argument, &format!("GraphSAGE with {:?}", self.aggregation))),
        })
    }

    fn run(&self, mut call: Call, edges: &Edges) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.run(call, edges)?.cast(dtype));
        }
        let (weight, mask) = (self.neighbor_weight.val(), call.mask.take());
        call.argument("edges").check_device(&edges.device(), &weight.device(), "the layer")?;
        let ([(of_senders, senders), (of_receivers, receivers)], count) = (call.ends(), edges.senders().num_slots());
        // A sum or mean commutes with the weight.
        let (sent, weight) = if self.aggregation != Aggregation::Max && senders.is_mapped_first(&weight, edges) {
            (senders.project(of_senders, count, weight)?, None)
        } else {
            senders.check(of_senders, [count, weight.dims()[0]], &weight)?;
            (senders.into_dense()?, Some(weight))
        };
        self.combine(propagate(edges, sent, mask, self.aggregation.into())?, weight, of_receivers, receivers)
    }

    /// The output, from the aggregated neighbours and the weight that they have yet to be mapped by.
    fn combine(
        &self,
        neighbors: Tensor<2>,
        weight: Option<Tensor<2>>,
        argument: Argument,
        own: Features,
    ) -> Result<Tensor<2>> {
        let (nodes, bias) = (neighbors.dims()[0], self.bias.as_ref().map(Param::val));
        let (mut dense_root, mut sparse_root) = (None, None);
        match self.root_weight.as_ref().map(Param::val) {
            None => argument.check_shape(own.dims(), [nodes, own.dims()[1]], "with a row for each node")?,
            Some(root) if matches!(own, Features::Sparse(_)) => sparse_root = Some(own.project(argument, nodes, root)?),
            Some(root) => {
                own.check(argument, [nodes, root.dims()[0]], &root)?;
                dense_root = Some((own.into_dense()?, root));
            }
        }
        let output = match (weight, dense_root) {
            (None, root) => add_linear(neighbors, root, bias)?,
            (Some(weight), None) => linear(neighbors, weight, bias, Epilogue::NONE)?,
            (Some(weight), Some(root)) => linear_sum((neighbors, weight), root, bias, Epilogue::NONE)?,
        };
        let output = sparse_root.into_iter().fold(output, Tensor::add);
        Ok(if self.normalize { unit_rows(output) } else { output })
    }
}

impl Conv for SageConv {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        self.run(Call::of("SageConv::convolve", senders, receivers, edges)?, edges.plain()?)
    }
}

fn unit_rows(rows: Tensor<2>) -> Tensor<2> {
    /// That of PyTorch's `normalize`, squared.
    const LEAST_SQUARED_LENGTH: f64 = 1e-24;
    let dtype = rows.dtype();
    // A half type can hold neither the squares nor their floor.
    let rows = if dtype == DType::F64 { rows } else { rows.cast(DType::F32) };
    let squares = (rows.clone() * rows.clone()).sum_dim(1).clamp_min(LEAST_SQUARED_LENGTH);
    (rows * inverse_sqrt(squares)).cast(dtype)
}
