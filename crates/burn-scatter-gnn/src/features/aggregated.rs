//! Input features that are aggregated once, for all epochs.

use burn::module::{Module, Param};
use burn::tensor::{DType, Tensor};
use burn_scatter::{Edges, Result};

use crate::arguments::Argument;
use crate::graphs::Norm;
use crate::messages::propagate;
use crate::precision::{working, working_copy};
use crate::{Aggregation, GcnGraph};

/// Constant input features that are aggregated once, so that a first GCN or GraphSAGE layer need not aggregate them in
/// every training step.
///
/// Use it only if the model applies no dropout to its input. It is cheap to clone, and works with and without autodiff.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{Aggregated, Aggregation, SageConvConfig};
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 1], &device), Tensor::from_data([2, 2], &device), 3)?;
/// let input = Aggregated::sage(Tensor::ones([3, 5], &device), &edges, Aggregation::Mean)?;
/// let layer = SageConvConfig::new(5, 16).init(&device);
/// assert_eq!(layer.forward_aggregated(&input).dims(), [3, 16]);
/// # Ok::<(), burn_scatter::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Aggregated {
    /// In the dtype that layers work in.
    pub(crate) neighbors: Tensor<2>,
    pub(crate) origin: Origin,
    /// That of the features as they were given.
    dtype: DType,
}

/// The kind of layer that features were aggregated for.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a model has one")]
pub enum Origin {
    Gcn(Norm),
    Sage { aggregation: Aggregation, own: Tensor<2> },
}

impl Aggregated {
    /// Aggregates `features` for [`GcnConv::forward_aggregated`](crate::GcnConv::forward_aggregated).
    ///
    /// # Errors
    ///
    /// Features or edge weights that need a gradient, or features of another length or device than the graph.
    pub fn gcn(features: Tensor<2>, graph: &GcnGraph) -> Result<Self> {
        const OPERATION: &str = "Aggregated::gcn";
        let features = constant(Argument { operation: OPERATION, name: "features" }, features)?;
        let dtype = features.dtype();
        let neighbors = graph.propagate_masked(features.cast(working(dtype)), None)?;
        let neighbors = constant(Argument { operation: OPERATION, name: "graph" }, neighbors)?;
        Ok(Self { neighbors, origin: Origin::Gcn(graph.norm()), dtype })
    }

    /// Aggregates `features` for [`SageConv::forward_aggregated`](crate::SageConv::forward_aggregated). `aggregation`
    /// must be the same as the layer's.
    ///
    /// # Errors
    ///
    /// Features that need a gradient or have another length or device than the edges, or bipartite edges.
    pub fn sage(features: Tensor<2>, edges: &Edges, aggregation: Aggregation) -> Result<Self> {
        const OPERATION: &str = "Aggregated::sage";
        Argument { operation: OPERATION, name: "edges" }.one_node_set(edges)?;
        let own = constant(Argument { operation: OPERATION, name: "features" }, features)?;
        let (dtype, own) = (own.dtype(), own.clone().cast(working(own.dtype())));
        let neighbors = propagate(edges, own.clone(), None, aggregation.into())?;
        Ok(Self { neighbors, origin: Origin::Sage { aggregation, own }, dtype })
    }

    /// Applies a layer, or its [working copy](crate::precision), which `apply` gives these features to.
    pub(crate) fn apply<M: Module>(
        &self,
        (argument, layer, weight): (Argument, &M, &Param<Tensor<2>>),
        apply: impl FnOnce(&M) -> Result<Tensor<2>>,
    ) -> Result<Tensor<2>> {
        let Some(layer) = working_copy(layer, self.dtype) else {
            return argument.check_dtype(self.dtype, weight.val().dtype(), "the layer").and_then(|()| apply(layer));
        };
        Ok(apply(&layer)?.cast(self.dtype))
    }

    /// For a layer that is not the one it was made for.
    pub(crate) fn refusal(&self, argument: Argument, expected: &str) -> burn_scatter::Error {
        let made_for = match &self.origin {
            Origin::Gcn(_) => "a GCN".into(),
            Origin::Sage { aggregation, .. } => format!("GraphSAGE with {aggregation:?}"),
        };
        argument.value_error(format!("aggregated for {made_for}"), format!("features aggregated for {expected}"))
    }
}

fn constant(argument: Argument, tensor: Tensor<2>) -> Result<Tensor<2>> {
    match tensor.is_tracked() {
        true => Err(argument.value_error("tracked by autodiff", "a constant, since no gradient would reach it")),
        false => Ok(tensor.without_autodiff()),
    }
}
