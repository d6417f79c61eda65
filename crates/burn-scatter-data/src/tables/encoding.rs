//! What the features stand for.

use serde::{Deserialize, Serialize};

use crate::{Graph, Table};

/// What the features of a [`TableDataset`](crate::TableDataset) stand for.
///
/// Later versions will read what this one serialises.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TableEncoding {
    pub(super) nodes: NodeEncoding,
    pub(super) edges: Vec<Field>,
    /// Whether the edges have times.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_times: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum NodeEncoding {
    Fields(Vec<Field>),
    /// One column for each of these ids, 1 for that node alone.
    Ids(Vec<String>),
    /// Of the sources and of the targets.
    Kinds([KindEncoding; 2]),
}

/// The features of one of two kinds of node: those of the fields, and then a column for each of the ids.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct KindEncoding {
    pub name: String,
    pub fields: Vec<Field>,
    pub ids: Vec<String>,
}

/// A column of a table, which becomes one feature or one for each category, and then perhaps a flag.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Field {
    pub name: String,
    pub kind: Kind,
    /// What stands in for a missing value. Without it, that is an error.
    pub fill: Option<f32>,
    /// Whether a last feature is 1 where the cell is missing.
    pub has_flag: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Number,
    /// 0 or 1.
    Boolean,
    /// The days since 1970.
    Date,
    /// In the form of [`category`](super::cells::category), ascending.
    Categories(Vec<String>),
    /// The same, where a cell may hold several.
    Sets(Vec<String>),
}

impl Kind {
    pub fn categories(&self) -> Option<&[String]> {
        if let Self::Categories(names) | Self::Sets(names) = self { Some(names) } else { None }
    }
}

impl TableEncoding {
    /// For a model whose features are the numbers in the columns with these names. A missing number is an error.
    pub fn of_numbers(names: Vec<String>) -> Self {
        let field = |name| Field { name, kind: Kind::Number, fill: None, has_flag: false };
        Self {
            nodes: NodeEncoding::Fields(names.into_iter().map(field).collect()),
            edges: Vec::new(),
            has_times: false,
        }
    }

    /// For a model with a feature for each of these ids, which is 1 for that node alone.
    pub fn of_ids(ids: Vec<String>) -> Self {
        Self { nodes: NodeEncoding::Ids(ids), edges: Vec::new(), has_times: false }
    }

    /// Whether the nodes are of one kind, and have no features but their ids.
    pub fn has_only_ids(&self) -> bool {
        matches!(self.nodes, NodeEncoding::Ids(_))
    }

    /// Fills the missing cells of the nodes' `features` with the means of these `rows`, such as those that train, and
    /// keeps the means for prediction. [`Graph::map_features`](crate::Graph::map_features) applies it to a graph.
    ///
    /// # Panics
    ///
    /// If `features` were not read for training with this encoding, or a row is out of range.
    pub fn fill_from(&mut self, features: Table, rows: &[u32]) -> Table {
        let NodeEncoding::Fields(fields) = &mut self.nodes else { return features };
        fill_by(fields, 0, features, rows)
    }

    /// [`fill_from`](Self::fill_from) for all of a graph: for each set of nodes by its list in `nodes`, and for the edges by
    /// the `edges`.
    ///
    /// # Panics
    ///
    /// If the graph was not read for training with this encoding, a list is missing, or a row is out of range.
    pub fn fill_graph_from(&mut self, graph: Graph, nodes: &[Vec<u32>], edges: &[u32]) -> Graph {
        let mut sets = 0..;
        let of_nodes = |features| match (sets.next().unwrap_or_default(), &mut self.nodes) {
            (set, NodeEncoding::Kinds(kinds)) => {
                fill_by(&mut kinds[set].fields, kinds[set].ids.len(), features, &nodes[set])
            }
            _ => self.fill_from(features, &nodes[0]),
        };
        let graph = graph
            .map_features(of_nodes)
            .and_then(|it| it.map_edge_features(|rows| fill_by(&mut self.edges, 0, rows, edges)));
        graph.expect("filling keeps the rows")
    }
}

impl Field {
    pub fn width(&self) -> usize {
        self.kind.categories().map_or(1, <[_]>::len) + usize::from(self.has_flag)
    }
}

/// The position of the field that each feature belongs to.
pub(super) fn owners(fields: &[Field]) -> Vec<usize> {
    fields.iter().enumerate().flat_map(|(at, field)| std::iter::repeat_n(at, field.width())).collect()
}

/// Fills with the means of the rows that count. Any features after those of the fields stay as they are.
pub(super) fn fill(fields: &mut [Field], features: Table, counts: impl Fn(usize) -> bool) -> Table {
    if fields.is_empty() {
        return features;
    }
    // For each feature that holds a field's value: that field, and whether a flag follows.
    let mut valued = vec![None; features.width()];
    for (at, (field, first)) in
        fields.iter().zip(firsts(fields)).enumerate().filter(|it| it.1.0.kind.categories().is_none())
    {
        valued[first] = Some((at, field.has_flag));
    }
    // A missing value is stored, and its flag is the next entry.
    let cell = |columns: &[u32], values: &[f32], at: usize| {
        let (field, has_flag) = valued[columns[at] as usize]?;
        Some((field, has_flag && columns.get(at + 1) == Some(&(columns[at] + 1)) && values[at + 1] == 1.0))
    };
    let mut sums = vec![(0.0, (0..features.rows()).filter(|&row| counts(row)).count()); fields.len()];
    let features = features.update_rows(|row, columns, values| {
        for at in (0..columns.len()).filter(|_| counts(row)) {
            match cell(columns, values, at) {
                Some((field, true)) => sums[field].1 -= 1,
                Some((field, false)) => sums[field].0 += f64::from(values[at]),
                None => {}
            }
        }
    });
    let means: Vec<_> = sums.into_iter().map(|(sum, count)| (sum / count.max(1) as f64) as f32).collect();
    for (field, &mean) in fields.iter_mut().zip(&means).filter(|(field, _)| field.kind.categories().is_none()) {
        field.fill = field.fill.and(Some(mean));
    }
    features.update_rows(|_, columns, values| {
        for at in 0..columns.len() {
            if let Some((field, true)) = cell(columns, values, at) {
                values[at] = means[field];
            }
        }
    })
}

/// Each field's first feature.
fn firsts(fields: &[Field]) -> impl Iterator<Item = usize> {
    fields.iter().scan(0, |end, field| Some(std::mem::replace(end, *end + field.width())))
}

/// [`fill`] by the rows of a list, for features that have a column for each of so many `ids` after the fields'.
fn fill_by(fields: &mut [Field], ids: usize, features: Table, rows: &[u32]) -> Table {
    // Features that these fields did not make have no cells that are known to be missing.
    if features.width() != fields.iter().map(Field::width).sum::<usize>() + ids {
        return features;
    }
    let mut counts = vec![false; features.rows()];
    rows.iter().for_each(|&row| counts[row as usize] = true);
    fill(fields, features, |row| counts[row])
}
