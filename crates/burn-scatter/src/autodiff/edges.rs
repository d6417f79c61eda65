//! The backward passes of `propagate` and `edge_dot`. Each is made of the other.

use burn::backend::TensorMetadata;
use burn::backend::tensor::{FloatTensor, IntTensor};

use super::node::{Parent, Rule};
use crate::Reduce;
use crate::executor::{Execute, Note, Primitives};
use crate::ops::EdgeLists;

/// The parents are `x` and, perhaps, the weights.
#[derive(Clone, Debug)]
pub struct PropagateRule<B: Execute> {
    pub edges: EdgeLists<B>,
    pub senders: usize,
    /// Absent for a sum.
    pub sharers: Option<IntTensor<B>>,
    /// The output of a minimum or maximum.
    pub extrema: Option<FloatTensor<B>>,
}

impl<B: Execute> Rule<B> for PropagateRule<B> {
    fn gradients(self, upstream: FloatTensor<B>, parents: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        let (x, weight) = (&parents[0], parents.get(1));
        let shares = match self.sharers {
            Some(sharers) => Primitives::<B>::share(upstream, sharers),
            None => upstream,
        };
        let weight_gradient = weight.and_then(|weight| {
            weight.gradient(|| {
                let per_head = weight.value().rank() == 2;
                let gate = self.extrema.clone().map(|extrema| [weight.value(), extrema]);
                Primitives::edge_dot(x.value(), shares.clone(), &self.edges, per_head, gate)
            })
        });
        let x_gradient = x.gradient(|| {
            let (weight, edges) = (weight.map(Parent::value), reversed(self.edges));
            match self.extrema {
                Some(extrema) => Primitives::extremum_gradient([x.value(), extrema, shares], weight, edges),
                None => sum_along(shares, weight, edges, self.senders),
            }
        });
        vec![x_gradient, weight_gradient]
    }
}

#[derive(Clone, Debug)]
pub struct EdgeDotRule<B: Execute> {
    pub edges: EdgeLists<B>,
    pub senders: usize,
    pub receivers: usize,
}

impl<B: Execute> Rule<B> for EdgeDotRule<B> {
    fn gradients(self, upstream: FloatTensor<B>, parents: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        let (x, y) = (&parents[0], &parents[1]);
        let weight = Some(upstream);
        vec![
            x.gradient(|| sum_along(y.value(), weight.clone(), reversed(self.edges.clone()), self.senders)),
            y.gradient(|| sum_along(x.value(), weight, self.edges, self.receivers)),
        ]
    }
}

fn sum_along<B: Execute>(
    x: FloatTensor<B>,
    weight: Option<FloatTensor<B>>,
    edges: EdgeLists<B>,
    size: usize,
) -> FloatTensor<B> {
    Primitives::propagate(x, weight, edges, size, Reduce::Sum, Note::None).0
}

fn reversed<B: Execute>(edges: EdgeLists<B>) -> EdgeLists<B> {
    EdgeLists { senders: edges.receivers, receivers: edges.senders }
}
