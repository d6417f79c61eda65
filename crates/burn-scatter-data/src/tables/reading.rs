//! What the tables of nodes and of edges share while they are read.

use super::encoding::TableEncoding;
use super::format::TableFormat;
use crate::csv::Progress;
use crate::{LabelKind, ReadOptions};

pub(crate) struct Reading<'a> {
    pub format: &'a TableFormat,
    pub options: ReadOptions,
    /// The encoding of a model that is to predict, or `None` to train one.
    pub trained: Option<&'a TableEncoding>,
    /// Whether a column of numbers with many words among them is one of codes, as postcodes are. Otherwise it is
    /// refused.
    pub takes_codes: bool,
    /// Whether dates are kept apart from the features, to be hidden from the examples that are older.
    pub hides_dates: bool,
    pub progress: Progress<'a>,
    pub notes: Vec<String>,
    pub columns: Vec<String>,
}

impl Reading<'_> {
    /// How to read the nodes' labels, if it is theirs that are wanted.
    pub fn node_labels(&self) -> Option<LabelKind> {
        self.options.labels.filter(|_| self.format.edge_label.is_none())
    }

    /// Whether the graph gets the edges' times. Labels of nodes have no time, so for them the column only serves a
    /// limit.
    pub fn keeps_times(&self) -> bool {
        self.trained.map_or(self.format.time.is_some() && self.node_labels().is_none(), |trained| trained.has_times)
    }
}
