//! The `graph` file: a dict from every node to the list of its neighbours.

use crate::Graph;
use crate::edge_list::Edge;
use crate::pickle::{Pickle, Value};

/// The edges are sorted, in both directions, with no repeats or self-loops.
pub(super) fn parse(bytes: &[u8]) -> Result<Graph, String> {
    let pickle = Pickle::parse(bytes)?;
    let lists = pickle.dict(pickle.root, "it")?;
    // The number of keys rather than the largest id, so that the file's size bounds it.
    let nodes = lists.len();
    let node_id = |value: Value| match value.unsigned("a node id")? {
        id if (id as usize) < nodes => Ok(id),
        id => Err(format!("node {id} is out of range for {nodes} neighbour lists")),
    };

    let mut listed = vec![false; nodes];
    let mut edges = Vec::new();
    for &[key, neighbours] in lists {
        let sender = node_id(key)?;
        if std::mem::replace(&mut listed[sender as usize], true) {
            return Err(format!("node {sender} has two neighbour lists"));
        }
        for &neighbour in pickle.list(neighbours, "a dict value")? {
            let receiver = node_id(neighbour)?;
            if receiver != sender {
                edges.push(Edge { receiver, sender });
            }
        }
    }
    edges.sort_unstable();
    edges.dedup();

    // The published lists are symmetric, so adding a missing direction would hide damage.
    if let Some(Edge { receiver, sender }) = edges.iter().find(|edge| edges.binary_search(&edge.reversed()).is_err()) {
        return Err(format!("node {sender} lists node {receiver}, which does not list it back"));
    }
    let (senders, receivers): (_, Vec<_>) = edges.iter().map(|edge| (edge.sender, edge.receiver)).unzip();
    Graph::new(senders, &receivers, nodes).map_err(|error| error.cause)
}
