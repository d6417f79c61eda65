//! Edges that are checked and sorted once.

use std::sync::{Arc, OnceLock};

use burn::backend::Dispatch;
use burn::tensor::{DType, Device, Int, Tensor};

use super::call::Call;
use super::concat::concat;
use super::positions::{Sorted, gather, sort};
use super::segments::Segments;
use crate::backends::portable::is_gpu;
use crate::ops::{EdgeLists, Grouping};
use crate::primitives::to_i32;
use crate::{Error, Result};

/// Directed edges that are checked and sorted once, to serve many calls.
///
/// Each edge goes from a *sender* node to a *receiver* node. The message-passing methods read nothing back from the
/// device. They make no tensor of edges × features, except the gradient of an input of that shape.
///
/// `Edges` are cheap to clone, and work with tensors with or without autodiff. Only gradients need the edges sorted by
/// sender, so that order is built on first use.
///
/// ```
/// # use burn::tensor::{Device, Int, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let senders = Tensor::<1, Int>::from_data([0, 1, 2], &device);
/// let receivers = Tensor::<1, Int>::from_data([2, 2, 0], &device);
/// let edges = Edges::new(senders, receivers, 3)?;
/// let x = Tensor::<2>::from_data([[1.0], [2.0], [4.0]], &device);
/// let sums = edges.propagate(x, Reduce::Sum)?;
/// assert_eq!(sums.try_into_vec_as::<f32>()?, [4.0, 0.0, 3.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Edges {
    senders: End,
    receivers: End,
    /// The number of self-loops, where [`Self::with_self_loops`] needs it and it is known.
    pub(super) loops: Option<usize>,
    sampling_weights: Option<Arc<Tensor<1>>>,
}

/// The edges in CSR form, by one of their ends.
#[derive(Clone, Debug)]
struct End {
    segments: Segments,
    /// The other ends, in this end's order.
    neighbors: Arc<OnceLock<Tensor<1, Int>>>,
}

impl End {
    fn sorted(&self, other: &Self) -> Grouping<Dispatch> {
        let neighbors = || gather(other.segments.slots().clone(), self.segments.sorted().order.clone());
        self.segments.grouping_with(self.neighbors.get_or_init(neighbors))
    }
}

impl Edges {
    /// Edges from `senders[e]` to `receivers[e]`, among `nodes` nodes.
    ///
    /// # Errors
    ///
    /// A node outside `0..nodes`, or lists of different lengths or on different devices.
    pub fn new(senders: Tensor<1, Int>, receivers: Tensor<1, Int>, nodes: usize) -> Result<Self> {
        Self::checked("Edges::new", senders, receivers, [nodes, nodes])
    }

    /// Edges from one set of nodes to another.
    ///
    /// # Errors
    ///
    /// The errors of [`Edges::new`].
    pub fn bipartite(
        senders: Tensor<1, Int>,
        receivers: Tensor<1, Int>,
        num_senders: usize,
        num_receivers: usize,
    ) -> Result<Self> {
        Self::checked("Edges::bipartite", senders, receivers, [num_senders, num_receivers])
    }

    /// [`bipartite`](Self::bipartite) for lists of one length whose nodes are known to be in range, so that nothing is read
    /// back. [`with_self_loops`](Self::with_self_loops) reads nothing either if the number of `loops` is given.
    #[doc(hidden)]
    pub fn unchecked(ends: [Tensor<1, Int>; 2], counts: [usize; 2], loops: Option<usize>) -> Result<Self> {
        let call = Call::new("Edges::bipartite", &ends[0].device())?;
        let [senders, receivers] = [0, 1].map(|at| {
            call.check_positions(&"the set of nodes", &[counts[at]])?;
            let slots = call.integers("senders", ends[at].clone())?.into_dispatch();
            Ok(Segments::from_parts(
                call.site.clone(),
                Tensor::from_dispatch(to_i32::<Dispatch>(slots)),
                counts[at],
                None,
            ))
        });
        let edges = Self::from_ends(senders?, receivers?);
        edges.receivers.sorted(&edges.senders);
        Ok(edges.with_loops(loops.filter(|_| is_gpu(&call.site.home) && counts[0] == counts[1])))
    }

    /// Several graphs as one, with each part's nodes and edges numbered after the earlier parts'.
    ///
    /// This reads nothing back from the device. It reuses each part's sorted order, so graphs that were used before are
    /// not sorted again.
    ///
    /// # Errors
    ///
    /// No parts, or parts on different devices.
    pub fn concat<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        const OPERATION: &str = "Edges::concat";
        let parts = Vec::from_iter(parts);
        let (senders, receivers): (Vec<_>, Vec<_>) =
            parts.iter().map(|part| (part.senders(), part.receivers())).unzip();
        let empty = || Error::value(OPERATION, "parts", "empty", "at least one part");
        let call = senders.first().ok_or_else(empty)?.call(OPERATION);
        senders.iter().try_for_each(|part| call.check_device("parts", &part.device()))?;
        let loops = parts.iter().map(|part| part.loops).sum();
        let sampling_weights = parts.iter().any(|part| part.sampling_weights.is_some()).then(|| {
            let ones = |part: &Self| Tensor::ones([part.len()], (&part.device(), DType::F32));
            let filled = parts.iter().filter(|part| !part.is_empty());
            Tensor::cat(filled.map(|part| part.sampling_weights().unwrap_or_else(|| ones(part))).collect(), 0).into()
        });
        Ok(Self { loops, sampling_weights, ..Self::from_ends(concat(&call, &senders)?, concat(&call, &receivers)?) })
    }

    /// Marks these edges as a sample of a larger graph's, in which edge `e` stands for `weights[e]` edges.
    ///
    /// The layers of `burn-scatter-gnn` and [`Relations`](crate::Relations) apply these weights to their sums and
    /// degrees. The methods of `Edges` ignore them, because a sum after a softmax must not be rescaled. The result of
    /// [`with_self_loops`](Self::with_self_loops) has no sampling weights.
    ///
    /// # Errors
    ///
    /// Weights of another length or on another device.
    pub fn with_sampling_weights(self, weights: Tensor<1>) -> Result<Self> {
        let call = self.senders().call("Edges::with_sampling_weights");
        call.check_shape("weights", &weights.dims(), &[self.len()], "with one weight for each edge")?;
        call.check_device("weights", &weights.device())?;
        let sampling_weights = (!self.is_empty()).then(|| weights.without_autodiff().cast(DType::F32).into());
        Ok(Self { sampling_weights, ..self })
    }

    /// The weights from [`with_sampling_weights`](Self::with_sampling_weights), in f32. It is `None` if none were given
    /// or there are no edges.
    pub fn sampling_weights(&self) -> Option<Tensor<1>> {
        self.sampling_weights.as_deref().cloned()
    }

    /// The number of edges.
    pub fn len(&self) -> usize {
        self.senders().len()
    }

    /// Whether there are no edges.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The edges, grouped by the node that they leave.
    pub fn senders(&self) -> &Segments {
        &self.senders.segments
    }

    /// The edges, grouped by the node that they reach.
    pub fn receivers(&self) -> &Segments {
        &self.receivers.segments
    }

    /// The device, without autodiff.
    pub fn device(&self) -> Device {
        self.senders().device()
    }

    /// Whether the device is a GPU. A layer can use this to prefer fewer kernel launches over less arithmetic.
    pub fn is_on_gpu(&self) -> bool {
        is_gpu(&self.device())
    }

    /// The edges sorted by both ends, for the [extension traits](crate::ops) on `Dispatch`.
    pub fn edge_lists(&self) -> EdgeLists<Dispatch> {
        self.lists(true, true)
    }

    /// The same edges on another device.
    ///
    /// # Errors
    ///
    /// A size that exceeds that device's limits.
    pub fn to_device(&self, device: &Device) -> Result<Self> {
        let call = Call::new("Edges::to_device", device)?;
        let edges = Self::from_ends(self.senders().moved(&call)?, self.receivers().moved(&call)?);
        let loops = self.loops.map_or_else(|| edges.count_loops(&call), |loops| Ok(Some(loops)))?;
        let sampling_weights = self.sampling_weights().map(|weights| weights.to_device(&call.site.home).into());
        Ok(Self { loops, sampling_weights, ..edges })
    }

    pub(super) fn lists(&self, by_sender: bool, by_receiver: bool) -> EdgeLists<Dispatch> {
        let list = |end: &End, other, sorted| if sorted { end.sorted(other) } else { end.segments.unsorted() };
        EdgeLists {
            senders: list(&self.senders, &self.receivers, by_sender),
            receivers: list(&self.receivers, &self.senders, by_receiver),
        }
    }

    pub(super) fn is_sorted_by_receiver(&self) -> bool {
        self.receivers.neighbors.get().is_some()
    }

    fn checked(
        operation: &'static str,
        senders: Tensor<1, Int>,
        receivers: Tensor<1, Int>,
        [num_senders, num_receivers]: [usize; 2],
    ) -> Result<Self> {
        let call = Call::new(operation, &senders.device())?;
        call.check_shape("receivers", &receivers.dims(), &senders.dims(), "the shape of `senders`")?;
        let edges = Self::from_ends(
            Segments::checked(&call, "senders", senders, num_senders)?,
            Segments::checked(&call, "receivers", receivers, num_receivers)?,
        );
        let loops = edges.count_loops(&call)?;
        edges.receivers.sorted(&edges.senders);
        Ok(edges.with_loops(loops))
    }

    /// The number of self-loops, if the edges are on a GPU and among one set of nodes. It is read back.
    fn count_loops(&self, call: &Call) -> Result<Option<usize>> {
        if !is_gpu(&call.site.worker) || self.senders().num_slots() != self.receivers().num_slots() {
            return Ok(None);
        }
        let others = if self.is_empty() { 0 } else { call.read_integers(self.loops_last().offsets)?[1] as usize };
        Ok(Some(self.len() - others))
    }

    /// A stable sort by whether an edge is a self-loop.
    pub(super) fn loops_last(&self) -> Sorted {
        let distances = self.senders().slots().clone() - self.receivers().slots().clone();
        sort(distances.abs().clamp_max(1).neg() + 1, 2)
    }

    pub(super) fn from_ends(senders: Segments, receivers: Segments) -> Self {
        let end = |segments| End { segments, neighbors: Arc::default() };
        Self { senders: end(senders), receivers: end(receivers), loops: None, sampling_weights: None }
    }

    /// For edges that are listed by receiver.
    pub(super) fn in_order(senders: Segments, receivers: Segments) -> Self {
        let mut edges = Self::from_ends(senders, receivers);
        edges.receivers.neighbors = Arc::new(edges.senders().slots().clone().into());
        edges
    }

    pub(super) fn with_loops(self, loops: Option<usize>) -> Self {
        Self { loops, ..self }
    }
}
