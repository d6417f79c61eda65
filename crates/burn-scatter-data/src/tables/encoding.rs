//! What the features stand for.

use serde::{Deserialize, Serialize};

use crate::{Graph, Table};

/// Records how the columns of [`Tables`](crate::Tables) became features. Save it with a trained model, and pass it to
/// [`Tables::read`](crate::Tables::read) for prediction.
///
/// Later versions of this crate can deserialise what this version serialises.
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
pub(crate) struct Field {
    pub name: String,
    pub kind: Kind,
    /// What stands in for a missing value. Without it, that is an error.
    pub fill: Option<f32>,
    /// Whether a last feature is 1 where the cell is missing.
    pub has_flag: bool,
    /// What is taken off a number or a date before it is rounded to `f32`.
    #[serde(default)]
    pub origin: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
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
    /// Creates an encoding for a model that has none saved, and whose features are the columns in `names`. Every cell
    /// of those columns must be a number, so a missing value is an error.
    pub fn of_numbers(names: Vec<String>) -> Self {
        let field = |name| Field { name, kind: Kind::Number, fill: None, has_flag: false, origin: 0.0 };
        Self {
            nodes: NodeEncoding::Fields(names.into_iter().map(field).collect()),
            edges: Vec::new(),
            has_times: false,
        }
    }

    /// Creates an encoding for a model that has none saved, and whose features are one-hot columns for these `ids`.
    pub fn of_ids(ids: Vec<String>) -> Self {
        Self { nodes: NodeEncoding::Ids(ids), edges: Vec::new(), has_times: false }
    }

    /// The feature names: one list for each node set, followed by one list for the edges.
    ///
    /// A numeric feature has its column's name, such as `age`. A category is `town=oslo`, the indicator of missing
    /// cells is `age=`, and the feature of an id is `=ann`.
    pub fn feature_names(&self) -> Vec<Vec<String>> {
        let names = |fields: &[Field], ids: &[String]| {
            Vec::from_iter(fields.iter().flat_map(Field::feature_names).chain(ids.iter().map(|id| format!("={id}"))))
        };
        let mut sets = match &self.nodes {
            NodeEncoding::Fields(fields) => vec![names(fields, &[])],
            NodeEncoding::Ids(ids) => vec![names(&[], ids)],
            NodeEncoding::Kinds(kinds) => kinds.iter().map(|kind| names(&kind.fields, &kind.ids)).collect(),
        };
        sets.push(names(&self.edges, &[]));
        sets
    }

    /// The number of node features that are one-hot: ids, and categories of columns with one category per cell.
    pub fn one_hot_features(&self) -> usize {
        let of_field = |field: &Field| if let Kind::Categories(names) = &field.kind { names.len() } else { 0 };
        let count = |fields: &[Field], ids: &[String]| fields.iter().map(of_field).sum::<usize>() + ids.len();
        match &self.nodes {
            NodeEncoding::Fields(fields) => count(fields, &[]),
            NodeEncoding::Ids(ids) => ids.len(),
            NodeEncoding::Kinds(kinds) => kinds.iter().map(|kind| count(&kind.fields, &kind.ids)).sum(),
        }
    }

    /// Whether the nodes are of one kind, and have no features but their ids.
    pub fn has_only_ids(&self) -> bool {
        matches!(self.nodes, NodeEncoding::Ids(_))
    }

    /// Refills the missing cells of the node `features` with the column means over `rows`, which are usually the
    /// training rows. The encoding keeps the means for prediction.
    ///
    /// To apply this to a graph, use [`Graph::map_features`](crate::Graph::map_features).
    ///
    /// # Panics
    ///
    /// If `features` were not read for training with this encoding, or a row is out of range.
    pub fn fill_from(&mut self, features: Table, rows: &[u32]) -> Table {
        let NodeEncoding::Fields(fields) = &mut self.nodes else { return features };
        fill_by(fields, 0, features, rows, mean)
    }

    /// Like [`fill_from`](Self::fill_from), but for a whole graph, and with medians, which resist outliers.
    ///
    /// `nodes` has one list of rows for each node set. Edge features are refilled only if `edges` is given.
    ///
    /// # Panics
    ///
    /// If the graph was not read for training with this encoding, a list is missing, or a row is out of range.
    pub fn fill_graph_from(&mut self, graph: Graph, nodes: &[Vec<u32>], edges: Option<&[u32]>) -> Graph {
        let mut sets = 0..;
        let of_nodes = |features| match (sets.next().unwrap_or_default(), &mut self.nodes) {
            (set, NodeEncoding::Kinds(kinds)) => {
                fill_by(&mut kinds[set].fields, kinds[set].ids.len(), features, &nodes[set], median)
            }
            (_, NodeEncoding::Fields(fields)) => fill_by(fields, 0, features, &nodes[0], median),
            (_, NodeEncoding::Ids(_)) => features,
        };
        let graph = graph.map_features(of_nodes).and_then(|graph| match edges {
            Some(edges) => graph.map_edge_features(|rows| fill_by(&mut self.edges, 0, rows, edges, median)),
            None => Ok(graph),
        });
        graph.expect("filling keeps the rows")
    }
}

impl Field {
    pub fn feature_names(&self) -> Vec<String> {
        let categories = self.kind.categories().map(|names| names.iter().map(|name| format!("{}={name}", self.name)));
        let mut names = categories.map_or_else(|| vec![self.name.clone()], Vec::from_iter);
        names.extend(self.has_flag.then(|| format!("{}=", self.name)));
        names
    }

    pub fn width(&self) -> usize {
        self.kind.categories().map_or(1, <[_]>::len) + usize::from(self.has_flag)
    }
}

/// The position of the field that each feature belongs to.
pub(super) fn owners(fields: &[Field]) -> Vec<usize> {
    fields.iter().enumerate().flat_map(|(at, field)| std::iter::repeat_n(at, field.width())).collect()
}

/// What stands for so many values, of which those that are not listed are 0.
type Typical = fn(Vec<f32>, usize) -> f32;

pub(super) fn mean(values: Vec<f32>, count: usize) -> f32 {
    (values.into_iter().fold(0.0, |sum, value| sum + f64::from(value)) / count.max(1) as f64) as f32
}

fn median(mut values: Vec<f32>, count: usize) -> f32 {
    values.sort_unstable_by(f32::total_cmp);
    let (negatives, zeros, at) = (values.partition_point(|&value| value < 0.0), count - values.len(), count / 2);
    if at < negatives {
        values[at]
    } else {
        at.checked_sub(zeros).filter(|&at| at >= negatives).and_then(|at| values.get(at)).copied().unwrap_or(0.0)
    }
}

/// Fills with what is `typical` of the rows that count. Any features after those of the fields stay as they are.
pub(super) fn fill(fields: &mut [Field], features: Table, counts: impl Fn(usize) -> bool, typical: Typical) -> Table {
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
    let mut seen = vec![(Vec::new(), (0..features.rows()).filter(|&row| counts(row)).count()); fields.len()];
    let features = features.update_rows(|row, columns, values| {
        for at in (0..columns.len()).filter(|_| counts(row)) {
            match cell(columns, values, at) {
                Some((field, true)) => seen[field].1 -= 1,
                Some((field, false)) => seen[field].0.push(values[at]),
                None => {}
            }
        }
    });
    let fills: Vec<_> = seen.into_iter().map(|(values, count)| typical(values, count)).collect();
    for (field, &fill) in fields.iter_mut().zip(&fills).filter(|(field, _)| field.kind.categories().is_none()) {
        field.fill = field.fill.and(Some(fill));
    }
    features.update_rows(|_, columns, values| {
        for at in 0..columns.len() {
            if let Some((field, true)) = cell(columns, values, at) {
                values[at] = fills[field];
            }
        }
    })
}

pub(crate) fn fill_with_medians(fields: &mut [Field], features: Table, counts: impl Fn(usize) -> bool) -> Table {
    fill(fields, features, counts, median)
}

/// Each field's first feature.
fn firsts(fields: &[Field]) -> impl Iterator<Item = usize> {
    fields.iter().scan(0, |end, field| Some(std::mem::replace(end, *end + field.width())))
}

/// [`fill`] by the rows of a list, for features that have a column for each of so many `ids` after the fields'.
fn fill_by(fields: &mut [Field], ids: usize, features: Table, rows: &[u32], typical: Typical) -> Table {
    // Features that these fields did not make have no cells that are known to be missing.
    if features.width() != fields.iter().map(Field::width).sum::<usize>() + ids {
        return features;
    }
    let mut counts = vec![false; features.rows()];
    rows.iter().for_each(|&row| counts[row as usize] = true);
    fill(fields, features, |row| counts[row], typical)
}
