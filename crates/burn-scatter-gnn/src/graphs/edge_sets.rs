//! The edges of a graph with several kinds of node and edge, on a device.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use burn::tensor::Tensor;
use burn_scatter::{Edges, Result};
use burn_scatter_sample::EdgeSet;

use super::EdgeList;
use crate::arguments::{Argument, find};

/// A kind of edge: PyTorch Geometric's edge type. It is made from `[senders, name, receivers]`, or from an [`EdgeSet`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Relation {
    /// The kind of the senders.
    pub senders: String,
    /// The name of its set of edges.
    pub name: String,
    /// The kind of the receivers.
    pub receivers: String,
}

impl From<[&str; 3]> for Relation {
    fn from(names: [&str; 3]) -> Self {
        let [senders, name, receivers] = names.map(String::from);
        Self { senders, name, receivers }
    }
}

impl From<&EdgeSet> for Relation {
    fn from(edges: &EdgeSet) -> Self {
        let [senders, receivers] = edges.node_sets();
        [senders, edges.name(), receivers].into()
    }
}

/// Formats the relation as `user__rates__film`. Parameter paths use the same name.
impl fmt::Display for Relation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}__{}__{}", self.senders, self.name, self.receivers)
    }
}

/// An [`EdgeList`] for each relation. It is the graph argument of the typed layers, and is cheap to clone.
///
/// A [`DeviceGraph`](crate::DeviceGraph) has one, and a [`SampledGraph`](crate::SampledGraph) one for each layer.
#[derive(Clone, Debug)]
pub struct EdgeSets {
    sets: Vec<(Relation, EdgeList)>,
    /// For each kind that receives, the edges of all its relations as one. They are made on first use.
    joined: Arc<BTreeMap<String, OnceLock<Result<Edges>>>>,
}

impl EdgeSets {
    /// Creates the sets from pairs of a relation and its edges.
    ///
    /// # Errors
    ///
    /// A duplicate relation, or two relations into the same kind with different numbers of receivers.
    pub fn new<R: Into<Relation>>(sets: impl IntoIterator<Item = (R, EdgeList)>) -> Result<Self> {
        let argument = Argument { operation: "EdgeSets::new", name: "sets" };
        let sets: Vec<(Relation, _)> = sets.into_iter().map(|(relation, edges)| (relation.into(), edges)).collect();
        for (at, (relation, edges)) in sets.iter().enumerate() {
            for (other, others) in sets[..at].iter().filter(|(other, _)| other.receivers == relation.receivers) {
                if other == relation {
                    return Err(argument.value_error(format!("a list with {relation} twice"), "each relation once"));
                }
                let [own, theirs] = [edges, others].map(|edges| edges.node_counts()[1]);
                if own != theirs {
                    let found = format!("a list in which {relation} has {own} receivers and {other} has {theirs}");
                    return Err(argument.value_error(found, "the same number in all relations into one kind"));
                }
            }
        }
        let joined = sets.iter().map(|(relation, _)| (relation.receivers.clone(), OnceLock::new())).collect();
        Ok(Self { sets, joined: Arc::new(joined) })
    }

    /// Each relation with its edges.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Relation, &EdgeList)> + Clone {
        self.sets.iter().map(|(relation, edges)| (relation, edges))
    }

    /// The edges of the relation with this name. An unknown name is an error that lists the valid names.
    pub fn get(&self, name: &str) -> Result<&EdgeList> {
        find("EdgeSets::get", self.named(), Some(name))
    }

    pub(crate) fn named(&self) -> Vec<(&str, &EdgeList)> {
        self.iter().map(|(relation, edges)| (relation.name.as_str(), edges)).collect()
    }

    /// Each kind that some relation reaches.
    pub(crate) fn receiving(&self) -> impl Iterator<Item = &str> {
        self.joined.keys().map(String::as_str)
    }

    pub(crate) fn reaching(&self, kind: &str) -> impl Iterator<Item = (&Relation, &EdgeList)> + Clone {
        self.iter().filter(move |(relation, _)| relation.receivers == kind)
    }

    /// The edges [that reach](Self::reaching) a kind, with each relation's senders numbered after the earlier ones'.
    pub(crate) fn joined(&self, kind: &str) -> Result<Edges> {
        let join = || {
            let parts = self.reaching(kind).map(|(_, edges)| edges.plain()).collect::<Result<Vec<_>>>()?;
            if let [only] = parts[..] {
                return Ok(only.clone());
            }
            let (mut senders, mut receivers, mut count) = (Vec::new(), Vec::new(), 0);
            for part in &parts {
                // Burn's `cat` takes no empty tensors.
                if !part.is_empty() {
                    senders.push(part.senders().index() + count as i64);
                    receivers.push(part.receivers().index());
                }
                count += part.senders().num_slots();
            }
            let list =
                |lists: Vec<_>| if lists.is_empty() { parts[0].senders().index() } else { Tensor::cat(lists, 0) };
            Edges::unchecked([senders, receivers].map(list), [count, parts[0].receivers().num_slots()], None)
        };
        self.joined[kind].get_or_init(join).clone()
    }
}
