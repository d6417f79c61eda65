//! Splits of edges, for link prediction.

use burn_scatter_graph::internal::Random;

use super::Split;
use crate::Error;
use crate::links::check_ends;

impl Split {
    /// Splits edges for link prediction. `shares` has the fractions of the linked node pairs to hold out, as
    /// `[validation, test]`. The counts are rounded.
    ///
    /// All edges between two nodes go to the same set, whichever way they point. Messages along the training edges
    /// therefore cannot reveal a held-out edge.
    ///
    /// ```
    /// let split = burn_scatter_data::Split::edges(&[0, 1, 1, 2], &[1, 0, 2, 1], [0.0, 0.5], 0)?;
    /// assert!(split.test == [0, 1] || split.test == [2, 3]);
    /// # Ok::<(), burn_scatter_data::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Argument`] for lists of different lengths, or shares that are negative or sum to 1 or more.
    pub fn edges(senders: &[u32], receivers: &[u32], shares: [f64; 2], seed: u64) -> Result<Self, Error> {
        Self::by_pair("Split::edges", [senders, receivers], |a, b| [a.min(b), a.max(b)], shares, seed)
    }

    /// Like [`Split::edges`], for edges between two sets of nodes, where `(a, b)` and `(b, a)` are different pairs.
    ///
    /// # Errors
    ///
    /// The same as [`Split::edges`].
    pub fn bipartite_edges(senders: &[u32], receivers: &[u32], shares: [f64; 2], seed: u64) -> Result<Self, Error> {
        Self::by_pair("Split::bipartite_edges", [senders, receivers], |a, b| [a, b], shares, seed)
    }

    fn by_pair(
        operation: &'static str,
        [senders, receivers]: [&[u32]; 2],
        pair: fn(u32, u32) -> [u32; 2],
        [validation, test]: [f64; 2],
        seed: u64,
    ) -> Result<Self, Error> {
        check_ends(operation, senders, receivers)?;
        if !(validation >= 0.0 && test >= 0.0 && validation + test < 1.0) {
            let cause = format!("the shares are {validation} and {test}; expected at least 0 each, and a sum below 1");
            return Err(Error::Argument { operation, cause });
        }
        let mut edges: Vec<_> = senders.iter().zip(receivers).map(|(&a, &b)| pair(a, b)).zip(0..).collect();
        edges.sort_unstable();
        let pairs: Vec<_> = edges.chunk_by(|a, b| a.0 == b.0).collect();
        let mut order: Vec<_> = (0..pairs.len() as u32).collect();
        Random::new(seed).shuffle(&mut order);
        let [tested, held] = [test, test + validation].map(|share| (share * pairs.len() as f64).round() as usize);
        let edges_of =
            |chosen: &[u32]| chosen.iter().flat_map(|&at| pairs[at as usize]).map(|&(_, edge)| edge).collect();
        let [test, validation, train] = [&order[..tested], &order[tested..held], &order[held..]].map(edges_of);
        Ok(Self { train, validation, test }.sorted())
    }
}
