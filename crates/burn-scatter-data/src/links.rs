//! Negatives and measures for link prediction.

use std::ops::Range;

use burn_scatter_graph::internal::Random;

use crate::error::ensure;
use crate::{Direction, Error};

/// The true edges of a graph, for sampling negatives and computing filtered ranks. A *negative* is a pair of nodes that
/// is not a known edge.
///
/// For a knowledge graph, use [`bipartite`](Self::bipartite) with one sender for each pair of a head and a relation.
///
/// ```
/// # use burn_scatter_data::{Direction, KnownEdges};
/// let known = KnownEdges::new(&[0, 0], &[1, 2], 4, Direction::Undirected)?;
/// assert_eq!(known.negative_receivers(&[0, 0], 7)?, [3, 3]);
/// // Only node 3 competes with node 1.
/// assert_eq!(known.filtered_rank(0, 1, &[9.0, 5.0, 8.0, 6.0])?, 2.0);
/// # Ok::<(), burn_scatter_data::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KnownEdges {
    num_senders: u64,
    num_receivers: u64,
    /// `sender · num_receivers + receiver`, ascending and once each.
    pairs: Vec<u64>,
}

impl KnownEdges {
    /// Edges among `nodes` nodes. Every self-loop counts as known, and so does each reverse of an undirected edge.
    ///
    /// # Errors
    ///
    /// [`Error::Argument`] for lists of different lengths, a node outside `0..nodes`, or more than 2³¹ nodes.
    pub fn new(senders: &[u32], receivers: &[u32], nodes: usize, direction: Direction) -> Result<Self, Error> {
        let mut known = Self::checked("KnownEdges::new", [senders, receivers], [nodes; 2])?;
        let (nodes, reverses) = (nodes as u64, if direction == Direction::Undirected { senders.len() } else { 0 });
        known.pairs.extend_from_within(..reverses);
        known.pairs[..reverses].iter_mut().for_each(|pair| *pair = *pair % nodes * nodes + *pair / nodes);
        known.pairs.extend((0..nodes).map(|node| node * nodes + node));
        Ok(known.sorted())
    }

    /// Edges from one set of nodes to another.
    ///
    /// # Errors
    ///
    /// The same as [`KnownEdges::new`].
    pub fn bipartite(
        senders: &[u32],
        receivers: &[u32],
        num_senders: usize,
        num_receivers: usize,
    ) -> Result<Self, Error> {
        Self::checked("KnownEdges::bipartite", [senders, receivers], [num_senders, num_receivers]).map(Self::sorted)
    }

    /// Draws `count` negatives uniformly, with replacement, and returns their senders and receivers.
    ///
    /// The same edges and seed give the same pairs on every platform. A dense graph takes no longer than a sparse one.
    ///
    /// # Errors
    ///
    /// [`Error::Argument`] if every pair is known.
    pub fn negatives(&self, count: usize, seed: u64) -> Result<(Vec<u32>, Vec<u32>), Error> {
        let mut random = Random::new(seed);
        let draw = |_| match random.unknown(&self.pairs, 0..self.num_senders * self.num_receivers) {
            Some(pair) => Ok(((pair / self.num_receivers) as u32, (pair % self.num_receivers) as u32)),
            None => Err(Error::Argument { operation: "KnownEdges::negatives", cause: "every pair is known".into() }),
        };
        (0..count).map(draw).collect()
    }

    /// For each of the `senders`, draws a receiver uniformly from those to which the sender has no known edge.
    ///
    /// # Errors
    ///
    /// [`Error::Argument`] for a sender out of range, or one with an edge to every receiver.
    pub fn negative_receivers(&self, senders: &[u32], seed: u64) -> Result<Vec<u32>, Error> {
        let (operation, mut random) = ("KnownEdges::negative_receivers", Random::new(seed));
        let draw = |&sender: &u32| {
            let (known, all) = self.of_sender(operation, sender)?;
            let is_full =
                || Error::Argument { operation, cause: format!("sender {sender} has an edge to every receiver") };
            Ok((random.unknown(known, all.clone()).ok_or_else(is_full)? - all.start) as u32)
        };
        senders.iter().map(draw).collect()
    }

    /// The rank, from 1, of `receiver` by its score among the receivers that `sender` has no known edge to.
    ///
    /// `scores` has one entry for every receiver. Each tie adds a half, so equal scores get the middle rank.
    ///
    /// # Errors
    ///
    /// [`Error::Argument`] if a node is out of range, or `scores` has the wrong length or contains NaN.
    pub fn filtered_rank(&self, sender: u32, receiver: u32, scores: &[f32]) -> Result<f64, Error> {
        let operation = "KnownEdges::filtered_rank";
        let (known, all) = self.of_sender(operation, sender)?;
        check_node(operation, "receiver", receiver, self.num_receivers)?;
        let unfit = || format!("there are {} scores for {} receivers", scores.len(), self.num_receivers);
        ensure(operation, scores.len() as u64 == self.num_receivers, unfit)?;
        check_scores(operation, "scores", scores)?;
        let own = scores[receiver as usize];
        let halves = |score: f32| usize::from(score > own) + usize::from(score >= own);
        let others = known.iter().map(|pair| (pair - all.start) as usize).filter(|&other| other != receiver as usize);
        let filtered: usize = others.map(|other| halves(scores[other])).sum();
        // The receiver ties with itself.
        Ok((scores.iter().copied().map(halves).sum::<usize>() - filtered + 1) as f64 / 2.0)
    }

    /// A sender's known pairs, and all that it could have.
    fn of_sender(&self, operation: &'static str, sender: u32) -> Result<(&[u64], Range<u64>), Error> {
        check_node(operation, "sender", sender, self.num_senders)?;
        let all = u64::from(sender) * self.num_receivers..(u64::from(sender) + 1) * self.num_receivers;
        let [first, end] = [all.start, all.end].map(|bound| self.pairs.partition_point(|&pair| pair < bound));
        Ok((&self.pairs[first..end], all))
    }

    fn checked(operation: &'static str, [senders, receivers]: [&[u32]; 2], counts: [usize; 2]) -> Result<Self, Error> {
        check_ends(operation, senders, receivers)?;
        let [num_senders, num_receivers] = counts.map(|count| count as u64);
        if let Some(count) = [num_senders, num_receivers].into_iter().find(|&count| count > 1 << 31) {
            return Err(Error::Argument { operation, cause: format!("{count} nodes are past the limit of 2³¹") });
        }
        let pair = |(&sender, &receiver): (&u32, &u32)| {
            check_node(operation, "sender", sender, num_senders)?;
            check_node(operation, "receiver", receiver, num_receivers)?;
            Ok(u64::from(sender) * num_receivers + u64::from(receiver))
        };
        let pairs = senders.iter().zip(receivers).map(pair).collect::<Result<_, _>>()?;
        Ok(Self { num_senders, num_receivers, pairs })
    }

    fn sorted(mut self) -> Self {
        self.pairs.sort_unstable();
        self.pairs.dedup();
        self
    }
}

/// The area under the ROC curve: the chance that a positive's score is above a negative's, where a tie counts as half.
///
/// # Errors
///
/// [`Error::Argument`] if either list is empty, or holds NaN.
pub fn auc(positives: &[f32], negatives: &[f32]) -> Result<f64, Error> {
    check_scores("auc", "positives", positives)?;
    check_scores("auc", "negatives", negatives)?;
    let mut negatives = negatives.to_vec();
    negatives.sort_unstable_by(f32::total_cmp);
    let halves = |&own: &f32| negatives.partition_point(|&it| it < own) + negatives.partition_point(|&it| it <= own);
    let halves: u128 = positives.iter().map(|score| halves(score) as u128).sum();
    Ok(halves as f64 / (2.0 * positives.len() as f64 * negatives.len() as f64))
}

pub(crate) fn check_scores(operation: &'static str, name: &str, scores: &[f32]) -> Result<(), Error> {
    ensure(operation, !scores.is_empty(), || format!("`{name}` is empty"))?;
    let Some(at) = scores.iter().position(|score| score.is_nan()) else { return Ok(()) };
    Err(Error::Argument { operation, cause: format!("`{name}` holds NaN at position {at}") })
}

fn check_node(operation: &'static str, role: &str, node: u32, count: u64) -> Result<(), Error> {
    ensure(operation, u64::from(node) < count, || format!("{role} {node} is outside 0..{count}"))
}

pub(crate) fn check_ends(operation: &'static str, senders: &[u32], receivers: &[u32]) -> Result<(), Error> {
    let (edges, receivers) = (senders.len(), receivers.len());
    ensure(operation, edges == receivers, || format!("there are {edges} senders but {receivers} receivers"))?;
    ensure(operation, u32::try_from(edges).is_ok(), || format!("{edges} edges are past the limit of 2³² − 1"))
}
