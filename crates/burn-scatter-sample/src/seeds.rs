//! The nodes that a sample is drawn around.

/// The nodes whose neighbourhoods a [`Sampler`](crate::Sampler) draws, with optional times and hidden edges.
#[derive(Debug, Clone, Copy)]
pub struct Seeds<'a> {
    pub(crate) nodes: &'a [u32],
    /// The kind of the nodes, unless the graph has only one.
    pub(crate) kind: Option<&'a str>,
    /// Seeds of another kind, which follow those.
    pub(crate) others: Option<(&'a str, &'a [u32])>,
    pub(crate) key: u64,
    pub(crate) times: Option<&'a [i64]>,
    pub(crate) hidden: &'a [[u32; 2]],
    /// The kinds of the hidden pairs' nodes, unless the graph has only one.
    pub(crate) hidden_kinds: Option<[&'a str; 2]>,
    /// Whether the pairs are those that the first seeds are to predict. With times, each is then hidden only at its
    /// own, and only among edges without times: an edge with a time is too late for its own prediction anyway.
    pub(crate) predicts_hidden: bool,
}

impl<'a> Seeds<'a> {
    /// Uses `nodes` as the seeds. A node may repeat. `key` is the random seed that determines all draws.
    pub fn new(nodes: &'a [u32], key: u64) -> Self {
        let (kind, others, times, hidden_kinds) = (None, None, None, None);
        Self { nodes, kind, others, key, times, hidden: &[], hidden_kinds, predicts_hidden: false }
    }

    /// Names the set that the nodes belong to, in a graph that has several.
    pub fn of_kind(self, kind: &'a str) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Appends seeds of a second kind.
    pub fn and(self, kind: &'a str, nodes: &'a [u32]) -> Self {
        Self { others: Some((kind, nodes)), ..self }
    }

    /// Gives each seed a time. In every hop, only edges and senders that are strictly older than the seed's time are
    /// drawn. Seeds with different times share no sampled node, and no seed affects what another sees.
    ///
    /// The graph needs times on its edges ([`Graph::with_times`](crate::Graph::with_times)) or on its nodes
    /// ([`NodeSet::with_times`](crate::NodeSet::with_times)). Each node costs an extra binary search. Times on nodes
    /// also cost one sorted copy of the edges.
    pub fn before(self, times: &'a [i64]) -> Self {
        Self { times: Some(times), ..self }
    }

    /// Hides the edges between the two nodes of each pair, in both directions.
    pub fn hiding(self, pairs: &'a [[u32; 2]]) -> Self {
        Self { hidden: pairs, ..self }
    }

    /// Like [`hiding`](Self::hiding), for pairs whose nodes are of the given `kinds`. Their edges are hidden in every
    /// relation.
    pub fn hiding_between(self, kinds: [&'a str; 2], pairs: &'a [[u32; 2]]) -> Self {
        Self { hidden_kinds: Some(kinds), ..self.hiding(pairs) }
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len() + self.others.map_or(0, |(_, nodes)| nodes.len())
    }
}
