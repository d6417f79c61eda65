//! Gives every node one self-loop, if possible without reading from a GPU, whose queue that would stall.

use burn::tensor::{DType, Tensor};

use super::call::Call;
use super::positions::{gather, upload};
use super::segments::Segments;
use crate::{Edges, Result};

impl Edges {
    /// Gives every node exactly one self-loop. The result lists the other edges first, in their order, and then the
    /// loops.
    ///
    /// On a GPU it reads nothing back, unless the edges come from a neighbour search.
    ///
    /// # Errors
    ///
    /// Edges between sets of different sizes, or a size that exceeds the device's limits.
    pub fn with_self_loops(&self) -> Result<Self> {
        let (call, nodes) = (self.senders().call("Edges::with_self_loops"), self.senders().num_slots());
        if nodes != self.receivers().num_slots() {
            let found = format!("from {nodes} nodes to {}", self.receivers().num_slots());
            return Err(call.value_error("self", found, "edges among one set of nodes"));
        }
        if let Some(loops) = self.loops.filter(|_| nodes > 0) {
            return on_device(&call, self, loops);
        }
        let read = |ends: &Segments| call.read_positions(ends.slots());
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
    let places = (loops > 0 && kept > 0).then(|| edges.loops_last().order.narrow(0, 0, kept));
    let own = upload(0..nodes, &call.site);
    let end = |given: &Segments| {
        let others = places.iter().cloned().fold(given.slots().clone(), gather);
        let slots = if kept == 0 { own.clone() } else { Tensor::cat(vec![others, own.clone()], 0) };
        Segments::from_parts(call.site.clone(), slots, nodes, None)
    };
    Ok(Edges::from_ends(end(edges.senders()), end(edges.receivers())).with_loops(Some(nodes)))
}
