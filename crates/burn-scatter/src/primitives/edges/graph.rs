//! Graphs, as the inputs of primitives.

use crate::arguments::{Adjacency, EdgeLists, Grouping};
use crate::primitives::define::prelude::*;
use crate::primitives::scatter::{Groups, Sort, Sorted, Spread, to_i32};

tensors! {
    /// A graph in compressed sparse row form: its edges sorted by one end, with their other ends in that order.
    pub struct Csr {
        sorted: Sorted,
        neighbors: Index,
    }

    /// One end of every edge, and the CSR form by that end if it is known already.
    pub struct End {
        nodes: Index,
        csr: Option<Csr>,
    }

    pub struct Graph {
        senders: End,
        receivers: End,
    }
}

impl<B: Execute> Graph<B> {
    pub fn reversed(self) -> Self {
        Self { senders: self.receivers, receivers: self.senders }
    }

    /// The same edges, with their order by receiver, of which there are `count`.
    pub fn by_receiver(mut self, count: usize) -> Self {
        self.receivers.csr = Some(self.clone().incoming(count));
        self
    }

    pub fn by_sender(self, count: usize) -> Self {
        self.reversed().by_receiver(count).reversed()
    }

    /// The edges by receiver, of which there are `count`. They are sorted unless that is done.
    pub fn incoming(self, count: usize) -> Csr<B> {
        self.receivers.csr.unwrap_or_else(|| {
            let sorted = Sort::<B> { count, slots: self.receivers.nodes }.run();
            let (senders, len) = (Values::Int(to_i32::<B>(self.senders.nodes)), sorted.order.shape()[0]);
            let neighbors = Spread::<B>::new(senders, sorted.order.clone(), Span::along(0), len).run().int();
            Csr { sorted, neighbors }
        })
    }
}

impl<B: Execute> From<Grouping<B>> for End<B> {
    fn from(Grouping { slots, adjacency }: Grouping<B>) -> Self {
        let csr = match adjacency {
            Adjacency::Unsorted => None,
            Adjacency::Sorted { order, offsets, peers: neighbors } => {
                Some(Csr { sorted: Sorted { order, offsets }, neighbors })
            }
        };
        Self { nodes: slots, csr }
    }
}

impl<B: Execute> From<Grouping<B>> for Groups<B> {
    fn from(grouping: Grouping<B>) -> Self {
        let End { nodes, csr } = End::from(grouping);
        Self { slots: nodes, sorted: csr.map(|csr| csr.sorted) }
    }
}

impl<B: Execute> From<EdgeLists<B>> for Graph<B> {
    fn from(edges: EdgeLists<B>) -> Self {
        Self { senders: edges.senders.into(), receivers: edges.receivers.into() }
    }
}
