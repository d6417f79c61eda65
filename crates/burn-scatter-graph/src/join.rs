//! Several graphs side by side as one.

use crate::error::Operation;
use crate::{Csr, EdgeSet, Error, Graph, NodeSet, Table};

impl Graph {
    /// Joins graphs into their disjoint union. Each part's nodes and edges are numbered after those of the parts before
    /// it. The edges are not sorted again.
    ///
    /// # Errors
    ///
    /// There are no parts, or the parts differ in their sets, feature widths, or the presence of weights or times. The
    /// result may have at most about 4 billion (2³² − 2) nodes or edges.
    pub fn join<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Result<Self, Error> {
        let (operation, parts) = (Operation("Graph::join"), Vec::from_iter(parts));
        let first = parts.first().ok_or_else(|| operation.error("there are no graphs".into()))?;
        if let Some(at) = parts.iter().position(|part| !layout(part).eq(layout(first))) {
            let [found, expected] = [parts[at], first].map(|part| Vec::from_iter(layout(part)));
            return Err(operation.error(format!("graph {at} has {found:?}, but the first has {expected:?}")));
        }
        let total = |count: fn(&Self) -> usize| parts.iter().map(|part| count(part)).sum();
        operation.check_size(total(Self::num_nodes), total(Self::num_edges))?;
        let nodes = (0..first.nodes.len()).map(|at| nodes(parts.iter().map(|part| &part.nodes[at]).collect()));
        let edges = (0..first.edges.len()).map(|at| edges(parts.iter().map(|part| &part.edges[at]).collect()));
        Ok(Self { nodes: nodes.collect(), edges: edges.collect() })
    }
}

/// What sets must have in common to be joined.
#[derive(Debug, PartialEq)]
enum Layout<'a> {
    Nodes { name: &'a str, features: usize, times: bool },
    Edges { name: &'a str, between: [&'a str; 2], features: Option<usize>, weights: bool, times: bool },
}

fn layout(graph: &Graph) -> impl Iterator<Item = Layout<'_>> {
    let nodes = graph.nodes.iter().map(|NodeSet { name, features, times }| Layout::Nodes {
        name,
        features: features.width(),
        times: times.is_some(),
    });
    nodes.chain(graph.edges.iter().map(|set| Layout::Edges {
        name: set.name(),
        between: set.node_sets(),
        features: set.features().map(|features| features.width()),
        weights: set.csr.weights.is_some(),
        times: set.csr.times.is_some(),
    }))
}

fn nodes(parts: Vec<&NodeSet>) -> NodeSet {
    NodeSet {
        name: parts[0].name.clone(),
        features: Table::stack(parts.iter().map(|part| &*part.features).collect()).into(),
        times: chained(parts.iter().map(|part| &part.times)),
    }
}

fn edges(parts: Vec<&EdgeSet>) -> EdgeSet {
    let (mut offsets, mut senders, mut ends) = (vec![0], Vec::new(), parts[0].ends.clone().map(|(name, _)| (name, 0)));
    let mut ids = parts.iter().any(|part| part.csr.ids.is_some()).then(Vec::new);
    for part in &parts {
        let (first_edge, first_sender) = (senders.len() as u32, ends[0].1 as u32);
        offsets.extend(part.csr.offsets[1..].iter().map(|offset| first_edge + offset));
        senders.extend(part.csr.senders.iter().map(|sender| first_sender + sender));
        ids.iter_mut().for_each(|ids| ids.extend((0..part.count() as u32).map(|at| first_edge + part.csr.id(at))));
        ends.iter_mut().zip(&part.ends).for_each(|(end, own)| end.1 += own.1);
    }
    let weights = chained(parts.iter().map(|part| &part.csr.weights));
    let csr = Csr { offsets, senders, ids, weights, times: chained(parts.iter().map(|part| &part.csr.times)) };
    let features = parts.iter().map(|part| part.features.as_deref()).collect::<Option<_>>();
    let features = features.map(|tables| Table::stack(tables).into());
    EdgeSet { name: parts[0].name.clone(), ends, csr, features, degrees: Default::default() }
}

fn chained<'a, T: Copy + 'a>(lists: impl Iterator<Item = &'a Option<Vec<T>>>) -> Option<Vec<T>> {
    lists.map(Option::as_deref).collect::<Option<Vec<_>>>().map(|lists| lists.concat())
}
