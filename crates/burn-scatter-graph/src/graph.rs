//! Node sets and the edge sets between them.

use std::sync::Arc;

use crate::error::Operation;
use crate::{EdgeSet, Error, NodeSet, Table};

/// A graph in main memory: named sets of nodes, and named sets of edges between them.
///
/// A *plain* graph has one node set and one edge set. Methods such as [`nodes`](Self::nodes()) and
/// [`with_weights`](Self::with_weights), which do not name a set, need a plain graph.
///
/// Cloning a graph copies its edges, but shares its feature tables.
#[derive(Debug, Clone, PartialEq)]
pub struct Graph {
    pub(crate) nodes: Vec<NodeSet>,
    pub(crate) edges: Vec<EdgeSet>,
}

/// The plain graph without nodes.
impl Default for Graph {
    fn default() -> Self {
        Self::new(Vec::new(), &[], 0).expect("no list is out of range")
    }
}

impl Graph {
    /// Creates a plain graph with `nodes` nodes, in which edge `e` goes from `senders[e]` to `receivers[e]`.
    ///
    /// List an undirected edge in both directions. The two sets are named `nodes` and `edges`.
    ///
    /// # Errors
    ///
    /// The lists differ in length, a node is outside `0..nodes`, or there are more than about 4 billion (2³² − 2) nodes
    /// or edges.
    pub fn new(senders: Vec<u32>, receivers: &[u32], nodes: usize) -> Result<Self, Error> {
        let ends = ["nodes"; 2].map(|name| (name.into(), nodes));
        let edges = EdgeSet::checked(Operation("Graph::new"), "edges".into(), ends, senders, receivers)?;
        Ok(Self { nodes: vec![NodeSet::new("nodes", nodes)], edges: vec![edges] })
    }

    /// Creates a graph from any number of node sets and edge sets.
    ///
    /// # Errors
    ///
    /// Two node sets or two edge sets have the same name, or an edge set refers to a node set that is not in `nodes`.
    pub fn from_sets(nodes: Vec<NodeSet>, edges: Vec<EdgeSet>) -> Result<Self, Error> {
        let operation = Operation("Graph::from_sets");
        for mut names in [Vec::from_iter(nodes.iter().map(NodeSet::name)), edges.iter().map(EdgeSet::name).collect()] {
            names.sort_unstable();
            if let Some([name, _]) = names.array_windows().find(|[a, b]| a == b) {
                return Err(operation.error(format!("two sets are named `{name}`")));
            }
        }
        for (set, (name, count)) in edges.iter().flat_map(|set| set.ends.iter().map(move |end| (set.name(), end))) {
            operation.ensure(nodes.iter().any(|nodes| (&nodes.name, nodes.count()) == (name, *count)), || {
                format!("the edges `{set}` need a set of {count} nodes named `{name}`")
            })?;
        }
        Ok(Self { nodes, edges })
    }

    /// All sets of nodes.
    pub fn node_sets(&self) -> &[NodeSet] {
        &self.nodes
    }

    /// All sets of edges.
    pub fn edge_sets(&self) -> &[EdgeSet] {
        &self.edges
    }

    /// The set of nodes with this name, or an error that lists the names.
    pub fn node_set(&self, name: &str) -> Result<&NodeSet, Error> {
        Ok(&self.nodes[Operation("Graph::node_set").find(name, self.nodes.iter().map(NodeSet::name))?])
    }

    /// The set of edges with this name, or an error that lists the names.
    pub fn edge_set(&self, name: &str) -> Result<&EdgeSet, Error> {
        Ok(&self.edges[Operation("Graph::edge_set").find(name, self.edges.iter().map(EdgeSet::name))?])
    }

    /// The number of nodes in all sets.
    pub fn num_nodes(&self) -> usize {
        self.nodes.iter().map(NodeSet::count).sum()
    }

    /// The number of edges in all sets.
    pub fn num_edges(&self) -> usize {
        self.edges.iter().map(EdgeSet::count).sum()
    }

    /// The only node set and the only edge set. If the graph is not plain, returns an error that names `operation`.
    pub fn plain(&self, operation: &'static str) -> Result<(&NodeSet, &EdgeSet), Error> {
        if let ([nodes], [edges]) = (&self.nodes[..], &self.edges[..]) {
            return Ok((nodes, edges));
        }
        let (nodes, edges) = (self.nodes.len(), self.edges.len());
        let cause = format!("the graph has {nodes} sets of nodes and {edges} of edges; expected one of each");
        Err(Operation(operation).error(cause))
    }

    /// The only node set. Panics if the graph is not plain.
    #[track_caller]
    pub fn nodes(&self) -> &NodeSet {
        self.plain("Graph::nodes").unwrap_or_else(|error| panic!("{error}")).0
    }

    /// The only edge set. Panics if the graph is not plain.
    #[track_caller]
    pub fn edges(&self) -> &EdgeSet {
        self.plain("Graph::edges").unwrap_or_else(|error| panic!("{error}")).1
    }

    /// The node features. Panics if the graph is not plain.
    #[track_caller]
    pub fn features(&self) -> &Arc<Table> {
        self.nodes().features()
    }

    /// Sets the node features of a plain graph. See [`NodeSet::with_features`] for the errors.
    pub fn with_features(mut self, features: impl Into<Arc<Table>>) -> Result<Self, Error> {
        self.plain("Graph::with_features")?;
        Ok(Self { nodes: vec![self.nodes.remove(0).with_features(features)?], ..self })
    }

    /// Sets the edge features of a plain graph. See [`EdgeSet::with_features`] for the errors.
    pub fn with_edge_features(self, features: impl Into<Arc<Table>>) -> Result<Self, Error> {
        self.with_edges("Graph::with_edge_features", |edges| edges.with_features(features))
    }

    /// Sets the edge weights of a plain graph. See [`EdgeSet::with_weights`] for the errors.
    pub fn with_weights(self, weights: Vec<f32>) -> Result<Self, Error> {
        self.with_edges("Graph::with_weights", |edges| edges.with_weights(weights))
    }

    /// Sets the edge times of a plain graph. See [`EdgeSet::with_times`] for the errors.
    pub fn with_times(self, times: &[i64]) -> Result<Self, Error> {
        self.with_edges("Graph::with_times", |edges| edges.with_times(times))
    }

    /// Removes the weights from every edge set.
    pub fn without_weights(self) -> Self {
        Self { edges: self.edges.into_iter().map(EdgeSet::without_weights).collect(), ..self }
    }

    /// Removes the features from every edge set.
    pub fn without_edge_features(mut self) -> Self {
        self.edges.iter_mut().for_each(|set| set.features = None);
        self
    }

    /// A copy of a plain graph with only the edges in `ids`, as in [`EdgeSet::select`]. The node features are shared,
    /// not copied.
    pub fn select_edges(&self, ids: &[u32]) -> Result<Self, Error> {
        Ok(Self { nodes: self.nodes.clone(), edges: vec![self.plain("Graph::select_edges")?.1.select(ids)?] })
    }

    /// Replaces the features of each node set with the result of `change`. A table is copied first only if another
    /// graph shares it.
    ///
    /// # Errors
    ///
    /// `change` returns a table with a different number of rows.
    pub fn map_features(mut self, mut change: impl FnMut(Table) -> Table) -> Result<Self, Error> {
        self.nodes.iter_mut().try_for_each(|set| changed(&mut set.features, &mut change)).map(|()| self)
    }

    /// Like [`map_features`](Self::map_features), for each edge set that has features.
    pub fn map_edge_features(mut self, mut change: impl FnMut(Table) -> Table) -> Result<Self, Error> {
        let mut tables = self.edges.iter_mut().flat_map(|set| &mut set.features);
        tables.try_for_each(|table| changed(table, &mut change)).map(|()| self)
    }

    fn with_edges(
        mut self,
        operation: &'static str,
        change: impl FnOnce(EdgeSet) -> Result<EdgeSet, Error>,
    ) -> Result<Self, Error> {
        self.plain(operation)?;
        Ok(Self { edges: vec![change(self.edges.remove(0)).map_err(|error| Error { operation, ..error })?], ..self })
    }
}

fn changed(table: &mut Arc<Table>, change: impl FnOnce(Table) -> Table) -> Result<(), Error> {
    let (rows, own) = (table.rows(), Arc::make_mut(table));
    *own = change(std::mem::replace(own, Table::without_columns(rows)));
    Operation("Graph::map_features").check_len("change", own.rows(), rows, "row that it was given")
}
