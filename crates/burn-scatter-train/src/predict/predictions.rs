//! What a model says of each node or graph.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use burn_scatter_data::{Graph, Table};

use crate::Task;
use crate::pairs::{Neighbours, Sides};
use crate::scores::Probabilities;
use crate::stored::Description;

/// A model's predictions for each node, graph or database row, looked up by position. With two kinds of node, the
/// sources come before the targets.
///
/// | Prediction | Methods |
/// |---|---|
/// | classes | [`class`](Self::class), [`probabilities`](Self::probabilities) |
/// | numbers | [`value`](Self::value) |
/// | several labels | [`of_target`](Self::of_target), then the methods above |
/// | links | [`pairs`](Self::pairs), [`top`](Self::top), [`embedding`](Self::embedding) |
/// | edge labels | [`of_edges`](Self::of_edges), then the methods for classes or numbers |
///
/// A method that looks up a position returns `None` if the position is out of range, or if the model does not make that
/// kind of prediction.
#[derive(Clone, Debug)]
pub struct Predictions {
    /// What was ignored or assumed, as messages to show to the user.
    pub warnings: Vec<String>,
    pub(super) model: Arc<Description>,
    /// For a model of pairs, whose outputs are then a row for each node.
    pub(super) edges: Option<Arc<Edges>>,
    /// The positions that a class or a number is predicted for.
    pub(super) labelled: Range<usize>,
    /// The target that those are of.
    pub(super) target: usize,
    pub(super) outputs: Arc<Table>,
    pub(super) embeddings: Option<Arc<Table>>,
}

/// The joined graph that a model of pairs was applied to.
pub struct Edges {
    pub graph: Arc<Graph>,
    pub sides: Sides,
    pub neighbours: OnceLock<Neighbours>,
}

impl std::fmt::Debug for Edges {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.sides.fmt(formatter)
    }
}

impl Predictions {
    /// The number of nodes, graphs or database rows.
    pub fn count(&self) -> usize {
        self.outputs.rows()
    }

    /// Selects one of the model's [targets](crate::SavedModel::targets), for a model that predicts several labels.
    ///
    /// The classes, probabilities and values of the result belong to that target. Without this call, they belong to the
    /// first target.
    pub fn of_target(&self, target: usize) -> Option<Self> {
        (target < self.model.targets.len().max(1)).then(|| Self { target, ..self.clone() })
    }

    /// The name of the most probable class. A tie goes to the earlier class.
    pub fn class(&self, at: usize) -> Option<&str> {
        Some(&self.model.target(self.target).0[Probabilities::new(self.output(at, Task::Classify)?).class()])
    }

    /// The probability of each of the model's [classes](crate::SavedModel::class_names). They are not calibrated.
    pub fn probabilities(&self, at: usize) -> Option<Vec<f64>> {
        Some(Probabilities::new(self.output(at, Task::Classify)?).0.into_iter().map(f64::exp).collect())
    }

    /// The predicted number, in the units of the labels.
    pub fn value(&self, at: usize) -> Option<f64> {
        Some(self.model.target(self.target).1.number(self.output(at, Task::Regress)?[0]))
    }

    /// The output of the last hidden layer, if the query [asked for it](crate::Query::with_embeddings). A model of
    /// links or edge labels always returns the node's embedding.
    pub fn embedding(&self, at: usize) -> Option<&[f32]> {
        row(if self.edges.is_some() { &self.outputs } else { self.embeddings.as_ref()? }, at)
    }

    fn output(&self, at: usize, task: Task) -> Option<&[f32]> {
        let all =
            row(&self.outputs, at).filter(|_| self.model.architecture.task == task && self.labelled.contains(&at))?;
        let first = self.target * all.len() / self.model.targets.len().max(1);
        Some(&all[first..][..self.model.target(self.target).0.len().max(1)])
    }
}

fn row(table: &Table, at: usize) -> Option<&[f32]> {
    table.stored().ok()?.chunks(table.width()).nth(at)
}
