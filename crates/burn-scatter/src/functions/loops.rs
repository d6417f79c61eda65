//! Gives every node one self-loop, if possible without reading from a GPU, whose queue that would stall.

use burn::tensor::{DType, Tensor};

use super::call::Call;
use super::positions::{Sorted, gather, sort, upload};
use super::segments::Segments;
use crate::backends::portable::is_gpu;
use crate::{Edges, Result};

/// The number of self-loops, if the edges are on a GPU and among one set of nodes. It is read back.
pub(super) fn count(call: &Call, edges: &Edges) -> Result<Option<usize>> {
    if !is_gpu(&call.site.worker) || edges.senders().num_slots() != edges.receivers().num_slots() {
        return Ok(None);
    }
    let others = if edges.is_empty() { 0 } else { call.read_integers(loops_last(edges).offsets)?[1] as usize };
    Ok(Some(edges.len() - others))
}

impl Edges {
    /// The edges that are no self-loops, in their order, and then one loop for each node.
    ///
    /// On a GPU it reads nothing back, unless the edges come from a neighbour search.
    ///
    /// # Errors
    ///
    /// Edges between sets of different sizes, or a size past the device's limits.
    pub fn with_self_loops(&self) -> Result<Self> {
        let (call, nodes) = (self.senders().call("Edges::with_self_loops"), self.senders().num_slots());
        if nodes != self.receivers().num_slots() {
            let found = format!("from {nodes} nodes to {}", self.receivers().num_slots());
            return Err(call.value_error("self", found, "edges among one set of nodes"));
        }
        if let Some(loops) = self.loops.filter(|_| nodes > 0) {
            return on_device(&call, self, loops);
        }
        let read = |ends: &Segments| match self.is_empty() {
            true => Result::<Vec<i32>>::Ok(Vec::new()),
            false => Ok(call.read(ends.slots().clone())?.iter().collect()),
        };
        let others = read(self.senders())?.into_iter().zip(read(self.receivers())?).filter(|(from, to)| from != to);
        let (senders, receivers): (Vec<_>, Vec<_>) = others.chain((0..nodes as i32).map(|node| (node, node))).unzip();
        let [senders, receivers] =
            [senders, receivers].map(|ends| Tensor::from_data(ends.as_slice(), (&self.device(), DType::I32)));
        Self::new(senders, receivers, nodes)
    }
}

/// For edges with this number of `loops`.
fn on_device(call: &Call, edges: &Edges, loops: usize) -> Result<Edges> {
    let nodes = edges.senders().num_slots();
    let kept = edges.len() - loops;
    call.check_positions(&"the list of edges", &[kept + nodes])?;
    let places = (loops > 0 && kept > 0).then(|| loops_last(edges).order.narrow(0, 0, kept));
    let own = upload(0..nodes, &call.site);
    let end = |given: &Segments| {
        let others = places.iter().cloned().fold(given.slots().clone(), gather);
        let slots = if kept == 0 { own.clone() } else { Tensor::cat(vec![others, own.clone()], 0) };
        Segments::from_parts(call.site.clone(), slots, nodes, None)
    };
    Ok(Edges::from_ends(end(edges.senders()), end(edges.receivers())).with_loops(Some(nodes)))
}

/// The order and the offsets of a stable sort by whether an edge is a self-loop.
fn loops_last(edges: &Edges) -> Sorted {
    let distances = edges.senders().slots().clone() - edges.receivers().slots().clone();
    let is_loop = distances.abs().clamp_max(1).neg() + 1;
    sort(is_loop, 2)
}
