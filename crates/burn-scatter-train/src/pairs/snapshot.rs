//! The part of a graph that some examples may see.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use burn_scatter_data::Graph;

use super::{Neighbours, Sides};

/// The edges that train, or with times those before some period.
pub struct Snapshot {
    /// With times, a node's own time is that of its first edge.
    pub graph: Arc<Graph>,
    /// The same, where each source also hears of its own edges in that period, up to the moment that it is asked at. Only a
    /// model's last layer takes it, so that no source learns of another's.
    pub histories: Option<Arc<Graph>>,
    /// The targets that exist, ascending.
    pub targets: Vec<u32>,
    sides: Sides,
    neighbours: OnceLock<Neighbours>,
}

impl Snapshot {
    /// Of the `whole` graph's edges with these ids, and of those that are `revealed` to their receivers.
    pub fn new(whole: &Graph, edges: &[u32], revealed: &[u32], sides: &Sides) -> Result<Arc<Self>> {
        let (mut graph, mut targets) = (whole.select_edges(edges)?, Vec::from_iter(sides.targets.clone()));
        if let Some(births) = births(&graph) {
            targets.retain(|&node| births[node as usize] < i64::MAX);
            graph = Graph::from_sets(vec![graph.nodes().clone().with_times(&births)?], graph.edge_sets().to_vec())?;
        }
        let histories =
            (!revealed.is_empty()).then(|| whole.select_edges(&[edges, revealed].concat())).transpose()?.map(Arc::new);
        Ok(Self { graph: graph.into(), histories, targets, sides: sides.clone(), neighbours: OnceLock::new() }.into())
    }

    pub fn neighbours(&self) -> &Neighbours {
        let all = || Neighbours::new(self.graph.edges(), &self.sides);
        self.neighbours
            .get_or_init(|| self.histories.iter().fold(all(), |all, graph| all.with_histories(graph.edges())))
    }

    /// Whether the ends of a link exist before this time. A source of its own kind need not, since it asks.
    pub fn has(&self, [source, target]: [u32; 2], time: i64) -> bool {
        let exists = |node: u32| self.graph.nodes().times().is_none_or(|births| births[node as usize] < time);
        exists(target) && (self.sides.has_two_kinds() || exists(source))
    }
}

/// The time of each node's first edge, if the edges have times.
fn births(graph: &Graph) -> Option<Vec<i64>> {
    let (csr, mut births) = (graph.edges().csr(), vec![i64::MAX; graph.num_nodes()]);
    let times = csr.times.as_ref()?;
    for (receiver, at) in (0..births.len()).flat_map(|node| csr.edges_into(node as u32).map(move |at| (node, at))) {
        [receiver, csr.senders[at] as usize].into_iter().for_each(|node| births[node] = births[node].min(times[at]));
    }
    Some(births)
}
