//! How a data set became a model's inputs, so that other data can become the same.

use anyhow::Result;
use burn_scatter_data::{DatabaseEncoding, Graph, Table, TableEncoding, TableFormat, TuEncoding};
use serde::{Deserialize, Serialize};

use super::extras::{degrees, positions, side_by_side, weights_as_feature, with_reverses};
use super::kinds::joined;
use super::scaling::{ColumnScale, FarValues, Scaling};

/// Keeps a sum of weights finite.
const MAX_WEIGHT: f32 = 1e18;
/// So many columns are named in a note.
const NAMED_COLUMNS: usize = 8;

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
    /// What models of formats 1 to 3 lack.
    #[serde(default)]
    pub steps: Steps,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Steps {
    /// The number of the features that the data gives to the nodes, and that the model takes of the edges.
    pub widths: Option<[usize; 2]>,
    /// For a graph without features, the number of nodes that are known by their position.
    pub positions: Option<usize>,
    /// What the reader took off the features of the nodes, and of the edges, in training.
    pub origins: [Vec<f64>; 2],
    pub takes_weights_as_feature: bool,
    /// Whether the scaled values are bounded.
    pub is_robust: bool,
    /// What the weights are divided by.
    pub weight_unit: Option<f32>,
    /// The scales of the degrees, if those follow the features.
    pub degrees: Option<Vec<ColumnScale>>,
    /// Whether the reverses are added, and if so whether they are marked.
    pub reverses: Option<bool>,
    /// Whether sparse features of edges stay so.
    pub embeds_edges: bool,
}

/// How the columns of the input files became features. A reader needs the encoding to turn new files into the same
/// features as in training.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "there is one for a model")]
pub enum Encoding {
    /// The features of the public data set with this name. Each row is scaled to sum to 1.
    Named(String),
    /// The columns of your own node and edge tables.
    Tables(TableEncoding, TableFormat),
    /// The columns of the tables of a database.
    Database(DatabaseEncoding),
    /// The features of a folder in the TU format.
    Tu(TuEncoding),
    /// The features of a folder in the OGB format.
    Ogb(TuEncoding),
    /// Columns without names, as in an `.npz` file or a graph that was built in memory.
    #[serde(rename = "npz")]
    Unnamed,
}

impl Encoding {
    /// The name of each feature of each set of nodes and last of the edges, if they have names.
    pub(crate) fn feature_names(&self) -> Vec<Vec<String>> {
        match self {
            Self::Tables(columns, _) => columns.feature_names(),
            Self::Database(tables) => tables.feature_names(),
            Self::Tu(files) | Self::Ogb(files) => files.feature_names(),
            _ => Vec::new(),
        }
    }

    /// All that tells the model's columns from others that hold the same numbers.
    pub(crate) fn names(&self) -> serde_json::Value {
        match self {
            Self::Tables(_, TableFormat { id, label, source, target, weight, time, edge_label, .. }) => {
                serde_json::json!([self.feature_names(), [id, label, source, target, weight, time, edge_label]])
            }
            _ => serde_json::json!(self),
        }
    }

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

impl Steps {
    /// From features that were measured from these `origins` to those of training.
    pub fn moved(&self, mut graph: Graph, origins: &[Vec<f64>; 2]) -> Result<Graph> {
        let shifts = [0, 1].map(|set| {
            let ours = self.origins[set].iter().chain(std::iter::repeat(&0.0));
            Vec::from_iter(origins[set].iter().zip(ours).map(|(theirs, ours)| theirs - ours))
        });
        let shift = |features: Table, shifts: &[f64]| {
            features.densified().update_rows(|_, _, values| {
                values.iter_mut().zip(shifts).for_each(|(value, shift)| *value = (f64::from(*value) + shift) as f32)
            })
        };
        if shifts[0].iter().any(|&shift| shift != 0.0) {
            graph = graph.map_features(|features| shift(features, &shifts[0]))?;
        }
        if shifts[1].iter().any(|&shift| shift != 0.0) {
            graph = graph.map_edge_features(|features| shift(features, &shifts[1]))?;
        }
        Ok(graph)
    }

    /// Gives a graph the features that are then scaled.
    pub fn completed(&self, mut graph: Graph) -> Result<Graph> {
        if let Some(known) = self.positions {
            graph = graph.map_features(|features| positions(features.rows(), known))?;
        }
        if self.widths.is_some_and(|[_, of_edges]| of_edges == 0) {
            graph = graph.without_edge_features();
        }
        if self.takes_weights_as_feature { weights_as_feature(graph) } else { Ok(graph) }
    }
}

impl Preparation {
    /// From a graph as it was read to what the network takes.
    pub fn apply(&self, graph: Graph, notes: &mut Vec<String>) -> Result<Graph> {
        self.extended(self.scaled(self.steps.completed(graph)?, notes)?)
    }

    /// Scales the features and the weights, and joins two kinds of node into one set.
    pub fn scaled(&self, graph: Graph, notes: &mut Vec<String>) -> Result<Graph> {
        let Steps { is_robust, weight_unit, embeds_edges, .. } = self.steps;
        let kinds = graph.node_sets().len();
        let (mut far, mut sets) = (vec![FarValues::new(); kinds + 1], 0..);
        let graph = graph.map_features(|features| match (&self.scaling, sets.next().unwrap_or_default()) {
            (Scaling::Columns(scales), _) => ColumnScale::apply(scales, features, is_robust, &mut far[0]),
            (Scaling::Kinds(scales), set) => ColumnScale::apply(&scales[set], features, is_robust, &mut far[set]),
            (Scaling::Tables(scales), set) => ColumnScale::apply(&scales[set], features, is_robust, &mut far[set]),
            (Scaling::RowSums, _) => features.normalize_rows(),
        })?;
        let graph = graph.map_edge_features(|features| {
            let features = if embeds_edges { features } else { features.densified() };
            ColumnScale::apply(&self.edge_scales, features, is_robust, &mut far[kinds])
        })?;
        notes.extend(self.note_far(&far));
        if let Scaling::Tables(_) = self.scaling {
            return Ok(graph);
        }
        let graph = joined(graph, !self.directed)?;
        let Some((unit, weights)) = weight_unit.and_then(|unit| Some((unit, graph.edges().weights()?))) else {
            return Ok(graph);
        };
        Ok(graph.with_weights(weights.into_iter().map(|weight| (weight / unit).min(MAX_WEIGHT)).collect())?)
    }

    /// Adds the degrees and the reverses.
    pub fn extended(&self, mut graph: Graph) -> Result<Graph> {
        if let Some(scales) = &self.steps.degrees {
            let degrees = ColumnScale::apply(scales, degrees(&graph, self.directed), true, &mut FarValues::new());
            graph = graph.map_features(|features| side_by_side(&features, &degrees))?;
        }
        self.steps.reverses.into_iter().try_fold(graph, with_reverses)
    }

    /// Whether each edge of the graph that the network takes has its reverse.
    pub fn is_symmetric(&self) -> bool {
        !self.directed || self.steps.reverses.is_some()
    }

    /// `far` is for each set of nodes, and last for the edges.
    fn note_far(&self, far: &[FarValues]) -> Option<String> {
        let all: Vec<_> =
            far.iter().enumerate().flat_map(|(set, columns)| columns.iter().map(move |it| (set, it))).collect();
        let names = all.first().map(|_| self.encoding.feature_names())?;
        let named = |&(set, (&column, count)): &(usize, (&u32, &usize))| match names
            .get(set)
            .and_then(|it| it.get(column as usize))
        {
            Some(name) => format!("{count} in the column {name:?}"),
            None => format!(
                "{count} in feature {} of the {}",
                column + 1,
                if set + 1 == far.len() { "edges" } else { "nodes" }
            ),
        };
        let mut listed: Vec<_> = all.iter().take(NAMED_COLUMNS).map(named).collect();
        listed.extend(
            (all.len() > NAMED_COLUMNS).then(|| format!("and some in {} more columns", all.len() - NAMED_COLUMNS)),
        );
        Some(format!("some values are extreme outliers, so their size is capped after scaling: {}", listed.join(", ")))
    }
}
