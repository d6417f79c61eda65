//! How a data set became a model's inputs, so that other data can become the same.

use anyhow::Result;
use burn_scatter_data::{Graph, TableEncoding, TableFormat, TuEncoding};
use serde::{Deserialize, Serialize};

use super::kinds::joined;
use super::scaling::{ColumnScale, Scaling};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Preparation {
    #[serde(deserialize_with = "Encoding::of_any_format")]
    pub encoding: Encoding,
    pub scaling: Scaling,
    #[serde(default)]
    pub edge_scales: Vec<ColumnScale>,
    pub directed: bool,
    /// Whether edge weights were used.
    pub weighted: bool,
    /// With two kinds of node, the number of features of each.
    #[serde(default)]
    pub kinds: Option<[usize; 2]>,
}

/// What the feature columns stand for. A reader needs it to give new files the columns of training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "there is one for a model")]
pub enum Encoding {
    /// Those of the public data set with this name. Each row is scaled to sum to 1.
    Named(String),
    /// Those of a user's tables.
    Tables(TableEncoding, TableFormat),
    /// Those of a TU folder.
    Tu(TuEncoding),
    /// Those of an OGB folder.
    Ogb(TuEncoding),
    /// Columns without names, as of an `.npz` file or a graph that was built in memory.
    #[serde(rename = "npz")]
    Unnamed,
}

impl Encoding {
    fn of_any_format<'de, D: serde::Deserializer<'de>>(stored: D) -> Result<Self, D::Error> {
        /// Format 1's form of `Tables`.
        #[derive(Deserialize)]
        #[serde(rename_all = "snake_case")]
        enum Csv {
            Columns(Vec<String>),
            Ids(Vec<String>),
        }

        let stored = serde_json::Value::deserialize(stored)?;
        let encoding = match stored.get("csv").map(Csv::deserialize) {
            None => Self::deserialize(&stored),
            Some(csv) => csv.map(|csv| match csv {
                Csv::Columns(names) => Self::Tables(TableEncoding::of_numbers(names), TableFormat::default()),
                Csv::Ids(ids) => Self::Tables(TableEncoding::of_ids(ids), TableFormat::default()),
            }),
        };
        encoding.map_err(serde::de::Error::custom)
    }
}

impl Preparation {
    /// Scales the features, and joins two kinds of node into one set.
    pub fn apply(&self, graph: Graph) -> Result<Graph> {
        let mut ends = 0..;
        let graph = graph.map_features(|features| match &self.scaling {
            Scaling::Columns(scales) => ColumnScale::apply(scales, features),
            Scaling::Kinds(scales) => ColumnScale::apply(&scales[ends.next().unwrap_or_default()], features),
            Scaling::RowSums => features.normalize_rows(),
        })?;
        joined(graph.map_edge_features(|features| ColumnScale::apply(&self.edge_scales, features))?, !self.directed)
    }
}
