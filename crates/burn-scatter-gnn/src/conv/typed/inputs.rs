//! What a typed layer is given.

use std::collections::BTreeMap;

use burn_scatter::Result;

use super::Named;
use crate::arguments::Argument;
use crate::graphs::Ends;
use crate::{EdgeList, EdgeSets, Features, Relation};

/// The features of each kind.
pub struct Inputs<'a> {
    pub operation: &'static str,
    pub features: BTreeMap<&'a str, Features>,
}

impl<'a> Inputs<'a> {
    pub fn new(operation: &'static str, features: &'a BTreeMap<String, impl Clone + Into<Features>>) -> Self {
        Self { operation, features: features.iter().map(|(kind, rows)| (kind.as_str(), rows.clone().into())).collect() }
    }

    pub fn argument(&self, name: &'static str) -> Argument {
        Argument { operation: self.operation, name }
    }

    /// A relation on one side alone is most likely misspelt, and leaving it out would go unnoticed.
    pub fn check_relations<M>(&self, own: &Named<M>, edges: &EdgeSets) -> Result<()> {
        let mut given: Vec<_> = edges.iter().map(|(relation, _)| relation.to_string()).collect();
        let mut own: Vec<_> = own.iter().map(|(name, _)| name).collect();
        given.sort_unstable();
        own.sort_unstable();
        match given == own {
            true => Ok(()),
            false => Err(self
                .argument("edges")
                .value_error(format!("a set of the relations {given:?}"), format!("the layer's relations {own:?}"))),
        }
    }

    pub fn of(&self, kind: &str) -> Result<Features> {
        self.features.get(kind).cloned().ok_or_else(|| {
            let expected = "features for the senders and receivers of every relation. A layer returns none for a kind \
                            without incoming edges, so add the reverse of a relation, or reuse that kind's earlier \
                            features";
            self.argument("features").value_error(format!("missing the kind {kind:?}"), expected)
        })
    }

    /// The rows of a relation's receivers, which in a sample are the first of their kind.
    pub fn receivers(&self, relation: &Relation, edges: &EdgeList) -> Result<Features> {
        let (all, [_, count]) = (self.of(&relation.receivers)?, edges.node_counts());
        if !matches!(edges.ends(), Ends::Block(..)) || all.dims()[0] < count {
            let reason = format!("with a row for each node of the kind {:?}", relation.receivers);
            self.argument("features").check_shape(all.dims(), [count, all.dims()[1]], &reason)?;
        }
        all.first_rows(count)
    }
}
