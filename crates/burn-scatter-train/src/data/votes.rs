//! The known labels around each node: an input of a model, and a baseline.

use burn_scatter_data::{EdgeSet, Graph, SparseRows, Table};
use burn_scatter_graph::internal::part;
use rayon::prelude::*;

use super::scaling::bounded;
use crate::batches::Targets;

/// In the baseline, the classes' shares count as so many votes.
const PRIOR_VOTES: f64 = 0.5;
/// The nodes of one task.
const CHUNK: usize = 1024;

/// A *tally* has, for each target, the sum of each of its outputs over some labelled nodes and then their count. Each
/// neighbour counts once, whichever way its edges point.
pub struct Votes<'a> {
    edges: &'a EdgeSet,
    reversed: Option<EdgeSet>,
    targets: &'a Targets,
    stride: usize,
    is_known: Vec<bool>,
    /// For each [`CHUNK`] of nodes, each one's number of neighbours and their tally.
    near: Vec<(Vec<u32>, SparseRows)>,
}

impl<'a> Votes<'a> {
    /// Of the labels of the `known` nodes of a plain graph.
    pub fn new(graph: &'a Graph, is_symmetric: bool, targets: &'a Targets, known: &[u32]) -> Self {
        let (edges, mut is_known) = (graph.edges(), vec![false; graph.num_nodes()]);
        known.iter().for_each(|&node| is_known[node as usize] = true);
        let reversed = (!is_symmetric).then(|| edges.reversed(""));
        let votes = Self { edges, reversed, targets, stride: targets.stride(), is_known, near: Vec::new() };
        let chunk = |nodes: &[u32]| {
            let (mut degrees, mut tallies) = (Vec::new(), SparseRows::default());
            for neighbours in nodes.iter().map(|&node| votes.neighbours(node)) {
                degrees.push(neighbours.len() as u32);
                tallies.push(neighbours.into_iter().flat_map(|other| votes.own(other)));
            }
            (degrees, tallies)
        };
        let near = Vec::from_iter(0..graph.num_nodes() as u32).par_chunks(CHUNK).map(chunk).collect();
        Self { near, ..votes }
    }

    /// The width of a row of [`inputs`](Self::inputs) for so many outputs of so many targets.
    pub fn width(outputs: usize, targets: usize) -> usize {
        2 * (outputs + targets)
    }

    /// For each node, the means and `ln(1 + count)` of the tallies at one hop and at two.
    pub fn inputs(&self) -> Table {
        let width = Self::width(self.targets.width(), self.targets.each().len());
        let mut values = vec![0.0; self.is_known.len() * width];
        values.par_chunks_mut(width).enumerate().for_each(|(node, row)| {
            let tallies = [self.at_one_hop(node as u32), self.at_two_hops(node as u32)].concat();
            for (tally, row) in tallies.chunks(self.stride + 1).zip(row.chunks_mut(self.stride + 1)) {
                as_inputs(tally, row);
            }
        });
        Table::dense(values, width).expect("each node has a whole row")
    }

    /// What a network would give for these nodes if it took the vote, or the mean, of the nearest labels within two hops. With
    /// none, that is the `trivial` output.
    pub fn outputs(&self, nodes: &[u32], trivial: &[f32]) -> Vec<f32> {
        let (mut values, stride) = (trivial.repeat(nodes.len()), self.stride);
        values.par_chunks_mut(trivial.len()).zip(nodes).for_each(|(row, &node)| {
            let (near, mut far) = (self.at_one_hop(node), None);
            for (at, outputs) in row.chunks_mut(stride).enumerate() {
                let own = at * (stride + 1)..(at + 1) * (stride + 1);
                let all =
                    if near[own.end - 1] > 0.0 { &near } else { &*far.get_or_insert_with(|| self.at_two_hops(node)) };
                as_outputs(&all[own], outputs, self.targets.are_classes());
            }
        });
        values
    }

    fn at_one_hop(&self, node: u32) -> Vec<f64> {
        let mut tally = vec![0.0; self.targets.each().len() * (self.stride + 1)];
        self.near(node).1.for_each(|(column, value)| tally[column as usize] = value.into());
        tally
    }

    /// The neighbours' own tallies without this node. Each is divided by that neighbour's degree, so a hub counts no more than any.
    fn at_two_hops(&self, node: u32) -> Vec<f64> {
        let mut tally = vec![0.0; self.targets.each().len() * (self.stride + 1)];
        let mut own = tally.clone();
        self.own(node).for_each(|(column, value)| own[column as usize] = f64::from(value));
        for (degree, entries) in self.neighbours(node).into_iter().map(|other| self.near(other)) {
            for (column, value) in entries.map(|(column, value)| (column as usize, f64::from(value))) {
                tally[column] += (value - own[column]) / f64::from(degree);
            }
        }
        tally
    }

    fn near(&self, node: u32) -> (u32, impl Iterator<Item = (u32, f32)>) {
        let ((degrees, tallies), at) = (&self.near[node as usize / CHUNK], node as usize % CHUNK);
        (degrees[at], tallies.row(at))
    }

    /// The tally of a node by itself.
    fn own(&self, node: u32) -> impl Iterator<Item = (u32, f32)> {
        let targets = if self.is_known[node as usize] { self.targets.each() } else { &[] };
        let labels = targets
            .iter()
            .zip((0u32..).step_by(self.stride + 1))
            .filter_map(move |(it, first)| it.label(node).zip(Some(first)));
        labels.flat_map(|((output, value), first)| {
            [(first + output as u32, value as f32), (first + self.stride as u32, 1.0)]
        })
    }

    fn neighbours(&self, node: u32) -> Vec<u32> {
        let all = [self.edges].into_iter().chain(&self.reversed).flat_map(|edges| edges.neighbors(node));
        let mut all: Vec<_> = all.copied().filter(|&other| other != node).collect();
        all.sort_unstable();
        all.dedup();
        all
    }
}

/// The means of one target's tally, and then `ln(1 + count)`.
pub(super) fn as_inputs(tally: &[f64], row: &mut [f32]) {
    let (last, count) = (tally.len() - 1, tally[tally.len() - 1]);
    row.iter_mut().zip(tally).filter(|_| count > 0.0).for_each(|(mean, sum)| *mean = bounded(sum / count) as f32);
    row[last] = count.ln_1p() as f32;
}

/// Turns trivial `outputs` into the vote, or the mean, of one target's tally.
pub(super) fn as_outputs(tally: &[f64], outputs: &mut [f32], are_classes: bool) {
    let count = tally[tally.len() - 1];
    for (output, sum) in outputs.iter_mut().zip(tally).filter(|_| count > 0.0) {
        let prior = PRIOR_VOTES * count.min(1.0) * f64::from(*output).exp();
        *output = if are_classes { (sum + prior).max(1e-30).ln() } else { sum / count } as f32;
    }
}

/// The same for two plain graphs only if they have the same edges and the same features of nodes.
pub fn fingerprint(graph: &Graph) -> u64 {
    let of_node = |node: u32| {
        let entries = graph.features().row(node as usize).filter(|entry| entry.1 != 0.0);
        let entries = entries.map(|(column, value)| u64::from(column + 1) << 32 | u64::from(value.to_bits()));
        let words = entries.chain(graph.edges().neighbors(node).iter().map(|&other| other.into()));
        words.fold(part(0, node.into()), |sum, word| sum.wrapping_add(part(node.into(), word)))
    };
    (0..graph.num_nodes() as u32).into_par_iter().map(of_node).reduce(|| 0, u64::wrapping_add)
}

#[cfg(test)]
mod tests {
    use burn_scatter_data::Labels;
    use burn_scatter_graph::internal::Random;

    use super::*;

    fn classes(classes: Vec<Option<u32>>) -> Targets {
        Targets::new(&Labels::Classes { names: vec![String::new(); 3], classes }, 0)
    }

    #[test]
    fn a_row_has_the_labels_one_and_two_hops_away() {
        // Nodes 1 to 3 point at the unlabelled node 0, and node 3 does not train.
        let graph = Graph::new(vec![1, 1, 2, 3], &[0; 4], 4).unwrap();
        let targets = classes(vec![None, Some(0), Some(2), Some(1)]);
        let votes = Votes::new(&graph, false, &targets, &[1, 2]);
        let rows = votes.inputs().to_dense();
        assert_eq!(rows[..8], [0.5, 0.0, 0.5, 3f32.ln(), 0.0, 0.0, 0.0, 0.0]);
        assert_eq!(rows[8..15], [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
        let outputs = votes.outputs(&[1], &[0.0; 3]);
        assert!(outputs[2] > outputs[0] && outputs[0] == outputs[1], "{outputs:?}");
    }

    /// With self-loops, repeats and edges that go one way.
    #[test]
    fn no_row_depends_on_its_own_label_or_on_one_that_is_held_out() {
        let mut random = Random::new(0);
        let [senders, receivers] = [(); 2].map(|()| Vec::from_iter((0..60).map(|_| random.below(12) as u32)));
        let (graph, known) = (Graph::new(senders, &receivers, 12).unwrap(), Vec::from_iter(0..9));
        let labels: Vec<_> = (0..12).map(|_| Some(random.below(3) as u32)).collect();
        let rows = |labels| Votes::new(&graph, false, &classes(labels), &known).inputs();
        for node in 0..12 {
            let mut changed = labels.clone();
            [node, 9, 10, 11].into_iter().for_each(|at| changed[at] = labels[at].map(|class| (class + 1) % 3));
            let (before, after) = (rows(labels.clone()), rows(changed));
            assert!(before.row(node).eq(after.row(node)) && (before == after) == (node >= 9), "node {node}");
        }
    }
}
