//! The table of nodes.

use std::collections::HashMap;

use super::cells::is_missing;
use super::classes;
use super::encoder::Encoder;
use super::encoding::NodeEncoding;
use super::format::role;
use super::ids::Ids;
use super::reading::Reading;
use crate::csv::{CsvTable, Numbers, Row};
use crate::error::{quoted, unfit};
use crate::text::{TextFile, composed};
use crate::{Error, LabelKind, Labels, SparseRows, Split, Table};

pub(super) struct NodeTable<'a> {
    pub table: CsvTable<'a>,
    id: usize,
    label: Option<usize>,
    split: Option<usize>,
    others: Vec<usize>,
}

pub(super) struct Nodes {
    pub ids: Ids,
    pub labels: Labels,
    pub split: Option<Split>,
    pub encoding: NodeEncoding,
    pub features: Table,
}

impl<'a> NodeTable<'a> {
    pub fn open(file: &'a TextFile, reading: &mut Reading<'a>) -> Result<Self, Error> {
        let (format, is_trained) = (reading.format, reading.trained.is_some());
        let (table, [id]) = CsvTable::new(file, [role("id", &format.id)], reading.progress, &mut reading.notes)?;
        let roles = [role("label", &format.label), role("split", &format.split)];
        let ([mut label, mut split], others) = format.assign(&table, &[id], roles, is_trained)?;
        if reading.options.labels.is_none() {
            let unused: Vec<_> = [label.take(), split.take()].into_iter().flatten().filter(|_| !is_trained).collect();
            reading.notes.extend(table.note_columns("unused columns", &unused));
        } else if label.is_none() && !is_trained {
            return Err(table.lacks(roles[0]));
        }
        for (remark, column) in [("ids", Some(id)), ("labels", label), ("the split", split)] {
            reading.columns.extend(table.note_columns(remark, column.as_slice()));
        }
        Ok(Self { table, id, label, split, others })
    }

    pub fn read(&self, reading: &mut Reading) -> Result<Nodes, Error> {
        let (table, file) = (&self.table, self.table.file);
        let trained = reading.trained.map(|trained| match &trained.nodes {
            NodeEncoding::Fields(fields) => fields.as_slice(),
            NodeEncoding::Ids(_) => &[],
        });
        let (mut encoder, mut numbers) = (Encoder::new(table, &self.others, trained, reading)?, Numbers::new(table));
        let mut ids = Ids::listed_in(file.path.file_name().unwrap_or_default().display().to_string());
        let (mut texts, mut values, mut parts) = (Vec::new(), Vec::new(), [const { Vec::new() }; 3]);
        for row in table.rows() {
            let row = row?;
            let node = ids.add(row.cell(self.id), row.line).map_err(|cause| file.error(row.line, cause))?;
            self.part(&row)?.into_iter().for_each(|part| parts[part].push(node));
            match (reading.options.labels, self.label.filter(|&column| !row.cell(column).is_empty())) {
                (None, _) => {}
                (Some(LabelKind::Classes), column) => texts.push(composed(column.map_or("", |at| row.cell(at))).into()),
                (Some(LabelKind::Numbers), column) => {
                    let column = column.filter(|&column| !is_missing(row.cell(column)));
                    values.push(column.map(|column| numbers.parse(&row, column)).transpose()?);
                }
            }
            encoder.push(&row, &mut numbers)?;
        }
        numbers.finish()?;
        if ids.texts.is_empty() {
            return Err(file.error(table.header.line, "there are no nodes below the header"));
        }
        reading.notes.extend(note_totals(&ids, file));
        let labels = match reading.options.labels {
            None => Labels::None,
            Some(LabelKind::Classes) => Labels::of_texts(&texts),
            Some(LabelKind::Numbers) => Labels::Numbers(values),
        };
        let split = self.check_labels(&labels, parts, &ids, reading)?;
        let (fields, features) = encoder.finish(&mut reading.notes)?;
        Ok(match fields.is_empty() {
            true => Nodes { labels, split, ..Nodes::of_ids(ids, file, reading)? },
            false => Nodes { ids, labels, split, encoding: NodeEncoding::Fields(fields), features },
        })
    }

    /// 0 to train, 1 to validate and 2 to test.
    fn part(&self, row: &Row) -> Result<Option<usize>, Error> {
        let (file, cell) = (self.table.file, self.split.map_or("", |column| row.cell(column)));
        match cell.to_lowercase().as_str() {
            "train" | "training" => Ok(Some(0)),
            "val" | "valid" | "validation" => Ok(Some(1)),
            "test" | "testing" => Ok(Some(2)),
            _ if is_missing(cell) => Ok(None),
            _ => Err(file.error(row.line, format!("the split {} is not train, val, test or empty", quoted(cell)))),
        }
    }

    /// Returns the file's split.
    fn check_labels(
        &self,
        labels: &Labels,
        parts: [Vec<u32>; 3],
        ids: &Ids,
        reading: &mut Reading,
    ) -> Result<Option<Split>, Error> {
        let (file, strata) = (self.table.file, labels.strata());
        let unlabelled = parts.iter().flatten().filter(|&&node| strata[node as usize].is_none());
        let note = file.note_lines(
            unlabelled.map(|&node| ids.lines[node as usize]),
            "a node with no label is left out of its split",
        );
        let split =
            self.split.map(|_| Split::given(parts, &strata)).transpose().map_err(|cause| file.invalid(cause))?;
        if reading.trained.is_some() || *labels == Labels::None {
            return Ok(split);
        }
        if strata.iter().all(Option::is_none) {
            return Err(file.invalid("every label is empty, so there is nothing to train on"));
        }
        if split.as_ref().is_some_and(|split| split.train.is_empty()) {
            return Err(file.invalid("no labelled node has the split `train`. Mark some, or remove the column"));
        }
        reading.notes.extend(note);
        classes::note_doubtful(labels.class_names(), file, &mut reading.notes);
        Ok(split)
    }
}

impl Nodes {
    /// Refuses a reading that needs a table of nodes.
    pub fn check_needless(edges: &TextFile, reading: &Reading) -> Result<(), Error> {
        let lacking = match reading.trained.map(|trained| &trained.nodes) {
            Some(NodeEncoding::Fields(_)) => "the model needs their columns",
            None if reading.options.labels.is_some() => "there are no labels",
            _ => return Ok(()),
        };
        let cause = format!("{} comes with no table of nodes, so {lacking}", edges.path.display());
        Err(Error::Argument { operation: "reading tables", cause }.or_set("Name it with", &["nodes"]))
    }

    /// Nodes whose only feature is who they are. `file` is where the ids are from.
    pub fn of_ids(ids: Ids, file: &TextFile, reading: &mut Reading) -> Result<Self, Error> {
        if ids.texts.is_empty() {
            return Err(file.invalid("it lists no edges, and so no nodes"));
        }
        let known = if let Some(NodeEncoding::Ids(known)) = reading.trained.map(|trained| &trained.nodes) {
            known.clone()
        } else {
            reading.notes.push(file.note("there are no feature columns, so each node's id is its feature"));
            ids.texts.clone()
        };
        let columns: HashMap<_, _> = known.iter().map(|id| composed(id)).zip(0..).collect();
        let mut entries = SparseRows::default();
        ids.texts.iter().for_each(|id| entries.push(columns.get(&composed(id)).map(|&column| (column, 1.0))));
        let new = (0..ids.lines.len()).filter(|&node| entries.row(node).next().is_none()).map(|node| ids.lines[node]);
        reading.notes.extend(file.note_lines(new, "the model knows nodes by id, and a new one only by its neighbours"));
        let features = Table::sparse(entries, known.len()).map_err(unfit(&file.path))?;
        Ok(Self { ids, labels: Labels::None, split: None, encoding: NodeEncoding::Ids(known), features })
    }
}

/// Ids are any text, so a spreadsheet's row of totals can only be pointed out.
fn note_totals(ids: &Ids, file: &TextFile) -> Option<String> {
    let id = ids.texts.last()?;
    let is_total = ["total", "totals", "grand total", "sum"].contains(&id.to_lowercase().trim_end_matches(':'));
    let remark = format!("{} is read as a node. Remove the row if it holds totals", quoted(id));
    file.note_lines(ids.lines.last().copied().filter(|_| is_total), &remark)
}
