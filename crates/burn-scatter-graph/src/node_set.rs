//! The nodes of one kind.

use std::sync::Arc;

use crate::error::Operation;
use crate::{Error, Table};

/// The nodes of one kind, numbered from 0, with their features and optional times.
#[derive(Debug, Clone, PartialEq)]
pub struct NodeSet {
    pub(crate) name: String,
    pub(crate) features: Arc<Table>,
    pub(crate) times: Option<Vec<i64>>,
}

impl NodeSet {
    /// Creates a set of `count` nodes without features.
    pub fn new(name: impl Into<String>, count: usize) -> Self {
        Self { name: name.into(), features: Table::without_columns(count).into(), times: None }
    }

    /// Gives each node a row of features.
    ///
    /// # Errors
    ///
    /// There is not exactly one row per node.
    pub fn with_features(self, features: impl Into<Arc<Table>>) -> Result<Self, Error> {
        let features = features.into();
        Operation("with_features").check_len("features", features.rows(), self.count(), "node")?;
        Ok(Self { features, ..self })
    }

    /// Gives each node a time, in any unit.
    ///
    /// # Errors
    ///
    /// There is not exactly one time per node.
    pub fn with_times(self, times: &[i64]) -> Result<Self, Error> {
        Operation("with_times").check_len("times", times.len(), self.count(), "node")?;
        Ok(Self { times: Some(times.to_vec()), ..self })
    }

    /// The name of the node set.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of nodes.
    pub fn count(&self) -> usize {
        self.features.rows()
    }

    /// The node features, with one row per node. The width is 0 if the nodes have no features.
    pub fn features(&self) -> &Arc<Table> {
        &self.features
    }

    /// Each node's time.
    pub fn times(&self) -> Option<&[i64]> {
        self.times.as_deref()
    }
}
