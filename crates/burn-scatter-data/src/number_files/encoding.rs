//! What the features stand for.

use serde::{Deserialize, Serialize};

/// Records how the files of a TU or OGB data set became features. Save it with a trained model, and pass it to the
/// reader for prediction. The feature columns are in the order of the fields.
///
/// Later versions of this crate can deserialise what this version serialises.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TuEncoding {
    /// The number of node attributes, which are not scaled.
    pub attributes: usize,
    /// For each column of node labels (usually one), the values that get a one-hot column.
    pub node_labels: Vec<Vec<i64>>,
    /// For a data set with neither attributes nor labels, the largest in-degree that has a one-hot column. The columns
    /// start at degree 0, and larger degrees share the last column.
    pub max_degree: Option<u16>,
    /// The encoding of the edge features, if they were read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edges: Option<TuEdgeEncoding>,
}

/// Records how the edge files of a TU or OGB data set became features. The feature columns are in the order of the
/// fields.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TuEdgeEncoding {
    /// The number of edge attributes, which are not scaled.
    pub attributes: usize,
    /// For each column of edge labels, the values that get a one-hot column.
    pub labels: Vec<Vec<i64>>,
}

impl TuEncoding {
    /// The name of each feature of the nodes, and of the edges. `attribute 2` is the second column of attributes, and
    /// `label 1=6` stands for the value 6 in the first column of labels.
    pub fn feature_names(&self) -> Vec<Vec<String>> {
        let names = |attributes: usize, labels: &[Vec<i64>]| {
            let values =
                (1..).zip(labels).flat_map(|(at, all)| all.iter().map(move |value| format!("label {at}={value}")));
            Vec::from_iter((1..=attributes).map(|at| format!("attribute {at}")).chain(values))
        };
        let degrees = self.max_degree.into_iter().flat_map(|max| 0..=max).map(|degree| format!("degree={degree}"));
        let of_edges = self.edges.as_ref().map_or(Vec::new(), |edges| names(edges.attributes, &edges.labels));
        vec![names(self.attributes, &self.node_labels).into_iter().chain(degrees).collect(), of_edges]
    }

    /// The number of node feature columns.
    pub fn columns(&self) -> usize {
        let degrees = self.max_degree.map_or(0, |degree| usize::from(degree) + 1);
        columns(self.attributes, &self.node_labels).saturating_add(degrees)
    }
}

pub(super) fn columns(attributes: usize, labels: &[Vec<i64>]) -> usize {
    attributes.saturating_add(labels.iter().map(Vec::len).sum())
}
