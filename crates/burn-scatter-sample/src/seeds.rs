//! The nodes that a sample is drawn around.

/// The nodes to draw around, and how.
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
    /// Whether the pairs are those that the first seeds are to predict. With times, each is then hidden only at its own,
    /// and only among edges without times: an edge with a time is too late for its own prediction anyway.
    pub(crate) predicts_hidden: bool,
}

impl<'a> Seeds<'a> {
    /// These nodes, which may repeat. All random choices follow from `key`.
    pub fn new(nodes: &'a [u32], key: u64) -> Self {
        let (kind, others, times, hidden_kinds) = (None, None, None, None);
        Self { nodes, kind, others, key, times, hidden: &[], hidden_kinds, predicts_hidden: false }
    }

    /// Names the set that the nodes belong to, in a graph that has several.
    pub fn of_kind(self, kind: &'a str) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Adds these nodes of a second kind, after the first ones.
    pub fn and(self, kind: &'a str, nodes: &'a [u32]) -> Self {
        Self { others: Some((kind, nodes)), ..self }
    }

    /// In every hop, draws only edges and senders that are strictly older than the seed's time. Seeds of different times
    /// share no node, and no seed changes what another sees.
    pub fn before(self, times: &'a [i64]) -> Self {
        Self { times: Some(times), ..self }
    }

    /// Draws no edge between the two nodes of any of these pairs, in either direction.
    pub fn hiding(self, pairs: &'a [[u32; 2]]) -> Self {
        Self { hidden: pairs, ..self }
    }

    /// [`hiding`](Self::hiding) for pairs of nodes of these kinds. Their edges are hidden in every relation.
    pub fn hiding_between(self, kinds: [&'a str; 2], pairs: &'a [[u32; 2]]) -> Self {
        Self { hidden_kinds: Some(kinds), ..self.hiding(pairs) }
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len() + self.others.map_or(0, |(_, nodes)| nodes.len())
    }
}
