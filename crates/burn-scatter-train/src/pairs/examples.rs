//! The pairs that a run trains on and is scored on, and the graph that each of them sees.

use std::iter::repeat_n;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use burn_scatter_data::{Direction, Graph, KnownEdges, Labels, NodeSet, Split};

use super::edges::Edges;
use super::negatives::Negatives;
use super::{Sides, Snapshot, split};

/// The share of the training edges that a step predicts from the others. A network that is shown the edges that it
/// is to predict learns to recognise them, and not to find new ones.
pub const HIDDEN: f64 = 0.3;

/// The examples of a run. A link is of class 1, and a pair without an edge of class 0.
pub struct Pairs {
    pub sides: Sides,
    /// Each example's source and target. For links between two kinds, one example stands for all of a source's edges.
    ends: Vec<[u32; 2]>,
    /// Of each example that trains, if the edges have times.
    times: Option<Vec<i64>>,
    pub are_links: bool,
    /// The number of the examples that train, which come first.
    pub training: usize,
    /// What training, validation and the test see.
    pub snapshots: [Arc<Snapshot>; 3],
    /// For edges with labels, the example of each edge that trains.
    examples_of_edges: Vec<Option<u32>>,
    /// What no negative of training may be. Training must not know the held-out edges, even for that.
    known: OnceLock<KnownEdges>,
    /// What was left out, as messages to show to the user.
    pub warnings: Vec<String>,
}

impl Pairs {
    /// Holds out some edges of a joined graph, and returns the examples with their labels and their split. Without `labels`
    /// of edges they are links, and each that is held out comes with one negative.
    pub fn hold_out(graph: Graph, sides: Sides, labels: &Labels, seed: u64) -> Result<(Self, Labels, Split)> {
        let (all, are_links) = (Edges::of(&graph), *labels == Labels::None);
        let strata = labels.strata();
        let is_counted = |edge: usize| sides.is_forward(all.pair(edge as u32)) && (are_links || strata[edge].is_some());
        let edges = split::held_out_edges(&all.ends, all.times.as_deref(), is_counted, seed)?;
        let mut is_example: Vec<_> = (0..graph.num_edges()).map(|edge| !are_links && is_counted(edge)).collect();
        if are_links {
            // A pair that is linked again is no new link.
            all.firsts(0..graph.num_edges() as u32, &sides)
                .into_iter()
                .for_each(|edge| is_example[edge as usize] = true);
        }

        let parts = [&edges.train, &edges.validation, &edges.test];
        let mut examples =
            parts.map(|part| Vec::from_iter(part.iter().copied().filter(|&edge| is_example[edge as usize])));

        let training = Snapshot::new(&graph, &edges.train, &[], &sides)?;
        let mut snapshots = [training.clone(), training.clone(), training];
        for part in (1..3).filter(|_| all.times.is_some()) {
            let asks_midway = are_links && sides.has_two_kinds();
            let revealed =
                if asks_midway { all.ask_midway(&mut examples[part], parts[part], &sides, seed) } else { Vec::new() };
            snapshots[part] = Snapshot::new(
                &graph,
                &Vec::from_iter(parts[..part].iter().copied().flatten().copied()),
                &revealed,
                &sides,
            )?;
        }
        drop(graph);
        let (ends, warnings, examples_of_edges, known) = Default::default();
        let mut pairs =
            Self { sides, ends, times: None, are_links, training: 0, snapshots, examples_of_edges, known, warnings };
        let (labels, sizes) = match are_links {
            true => pairs.add_links(&all, examples, &edges, seed)?,
            false => pairs.add_labelled(&all, examples, &edges.train, labels),
        };
        ensure!(!sizes.contains(&0), "there are too few edges to split into training, validation and test sets");
        pairs.training = sizes[0];
        let (mut split, mut items) = (Split::default(), 0..);
        [split.train, split.validation, split.test] = sizes.map(|size| items.by_ref().take(size).collect());
        Ok((pairs, labels, split))
    }

    fn add_labelled(
        &mut self,
        all: &Edges,
        examples: [Vec<u32>; 3],
        train: &[u32],
        labels: &Labels,
    ) -> (Labels, [usize; 3]) {
        self.ends = examples.iter().flatten().map(|&edge| all.pair(edge)).collect();
        self.times = all.times.is_some().then(|| examples[0].iter().map(|&edge| all.time(edge)).collect());
        self.examples_of_edges =
            train.iter().map(|edge| examples[0].binary_search(edge).ok().map(|at| at as u32)).collect();
        (labels.select(examples.iter().flatten().map(|&edge| Some(edge as usize))), examples.each_ref().map(Vec::len))
    }

    fn add_links(
        &mut self,
        all: &Edges,
        examples: [Vec<u32>; 3],
        edges: &Split,
        seed: u64,
    ) -> Result<(Labels, [usize; 3])> {
        let (sides, [mut train, validation, test]) =
            (&self.sides, examples.map(|part| all.firsts(part.into_iter(), &self.sides)));
        if sides.has_two_kinds() {
            let mut is_listed = vec![false; sides.sources.len()];
            train.retain(|&edge| !std::mem::replace(&mut is_listed[all.pair(edge)[0] as usize], true));
        } else if all.times.is_some() {
            train.retain(|&edge| self.snapshots[0].has(all.pair(edge), all.time(edge)));
        }
        self.ends = train.iter().map(|&edge| all.pair(edge)).collect();
        self.times = all.times.is_some().then(|| train.iter().map(|&edge| all.time(edge)).collect());

        let (mut classes, mut sizes, mut taken) = (vec![Some(1); train.len()], [train.len(), 0, 0], Vec::new());
        for (part, name, links) in [(1, "validation", validation), (2, "test", test)] {
            let snapshot = &self.snapshots[part];
            let positives: Vec<_> =
                links.iter().map(|&edge| all.pair(edge)).filter(|&it| snapshot.has(it, i64::MAX)).collect();
            let (new, count) = (links.len() - positives.len(), links.len());
            ensure!(
                new < count || new == 0,
                "no {name} link can be scored: each of the {count} has a node with no edge before the {name} period"
            );
            self.warnings.extend((new > 0).then(|| {
                format!(
                    "{new} of {count} {name} links are not scored, because they have a node with no edge before the \
                     {name} period"
                )
            }));
            // With times, validation knows nothing of the test period.
            let later = if part == 1 && all.times.is_some() { &[][..] } else { &edges.test };
            let linked = [&edges.train[..], &edges.validation, later].into_iter().flatten().map(|&edge| all.pair(edge));
            let negatives = Negatives::new(sides, &snapshot.targets, linked.filter(|&pair| sides.is_forward(pair)))?;
            let (negatives, shared) = negatives.draw(&positives, &taken, stream(seed, part as u64));
            ensure!(
                !negatives.is_empty() || positives.is_empty(),
                "every pair of nodes has an edge, so there are no negative examples to compare the links with"
            );
            self.warnings.extend((shared > 0).then(|| {
                format!(
                    "too few pairs have no edge, so {shared} of the {} negative test examples are also in the \
                     validation set",
                    negatives.len()
                )
            }));
            classes.extend(repeat_n(Some(1), positives.len()).chain(repeat_n(Some(0), negatives.len())));
            sizes[part] = positives.len() + negatives.len();
            self.ends.extend(positives.iter().chain(&negatives));
            taken = negatives;
        }
        Ok((Labels::Classes { names: vec![String::new(); 2], classes }, sizes))
    }

    pub fn ends_of(&self, items: &[u32]) -> Vec<[u32; 2]> {
        items.iter().map(|&item| self.ends[item as usize]).collect()
    }

    /// Of examples that train, if the edges have times.
    pub fn times_of(&self, items: &[u32]) -> Option<Vec<i64>> {
        self.times.as_ref().map(|times| items.iter().map(|&item| times[item as usize]).collect())
    }

    /// What an epoch on a whole graph works on: the edges that it shows, without the nodes' features, and what it hides.
    pub fn hide(&self, seed: u64, epoch: usize) -> Result<(Graph, Hidden)> {
        let (graph, [for_edges, for_negatives]) =
            (&self.snapshots[0].graph, [1, 2].map(|draw| stream(seed, 2 * epoch as u64 + draw)));
        let all = Edges::of(graph);
        let edges = Split::edges(&all.ends[0], &all.ends[1], [0.0, HIDDEN], for_edges)?;
        let shown = vec![graph.edges().select(&edges.train)?];
        let shown = Graph::from_sets(vec![NodeSet::new(graph.nodes().name(), graph.num_nodes())], shown)?;
        if !self.are_links {
            let mut items: Vec<_> =
                edges.test.iter().filter_map(|&edge| self.examples_of_edges[edge as usize]).collect();
            // Few edges may have labels, and a step needs one.
            items.extend(items.is_empty().then(|| self.examples_of_edges.iter().flatten().next()).flatten());
            return Ok((shown, Hidden::Examples(items)));
        }
        if self.known.get().is_none() {
            let direction = if self.sides.is_directed { Direction::Directed } else { Direction::Undirected };
            self.known.set(KnownEdges::new(&all.ends[0], &all.ends[1], graph.num_nodes(), direction)?).ok();
        }
        let mut pairs: Vec<_> =
            all.firsts(edges.test.into_iter(), &self.sides).into_iter().map(|edge| all.pair(edge)).collect();
        let (senders, receivers) =
            self.known.get().context("no edges are known")?.negatives(pairs.len(), for_negatives)?;
        pairs.extend(senders.into_iter().zip(receivers).map(<[u32; 2]>::from));
        Ok((shown, Hidden::Links(pairs)))
    }
}

/// What a step on a whole graph predicts.
pub enum Hidden {
    /// Some edges, and then as many negatives.
    Links(Vec<[u32; 2]>),
    Examples(Vec<u32>),
}

/// The seed of one of a run's draws, which is that of no other run's.
fn stream(seed: u64, draw: u64) -> u64 {
    seed.wrapping_add(draw << 32)
}
