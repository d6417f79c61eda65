//! Input features that are aggregated once, for all epochs.

use burn::tensor::Tensor;
use burn_scatter::{Edges, Result};

use crate::arguments::Argument;
use crate::{Aggregation, GcnGraph};

/// Constant features with what a first layer would aggregate of them in every step.
///
/// It serves a model that applies no dropout to its input. It is cheap to clone, and serves layers with and
/// without autodiff alike.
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
    pub(crate) neighbors: Tensor<2>,
    pub(crate) origin: Origin,
}

/// The kind of layer that features were aggregated for.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a model has one")]
pub enum Origin {
    Gcn,
    Sage { aggregation: Aggregation, own: Tensor<2> },
}

impl Aggregated {
    /// For [`GcnConv::forward_aggregated`](crate::GcnConv::forward_aggregated).
    ///
    /// # Errors
    ///
    /// Features or edge weights that need a gradient, or features of another length or device than the graph.
    pub fn gcn(features: Tensor<2>, graph: &GcnGraph) -> Result<Self> {
        const OPERATION: &str = "Aggregated::gcn";
        let features = constant(Argument { operation: OPERATION, name: "features" }, features)?;
        let neighbors = constant(Argument { operation: OPERATION, name: "graph" }, graph.propagate(features, None)?)?;
        Ok(Self { neighbors, origin: Origin::Gcn })
    }

    /// For [`SageConv::forward_aggregated`](crate::SageConv::forward_aggregated) of a layer with this aggregation.
    ///
    /// # Errors
    ///
    /// Features that need a gradient or have another length or device than the edges, or bipartite edges.
    pub fn sage(features: Tensor<2>, edges: &Edges, aggregation: Aggregation) -> Result<Self> {
        const OPERATION: &str = "Aggregated::sage";
        Argument { operation: OPERATION, name: "edges" }.one_node_set(edges)?;
        let own = constant(Argument { operation: OPERATION, name: "features" }, features)?;
        Ok(Self {
            neighbors: edges.propagate(own.clone(), aggregation.into())?,
            origin: Origin::Sage { aggregation, own },
        })
    }

    /// For a layer that is not the one it was made for.
    pub(crate) fn refusal(&self, argument: Argument, expected: &str) -> burn_scatter::Error {
        let made_for = match &self.origin {
            Origin::Gcn => "a GCN".into(),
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
