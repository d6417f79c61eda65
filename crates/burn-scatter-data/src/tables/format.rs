//! What the user says of the tables.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use serde::{Deserialize, Serialize};

use crate::csv::{CsvTable, Header, Role};
use crate::error::quoted;
use crate::text::TextFile;
use crate::{Error, Repeats};

/// The column names and other conventions of [`Tables`](crate::Tables).
///
/// The columns `id`, `label`, `split`, `source`, `target` and `weight` are found under those names by default. Set a
/// field if your column has another name.
///
/// Later versions of this crate can deserialise what this version serialises.
#[non_exhaustive]
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TableFormat {
    /// The column of the nodes' ids.
    pub id: Option<String>,
    /// The column of the nodes' labels.
    ///
    /// Several names separated by commas give [`Labels::Several`](crate::Labels::Several). One column with cells such
    /// as `g3|g7` gives [`Labels::Sets`](crate::Labels::Sets).
    pub label: Option<String>,
    /// The column that marks nodes as `train`, `val` or `test`.
    pub split: Option<String>,
    /// The column with the id of the node where each edge starts.
    pub source: Option<String>,
    /// The column with the id of the node where each edge ends.
    pub target: Option<String>,
    /// The column of the edges' weights. If edge features are read, the weight becomes one of the features.
    pub weight: Option<String>,
    /// The kinds of node of the sources and the targets, such as `user` and `movie`. If the names differ, each kind has
    /// its own ids.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kinds: Option<[String; 2]>,
    /// The column of the edges' times: dates, or numbers such as Unix times. The graph stores them in microseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// The column of the edges' labels. They are read into [`Dataset::edge_labels`](crate::Dataset::edge_labels), and
    /// the nodes' labels are not read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edge_label: Option<String>,
    /// For a table of nodes without a header, the name of each column.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub node_header: Vec<String>,
    /// For a table of edges without a header, the name of each column.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edge_header: Vec<String>,
    /// Columns of either file to leave out.
    pub ignore: Vec<String>,
    /// Columns of either file to read as categories, even if they look like numbers or dates.
    pub categorical: Vec<String>,
    /// The text encoding, as a WHATWG label such as `windows-1252`. The default is UTF-8.
    pub encoding: Option<String>,
    /// How to combine the rows of a repeated edge. By default the edge counts once, and rows with different values are
    /// an error.
    pub repeats: Option<Repeats>,
}

impl TableFormat {
    /// A CSV file in this format's encoding.
    pub(crate) fn decode(&self, path: &Path, memory: Option<u64>) -> Result<TextFile, Error> {
        TextFile::decode(path.to_owned(), self.text_encoding()?, memory).map_err(|error| match error {
            Error::Line { .. } => error.or_set("Or name its encoding, such as windows-1252, with", &["encoding"]),
            _ => error,
        })
    }

    fn text_encoding(&self) -> Result<&'static Encoding, Error> {
        let Some(label) = &self.encoding else { return Ok(UTF_8) };
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            let error = Error::Argument {
                operation: "reading tables",
                cause: format!("{} is not a known encoding", quoted(label)),
            };
            error.or_set("Name one such as utf-8, windows-1252, macintosh or shift_jis with", &["encoding"])
        })
    }

    pub(super) fn header_of_nodes(&self) -> Header<'_> {
        Header { option: "node_header", names: &self.node_header }
    }

    pub(super) fn header_of_edges(&self) -> Header<'_> {
        Header { option: "edge_header", names: &self.edge_header }
    }

    /// A role for each target. A column's own name may have a comma too.
    pub(super) fn labels(&self, table: &CsvTable) -> Vec<Role<'_>> {
        match &self.label {
            Some(names) if table.named(names).is_empty() => {
                names.split(',').map(|name| Role { option: "label", given: Some(name.trim()) }).collect()
            }
            name => vec![role("label", name)],
        }
    }

    pub(super) fn ends(&self) -> [Role<'_>; 2] {
        [role("source", &self.source), role("target", &self.target)]
    }

    /// A name that is in neither header is probably mistyped.
    pub(super) fn check_lists(&self, nodes: &[&CsvTable], edges: &CsvTable) -> Result<(), Error> {
        for (option, names) in [("ignore", &self.ignore), ("categorical", &self.categorical)] {
            let is_absent = |name: &&String| nodes.iter().chain([&edges]).all(|table| table.named(name).is_empty());
            if let Some(name) = names.iter().find(is_absent) {
                let of_nodes: String =
                    nodes.iter().map(|nodes| format!("The nodes have {}. ", nodes.header.listed())).collect();
                let cause = format!("there is no column `{name}`. {of_nodes}The edges have {}", edges.header.listed());
                return Err(
                    Error::Argument { operation: "reading tables", cause }.or_set("Correct the name in", &[option])
                );
            }
        }
        Ok(())
    }

    /// The columns of the `optional` roles, and those that are left for features. `taken` are the other roles' columns.
    ///
    /// A name that was given wins over a usual one, and must be there unless it `may_be_absent`.
    pub(crate) fn assign(
        &self,
        table: &CsvTable,
        taken: &[usize],
        optional: &[Role],
        may_be_absent: bool,
    ) -> Result<(Vec<Option<usize>>, Vec<usize>), Error> {
        let (mut taken, mut columns) = (taken.to_vec(), vec![None; optional.len()]);
        let ignored = table.any_named(&self.ignore);
        for is_given in [true, false] {
            for (column, &role) in columns.iter_mut().zip(optional).filter(|(_, role)| role.given.is_some() == is_given)
            {
                *column = table
                    .column(role)?
                    .filter(|column| is_given || !(taken.contains(column) || ignored.contains(column)));
                if is_given && column.is_none() && !may_be_absent {
                    return Err(table.lacks(role));
                }
                taken.extend(*column);
            }
        }
        taken.sort_unstable();
        if let Some(&[twice, _]) = taken.array_windows().find(|[a, b]| a == b) {
            return Err(table
                .file
                .error(table.header.line, format!("column {} is named for two roles", quoted(table.name(twice)))));
        }
        Ok((
            columns,
            table.named_columns().filter(|column| !taken.contains(column) && !ignored.contains(column)).collect(),
        ))
    }
}

pub(crate) fn role<'a>(option: &'static str, given: &'a Option<String>) -> Role<'a> {
    Role { option, given: given.as_deref() }
}
