//! What the tables of nodes and of edges share while they are read.

use super::encoding::TableEncoding;
use super::format::TableFormat;
use crate::ReadOptions;
use crate::csv::Progress;

pub(super) struct Reading<'a> {
    pub format: &'a TableFormat,
    pub options: ReadOptions,
    /// The encoding of a model that is to predict, or `None` to train one.
    pub trained: Option<&'a TableEncoding>,
    pub progress: Progress<'a>,
    pub notes: Vec<String>,
    pub columns: Vec<String>,
}
