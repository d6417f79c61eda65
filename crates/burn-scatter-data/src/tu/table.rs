//! Attributes and labels, of nodes or of edges, as one matrix.

use std::collections::{BTreeSet, HashMap};

use super::files::Files;
use crate::Error;
use crate::grid::{Grid, Number};
use crate::sparse::Entry;

/// The two files that may describe each node, or each edge.
pub(super) struct Source {
    pub attributes: &'static str,
    pub labels: &'static str,
    /// The file that lists the items, and what they are called.
    pub list: (&'static str, &'static str),
}

#[derive(Default)]
pub(crate) struct Table {
    pub attributes: Option<Grid<f32>>,
    pub labels: Option<Grid<i64>>,
}

impl Source {
    /// `trained` has the columns of attributes and of labels that a model needs. Without it, what is there is read.
    pub fn read(
        &self,
        files: &Files,
        items: usize,
        trained: Option<[usize; 2]>,
        notes: &mut Vec<String>,
    ) -> Result<Table, Error> {
        Ok(Table {
            attributes: self.read_one(files, self.attributes, items, trained.map(|widths| widths[0]), notes)?,
            labels: self.read_one(files, self.labels, items, trained.map(|widths| widths[1]), notes)?,
        })
    }

    fn read_one<T: Number>(
        &self,
        files: &Files,
        suffix: &str,
        items: usize,
        trained_width: Option<usize>,
        notes: &mut Vec<String>,
    ) -> Result<Option<Grid<T>>, Error> {
        if !trained_width.map_or_else(|| files.has(suffix), |width| width > 0) {
            notes.extend(files.note_unused(suffix));
            return Ok(None);
        }
        files.require(suffix, "the model")?;
        files.read(suffix, trained_width)?.of_length(items, self.list.1, &files.file_name(self.list.0)).map(Some)
    }
}

impl Table {
    pub fn is_empty(&self) -> bool {
        self.attributes.is_none() && self.labels.is_none()
    }

    pub fn num_attributes(&self) -> usize {
        self.attributes.as_ref().map_or(0, |grid| grid.width)
    }

    /// The values in each column of labels.
    pub fn distinct_labels(&self) -> Vec<Vec<i64>> {
        let Some(labels) = &self.labels else { return Vec::new() };
        let distinct = |column| BTreeSet::from_iter(labels.rows().map(|(_, values)| values[column]));
        (0..labels.width).map(|column| Vec::from_iter(distinct(column))).collect()
    }

    /// A row for each of these items: its attributes, and then a column for each `known` label.
    pub fn encode(
        &self,
        items: impl Iterator<Item = usize>,
        known: &[Vec<i64>],
        notes: &mut Vec<String>,
    ) -> Vec<Entry> {
        let known = known.iter().enumerate().flat_map(|(at, values)| values.iter().map(move |value| (at, value)));
        let columns: HashMap<_, _> = known.zip(self.num_attributes() as u32..).collect();
        let (mut entries, mut unknown) = (Vec::new(), BTreeSet::new());
        for (row, item) in (0..).zip(items) {
            let attributes = (0..).zip(self.attributes.iter().flat_map(|grid| grid.row(item)));
            entries.extend(attributes.filter(|(_, value)| **value != 0.0).map(|(column, &value)| Entry {
                row,
                column,
                value,
            }));
            let Some(labels) = &self.labels else { continue };
            for label in labels.row(item).iter().enumerate() {
                match columns.get(&label) {
                    Some(&column) => entries.push(Entry { row, column, value: 1.0 }),
                    None => unknown.extend([labels.lines[item]]),
                }
            }
        }
        let remark = "a label that the model has not seen sets no feature";
        notes.extend(self.labels.as_ref().and_then(|labels| labels.file.note_lines(unknown, remark)));
        entries
    }
}
