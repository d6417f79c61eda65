//! LightGCN.

use burn::config::Config;
use burn::module::{Initializer, Module, Param};
use burn::tensor::{Device, Tensor};
use burn_scatter::Result;

use super::parameters::matrix;
use crate::EdgeList;
use crate::arguments::Argument;
use crate::graphs::Norm;

/// The settings of a [`LightGcn`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct LightGcnConfig {
    /// The number of nodes: the users and the items together.
    pub nodes: usize,
    /// The width of an embedding.
    pub d_embedding: usize,
    /// The number of times that the embeddings are propagated.
    pub layers: usize,
    /// How the embeddings are initialised: by default, from Glorot's uniform distribution.
    #[config(default = "Initializer::XavierUniform { gain: 1.0 }")]
    pub initializer: Initializer,
}

impl LightGcnConfig {
    /// Makes the model, with equal weights `α` for all layers.
    pub fn init(&self, device: &Device) -> LightGcn {
        let shares = Initializer::Constant { value: 1.0 / (self.layers + 1) as f64 };
        LightGcn {
            embedding: matrix(&self.initializer, [self.nodes, self.d_embedding], device),
            alpha: shares.init([self.layers + 1], device).set_require_grad(false),
        }
    }
}

/// An embedding for each node, smoothed over the graph: `Σ α[l] (D^-½ A D^-½)^l E`, with no self-loops added.
///
/// From He et al., "LightGCN: Simplifying and Powering Graph Convolution Network for Recommendation", SIGIR 2020. As in
/// PyTorch Geometric, users and items are one set of nodes, and each edge is listed both ways. A pair's score is the
/// inner product of its two rows.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{EdgeList, LightGcnConfig};
/// # let device = Device::flex();
/// // User 0 has bought item 2, and user 1 nothing.
/// let edges = Edges::new(Tensor::from_data([0, 2], &device), Tensor::from_data([2, 0], &device), 3)?;
/// let model = LightGcnConfig::new(3, 16, 2).init(&device);
/// assert_eq!(model.forward(&EdgeList::new(edges))?.dims(), [3, 16]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Module, Debug)]
#[non_exhaustive]
pub struct LightGcn {
    /// `E`, of shape `[nodes, d_embedding]`.
    pub embedding: Param<Tensor<2>>,
    /// `α`, of shape `[layers + 1]`. It is not learnt.
    pub alpha: Param<Tensor<1>>,
}

impl LightGcn {
    /// Returns the smoothed embeddings of all nodes. It uses the edges' weights and mask.
    ///
    /// # Errors
    ///
    /// Edges that are sampled or bipartite, have the wrong number of nodes, or are on the wrong device.
    pub fn forward(&self, edges: &EdgeList) -> Result<Tensor<2>> {
        let argument = Argument { operation: "LightGcn::forward", name: "embedding" };
        let graph = edges.normalized_whole(argument.operation, Norm::AsGiven)?;
        let (mut rows, alpha) = (self.embedding.val(), self.alpha.val());
        let share = |layer| alpha.clone().narrow(0, layer, 1).unsqueeze::<2>();
        let mut sum = rows.clone() * share(0);
        for layer in 1..alpha.dims()[0] {
            rows = graph.propagate_as(argument, rows, edges.mask())?;
            sum = sum + rows.clone() * share(layer);
        }
        Ok(sum)
    }
}
