//! The relational graph convolution.

use burn::config::Config;
use burn::module::{Initializer, Module, Param};
use burn::tensor::{Device, Shape, Tensor};
use burn_scatter::dense::{Epilogue, add_linear, linear};
use burn_scatter::{Relations, Result};

use super::convolve::{Call, Conv};
use super::parameters::matrix;
use crate::arguments::or_panic;
use crate::messages::masked;
use crate::{Aggregation, EdgeList, Features};

/// The settings of an [`RgcnConv`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct RgcnConvConfig {
    /// The number of input features.
    pub d_input: usize,
    /// The number of output features.
    pub d_output: usize,
    /// The number of relations.
    pub relations: usize,
    /// The number of basis matrices. If it is set, each relation's matrix is a learnt combination of them.
    pub bases: Option<usize>,
    /// The number of input features of the receivers, if it differs from `d_input`.
    pub d_receiver: Option<usize>,
    /// How a node's neighbours in one relation are combined: by their mean, which is the default, or their sum.
    #[config(default = "Aggregation::Mean")]
    pub aggregation: Aggregation,
    /// Whether a node's own features contribute to its output.
    #[config(default = true)]
    pub root_weight: bool,
    /// Whether to add a bias, which starts at zero.
    #[config(default = true)]
    pub bias: bool,
    /// How the weights are initialised: by default, from Glorot's uniform distribution.
    #[config(default = "Initializer::XavierUniform { gain: 1.0 }")]
    pub initializer: Initializer,
}

impl RgcnConvConfig {
    /// Makes the layer.
    ///
    /// # Panics
    ///
    /// If the aggregation is a max, or there are 0 bases.
    pub fn init(&self, device: &Device) -> RgcnConv {
        let Self { d_input, d_output, relations, bases, aggregation, ref initializer, .. } = *self;
        assert!(aggregation != Aggregation::Max, "RgcnConvConfig::init: `aggregation` is Max; expected Sum or Mean");
        assert!(bases != Some(0), "RgcnConvConfig::init: `bases` is 0; expected at least 1");
        let shape = [bases.unwrap_or(relations), d_input, d_output];
        RgcnConv {
            weight: initializer.init_with(shape, Some(d_input), Some(d_output), device),
            comp: bases.map(|bases| matrix(initializer, [relations, bases], device)),
            root: self.root_weight.then(|| matrix(initializer, [self.d_receiver.unwrap_or(d_input), d_output], device)),
            bias: self.bias.then(|| Initializer::Zeros.init([d_output], device)),
            aggregation,
        }
    }
}

/// An R-GCN layer: `out[i] = Σₖ aggregate(x[j]) Wₖ + x[i] R + b`, over the edges of relation `k` from `j` to `i`.
///
/// From Schlichtkrull et al., "Modeling Relational Data with Graph Convolutional Networks", ESWC 2018, without the
/// block-diagonal form. The fields are named as in PyTorch Geometric.
///
/// For nodes without features, pass the weight table of an embedding as the features.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::{Edges, Relations};
/// # use burn_scatter_gnn::RgcnConvConfig;
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([2, 2], &device), 3)?;
/// let relations = Relations::new(&edges, Tensor::from_data([6, 0], &device), 7)?;
/// let layer = RgcnConvConfig::new(5, 4, 7).with_bases(Some(2)).init(&device);
/// assert_eq!(layer.forward(Tensor::<2>::ones([3, 5], &device), &relations).dims(), [3, 4]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct RgcnConv {
    /// The matrices `W` or their bases, of shape `[relations or bases, d_input, d_output]`.
    pub weight: Param<Tensor<3>>,
    /// Each relation's mixture, of shape `[relations, bases]`.
    pub comp: Option<Param<Tensor<2>>>,
    /// `R`, of shape `[d_receiver, d_output]`.
    pub root: Option<Param<Tensor<2>>>,
    /// `b`, of shape `[d_output]`.
    pub bias: Option<Param<Tensor<1>>>,
    /// How a node's neighbours in one relation are combined.
    #[module(skip)]
    pub aggregation: Aggregation,
}

impl RgcnConv {
    /// Maps features of `[nodes, d_input]` to `[nodes, d_output]`. Sparse features are made dense.
    ///
    /// # Panics
    ///
    /// If the features have the wrong shape or dtype, if the number of relations differs from the layer's, or if the
    /// features, the relations and the layer are not on the same device.
    #[track_caller]
    pub fn forward(&self, features: impl Into<Features>, relations: &Relations) -> Tensor<2> {
        or_panic(self.run(Call::one("RgcnConv::forward", features), relations))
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
        relations: &Relations,
    ) -> Tensor<2> {
        or_panic(self.run(Call::two("RgcnConv::forward_bipartite", senders, receivers), relations))
    }

    fn run(&self, mut call: Call, relations: &Relations) -> Result<Tensor<2>> {
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.run(call, relations)?.cast(dtype));
        }
        let (argument, weights) = (call.argument("relations"), self.matrices()?);
        let ([count, d_input, _], root) = (weights.dims(), self.root.as_ref().map(Param::val));
        argument.check_device(&relations.device(), &weights.device(), "the layer")?;
        argument.check_shape([relations.count()], [count], "the layer's number of relations")?;
        let [(of_senders, senders), (of_receivers, receivers)] = call.dense()?.ends();
        senders.check(of_senders, [relations.num_senders(), d_input], &weights)?;
        let d_receiver = root.as_ref().map_or(receivers.dims()[1], |root| root.dims()[0]);
        receivers.check(of_receivers, [relations.num_receivers(), d_receiver], &weights)?;
        let messages = relations.propagate(senders.into_dense()?, weights, self.aggregation.into())?;
        let own = root.map(|root| receivers.into_dense().map(|own| (own, root))).transpose()?;
        add_linear(messages, own, self.bias.as_ref().map(Param::val))
    }

    /// `[relations, d_input, d_output]`
    fn matrices(&self) -> Result<Tensor<3>> {
        let (weight, [bases, d_input, d_output]) = (self.weight.val(), self.weight.dims());
        let Some(comp) = &self.comp else { return Ok(weight) };
        let mixed = linear(comp.val(), weight.reshape(Shape::new([bases, d_input * d_output])), None, Epilogue::NONE)?;
        Ok(mixed.reshape(Shape::new([comp.dims()[0], d_input, d_output])))
    }
}

/// It needs edges [with relations](EdgeList::with_relations).
impl Conv for RgcnConv {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        let mut call = Call::of("RgcnConv::convolve", senders, receivers, edges)?.dense()?;
        if let Some((layer, dtype)) = call.prepare(self) {
            return Ok(layer.convolve(call.senders, call.receivers, edges)?.cast(dtype));
        }
        let relations = call.needs(edges.relations(), "relations")??;
        if let mask @ Some(_) = call.mask.take() {
            let messages = masked(edges.plain()?.senders().select(call.senders.clone().into_dense()?, 0)?, mask);
            call = Call::two(call.operation, messages, call.receivers.unwrap_or(call.senders));
        }
        self.run(call, &relations)
    }
}
