//! The edges of one relation.

use std::iter::repeat_n;
use std::sync::{Arc, OnceLock};

use crate::csr::picked;
use crate::error::Operation;
use crate::{Csr, Degree, Error, NodeSet, Table};

/// Directed edges from one [`NodeSet`] to another or to itself, with optional weights, features and times.
///
/// An edge's id is its position in the lists that the set was made from. All methods accept and return values in id
/// order.
///
/// Internally the edges are sorted by receiver. They use 4 bytes per receiver and 4 bytes per edge, plus another 4
/// bytes per edge if the lists were not already in that order.
#[derive(Debug, Clone)]
pub struct EdgeSet {
    pub(crate) name: String,
    /// The name and the size of the senders' set, and of the receivers'.
    pub(crate) ends: [(String, usize); 2],
    pub(crate) csr: Csr,
    pub(crate) features: Option<Arc<Table>>,
    pub(crate) degrees: OnceLock<Vec<Degree>>,
}

impl PartialEq for EdgeSet {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.ends, &self.csr, &self.features) == (&other.name, &other.ends, &other.csr, &other.features)
    }
}

impl EdgeSet {
    /// Creates a set in which edge `e` goes from `senders[e]` to `receivers[e]`. Each list is paired with the node set
    /// that it indexes. Edges may repeat.
    ///
    /// # Errors
    ///
    /// The lists differ in length, a node is outside its set, or there are more than about 4 billion (2³² − 2) nodes or
    /// edges.
    pub fn new(
        name: impl Into<String>,
        (from, senders): (&NodeSet, Vec<u32>),
        (to, receivers): (&NodeSet, &[u32]),
    ) -> Result<Self, Error> {
        let ends = [from, to].map(|nodes| (nodes.name.clone(), nodes.count()));
        Self::checked(Operation("EdgeSet::new"), name.into(), ends, senders, receivers)
    }

    pub(crate) fn checked(
        operation: Operation,
        name: String,
        ends: [(String, usize); 2],
        senders: Vec<u32>,
        receivers: &[u32],
    ) -> Result<Self, Error> {
        operation.check_size(ends[0].1.max(ends[1].1), senders.len())?;
        operation.check_len("receivers", receivers.len(), senders.len(), "sender")?;
        operation.check_ids("senders", &senders, ends[0].1)?;
        operation.check_ids("receivers", receivers, ends[1].1)?;
        Ok(Self { csr: Csr::new(senders, receivers, ends[1].1), name, ends, features: None, degrees: OnceLock::new() })
    }

    /// Gives each edge a weight.
    ///
    /// # Errors
    ///
    /// There is not exactly one weight per edge, or a weight is negative or not finite.
    pub fn with_weights(mut self, weights: Vec<f32>) -> Result<Self, Error> {
        let operation = Operation("with_weights");
        operation.check_len("weights", weights.len(), self.count(), "edge")?;
        if let Some((at, weight)) = weights.iter().enumerate().find(|(_, it)| !(0.0..f32::INFINITY).contains(*it)) {
            let cause = format!("`weights` holds {weight} at position {at}; expected finite weights of 0 or more");
            return Err(operation.error(cause));
        }
        self.csr.weights = Some(self.csr.ids.as_ref().map(|ids| picked(&weights, ids)).unwrap_or(weights));
        Ok(Self { degrees: OnceLock::new(), ..self })
    }

    /// Removes the weights.
    pub fn without_weights(self) -> Self {
        Self { csr: Csr { weights: None, ..self.csr }, degrees: OnceLock::new(), ..self }
    }

    /// Gives each edge a row of features.
    ///
    /// # Errors
    ///
    /// There is not exactly one row per edge.
    pub fn with_features(self, features: impl Into<Arc<Table>>) -> Result<Self, Error> {
        let features = features.into();
        Operation("with_features").check_len("features", features.rows(), self.count(), "edge")?;
        Ok(Self { features: Some(features), ..self })
    }

    /// Gives each edge a time, in any unit.
    ///
    /// # Errors
    ///
    /// There is not exactly one time per edge.
    pub fn with_times(self, times: &[i64]) -> Result<Self, Error> {
        Operation("with_times").check_len("times", times.len(), self.count(), "edge")?;
        Ok(Self { csr: self.csr.with_times(times), ..self })
    }

    /// The name of the edge set.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of the senders' node set and the receivers' node set.
    pub fn node_sets(&self) -> [&str; 2] {
        self.ends.each_ref().map(|(name, _)| name.as_str())
    }

    /// The number of nodes in the senders' set, and in the receivers'.
    pub fn node_counts(&self) -> [usize; 2] {
        self.ends.each_ref().map(|&(_, count)| count)
    }

    /// Whether the senders and the receivers belong to the same node set.
    pub fn has_one_set(&self) -> bool {
        self.ends[0] == self.ends[1]
    }

    /// The number of edges.
    pub fn count(&self) -> usize {
        self.csr.senders.len()
    }

    /// Each edge's sender.
    pub fn senders(&self) -> Vec<u32> {
        self.csr.by_id(self.csr.senders.clone())
    }

    /// Each edge's receiver.
    pub fn receivers(&self) -> Vec<u32> {
        let mut sorted = Vec::with_capacity(self.count());
        (0..self.ends[1].1 as u32).for_each(|node| sorted.extend(repeat_n(node, self.neighbors(node).len())));
        self.csr.by_id(sorted)
    }

    /// Each edge's weight.
    pub fn weights(&self) -> Option<Vec<f32>> {
        self.csr.weights.clone().map(|weights| self.csr.by_id(weights))
    }

    /// Each edge's time.
    pub fn times(&self) -> Option<Vec<i64>> {
        self.csr.times.clone().map(|times| self.csr.by_id(times))
    }

    /// The edge features, with one row per edge.
    pub fn features(&self) -> Option<&Arc<Table>> {
        self.features.as_ref()
    }

    /// The edges as they are stored, sorted by receiver. Nothing is copied.
    pub fn csr(&self) -> &Csr {
        &self.csr
    }

    /// The senders of the edges that reach a node.
    ///
    /// # Panics
    ///
    /// If `receiver` is out of range.
    pub fn neighbors(&self, receiver: u32) -> &[u32] {
        &self.csr.senders[self.csr.edges_into(receiver)]
    }

    /// The weighted in-degree of each receiver. The degrees are computed on first use, and then cached.
    pub fn degrees(&self) -> &[Degree] {
        let degree = |node| self.csr.running_degrees(node, self.has_one_set(), self.csr.edges_into(node)).last();
        // Not in parallel: a thread that waited for its helpers here could take up work that waits for these degrees.
        self.degrees.get_or_init(|| (0..self.ends[1].1 as u32).map(|node| degree(node).unwrap_or_default()).collect())
    }

    /// A set named `name` with the same edges in the opposite direction. The edges keep their ids and share their
    /// features.
    pub fn reversed(&self, name: impl Into<String>) -> Self {
        let [from, to] = self.ends.clone();
        let mut csr = Csr::new(self.receivers(), &self.senders(), from.1);
        csr.weights =
            self.weights().map(|weights| csr.ids.as_ref().map(|ids| picked(&weights, ids)).unwrap_or(weights));
        let csr = self.times().into_iter().fold(csr, |csr, times| csr.with_times(&times));
        Self { name: name.into(), ends: [to, from], csr, features: self.features.clone(), degrees: OnceLock::new() }
    }

    /// The edges at these positions in sorted order, with all that they carry, between other `ends`.
    pub(crate) fn moved(
        &self,
        positions: &[u32],
        ends: [(String, usize); 2],
        (senders, receivers): (Vec<u32>, Vec<u32>),
    ) -> Self {
        let ids: Vec<_> = positions.iter().map(|&at| self.csr.id(at)).collect();
        let mut csr = Csr::new(senders, &receivers, ends[1].1);
        let order: Vec<_> = (0..ids.len() as u32).map(|at| positions[csr.id(at) as usize]).collect();
        csr.weights = self.csr.weights.as_ref().map(|weights| picked(weights, &order));
        if let Some(times) = &self.csr.times {
            csr = csr.with_times(&picked(times, positions));
        }
        let features = self.features.as_ref().map(|features| features.gather_checked(&ids).into());
        Self { name: self.name.clone(), ends, csr, features, degrees: OnceLock::new() }
    }

    /// A set with only the edges in `ids`, renumbered from 0 in that order.
    ///
    /// # Errors
    ///
    /// An id is out of range.
    pub fn select(&self, ids: &[u32]) -> Result<Self, Error> {
        Operation("EdgeSet::select").check_ids("ids", ids, self.count())?;
        let positions = picked(&self.csr.by_id((0..self.count() as u32).collect()), ids);
        let ends = (picked(&self.csr.senders, &positions), picked(&self.receivers(), ids));
        Ok(self.moved(&positions, self.ends.clone(), ends))
    }
}
