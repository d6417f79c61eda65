//! Which nodes can be which end of a pair.

use std::ops::Range;

use anyhow::{Result, ensure};
use burn_scatter_data::{Direction, Graph};

/// Two kinds of node are joined into one set, with the sources before the targets and each edge listed both ways.
#[derive(Clone, Debug, PartialEq)]
pub struct Sides {
    pub sources: Range<u32>,
    pub targets: Range<u32>,
    /// Whether edges within one kind are listed only from their source.
    pub is_directed: bool,
}

impl Sides {
    /// Of a graph whose kinds are not yet joined.
    pub fn of(graph: &Graph, direction: Direction) -> Self {
        let (first, all) = (graph.node_sets()[0].count() as u32, graph.num_nodes() as u32);
        let targets = if graph.node_sets().len() == 1 { 0..all } else { first..all };
        Self { sources: 0..first, is_directed: direction == Direction::Directed && targets.start == 0, targets }
    }

    pub fn kind(&self, are_targets: bool) -> Range<u32> {
        if are_targets { &self.targets } else { &self.sources }.clone()
    }

    /// From positions within each kind to nodes of the joined graph.
    pub fn joined(&self, pairs: &[[u32; 2]]) -> Result<Vec<[u32; 2]>> {
        let Self { sources, targets, .. } = self;
        let join = |&[source, target]: &[u32; 2]| {
            let (from, to) = (sources.len(), targets.len());
            ensure!(
                (source as usize) < from && (target as usize) < to,
                "the pair [{source}, {target}] is out of range for {from} sources and {to} targets"
            );
            Ok([source, targets.start + target])
        };
        pairs.iter().map(join).collect()
    }

    pub fn has_two_kinds(&self) -> bool {
        self.sources != self.targets
    }

    /// Whether a pair is the same as its reverse.
    pub fn is_symmetric(&self) -> bool {
        !self.is_directed && !self.has_two_kinds()
    }

    /// Whether this edge of the joined graph stands for its pair, and is no self-loop or added reverse.
    pub fn is_forward(&self, [sender, receiver]: [u32; 2]) -> bool {
        sender < receiver || (self.is_directed && sender > receiver)
    }

    /// The pairs as their sources ask for them: each also reversed, if either end can be the source. They ascend.
    pub fn by_source(&self, pairs: &[[u32; 2]]) -> Vec<[u32; 2]> {
        let reverses = pairs.iter().filter(|_| self.is_symmetric()).map(|&[source, target]| [target, source]);
        let mut all: Vec<_> = pairs.iter().copied().chain(reverses).collect();
        all.sort_unstable();
        all.dedup();
        all
    }
}
