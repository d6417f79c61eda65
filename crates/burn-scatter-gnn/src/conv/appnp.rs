//! Propagation by personalised PageRank.

use burn::config::Config;
use burn::module::Module;
use burn::tensor::Tensor;
use burn_scatter::nn::{Dropout, DropoutConfig};
use burn_scatter::{DropoutModule, Reduce, Result, dropout};

use super::convolve::Conv;
use crate::arguments::Argument;
use crate::graphs::Norm;
use crate::precision::working;
use crate::{EdgeList, Features};

/// The settings of an [`Appnp`].
#[derive(Config, Debug)]
#[non_exhaustive]
pub struct AppnpConfig {
    /// The number of propagations: PyTorch Geometric's `K`.
    pub steps: usize,
    /// The fraction of the input that each propagation adds back (the teleport probability).
    pub alpha: f64,
    /// The probability of dropping an edge from a propagation during training.
    #[config(default = 0.0)]
    pub dropout: f64,
    /// Whether to add a self-loop to each node that has none. It is ignored unless `normalize` is set.
    #[config(default = true)]
    pub add_self_loops: bool,
    /// Whether the edges are normalised as a GCN's are.
    #[config(default = true)]
    pub normalize: bool,
}

impl AppnpConfig {
    /// Makes the layer, which has no parameters.
    ///
    /// # Panics
    ///
    /// If `alpha` is outside `0..=1`, or `dropout` outside `0..1`.
    pub fn init(&self) -> Appnp {
        let Self { steps, alpha, dropout, add_self_loops, normalize } = *self;
        assert!((0.0..=1.0).contains(&alpha), "AppnpConfig::init: `alpha` is {alpha}; expected a number from 0 to 1");
        let norm = Norm::of(false, Some(add_self_loops && normalize), normalize).expect("these settings agree");
        Appnp { steps, alpha, dropout: DropoutConfig::new(dropout).init(), norm }
    }
}

/// APPNP: smooths a network's predictions over the graph by repeating `x ← (1 - α) · Â x + α · input`. It needs a whole
/// graph, not a sample.
///
/// From Gasteiger, Bojchevski and Günnemann, "Predict then Propagate", ICLR 2019. As in the paper, each propagation
/// drops edges independently. In PyTorch Geometric, a dropped edge stays dropped in later propagations.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{AppnpConfig, EdgeList};
/// # let device = Device::flex();
/// let edges = EdgeList::new(Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([1, 0], &device), 2)?);
/// let smoothed = AppnpConfig::new(10, 0.5).init().forward(Tensor::<2>::from_data([[4.0], [0.0]], &device), &edges)?;
/// assert_eq!(smoothed.round().try_into_vec_as::<f32>()?, [3.0, 1.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Module, Debug)]
pub struct Appnp {
    steps: usize,
    alpha: f64,
    dropout: Dropout,
    #[module(skip)]
    norm: Norm,
}

impl Appnp {
    /// Maps `[nodes, F]` to the same shape. It uses the edges' weights and mask.
    ///
    /// # Errors
    ///
    /// Edges that are sampled or bipartite, or features with the wrong number of rows or on the wrong device.
    pub fn forward(&self, features: impl Into<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        let (argument, x) = (Argument { operation: "Appnp::forward", name: "features" }, features.into().into_dense()?);
        let (graph, dtype) = (edges.normalized_whole(argument.operation, self.norm)?, x.dtype());
        graph.check_rows(argument, &x)?;
        if x.shape().num_elements() == 0 {
            return Ok(x);
        }
        let probability = if x.is_autodiff() { self.dropout.probability() } else { 0.0 };
        let (mut rows, coefficients) = (x.cast(working(dtype)), graph.coefficients(working(dtype), edges.mask())?);
        let restart = rows.clone() * self.alpha;
        for _ in 0..self.steps {
            let sums =
                graph.edges().propagate_weighted(rows, dropout(coefficients.clone(), probability)?, Reduce::Sum)?;
            rows = sums * (1.0 - self.alpha) + restart.clone();
        }
        Ok(rows.cast(dtype))
    }
}

impl Conv for Appnp {
    fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
        let argument = Argument { operation: "Appnp::convolve", name: "receivers" };
        match receivers {
            Some(_) => Err(argument.value_error("given", "none, since APPNP works on one set of nodes")),
            None => self.forward(senders, edges),
        }
    }
}
