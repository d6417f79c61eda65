//! The table of nodes.

use std::collections::HashMap;

use super::cells::is_missing;
use super::encoder::Encoder;
use super::encoding::Field;
use super::format::role;
use super::ids::Ids;
use super::labels::{self, LabelColumns};
use super::reading::Reading;
use super::times::Until;
use crate::csv::{CsvTable, Numbers, Role, Row};
use crate::error::{quoted, unfit};
use crate::text::{TextFile, composed};
use crate::{Error, Labels, SparseRows, Split, Table};

pub(super) struct NodeTable<'a> {
    pub table: CsvTable<'a>,
    id: usize,
    pub labels: Vec<usize>,
    split: Option<usize>,
    others: Vec<usize>,
}

/// What is known of some nodes beside their ids.
#[derive(Default)]
pub(super) struct Nodes {
    pub labels: Option<Labels>,
    pub split: Option<Split>,
    pub fields: Vec<Field>,
    /// Those of the fields, if there are any.
    pub features: Option<Table>,
}

impl<'a> NodeTable<'a> {
    /// A table of one kind of node need not have the labels, and may call its ids as the `column` of the edges does.
    pub fn open(file: &'a TextFile, column: Option<&str>, reading: &mut Reading<'a>) -> Result<Self, Error> {
        let (format, is_trained, kind) = (reading.format, reading.trained.is_some(), reading.node_labels());
        let mut open = |id| CsvTable::new(file, format.header_of_nodes(), [id], reading.progress, &mut reading.notes);
        let (table, [id]) = match (open(role("id", &format.id)), column) {
            (Err(error), Some(_)) => open(Role { option: "id", given: column }).map_err(|_| error),
            (opened, _) => opened,
        }?;
        let roles = [format.labels(&table), vec![role("split", &format.split)]].concat();
        let (mut columns, others) = format.assign(&table, &[id], &roles, is_trained || column.is_some())?;
        if kind.is_none() {
            let unused: Vec<_> = columns.iter_mut().filter_map(Option::take).filter(|_| !is_trained).collect();
            reading.notes.extend(table.note_columns("unused columns", &unused));
        }
        let (split, lacking) = (columns.pop().flatten(), columns.iter().position(Option::is_none));
        let labels: Vec<_> = columns.into_iter().flatten().collect();
        if let Some(at) = lacking.filter(|_| kind.is_some() && !is_trained && (column.is_none() || !labels.is_empty()))
        {
            return Err(table.lacks(roles[at]));
        }
        for (remark, columns) in [("ids", &[id][..]), ("labels", &labels), ("the split", split.as_slice())] {
            reading.columns.extend(table.note_columns(remark, columns));
        }
        Ok(Self { table, id, split: split.filter(|_| !labels.is_empty()), labels, others })
    }

    /// Drops the rows that are too late by a column with the name of that of the edges' times.
    pub fn drop_later(&mut self, until: &Until, column: &str, reading: &mut Reading) -> Result<(), Error> {
        match self.table.named(column)[..] {
            [column, ..] => until.drop_later(&mut self.table, column, "node", &mut reading.notes),
            [] => Ok(()),
        }
    }

    /// `trained` are the fields of a model that is to predict.
    pub fn read(&self, trained: Option<&[Field]>, reading: &mut Reading) -> Result<(Ids, Nodes), Error> {
        let (table, file) = (&self.table, self.table.file);
        let (mut encoder, mut numbers) =
            (Encoder::new(table, &self.others, trained, false, reading)?, Numbers::new(table));
        let by_then = if table.dropped.contains(&true) {
            ", or its row there was dropped as later than the cut-off time"
        } else {
            ""
        };
        let mut ids = Ids::listed_in(format!("{}{by_then}", file.path.file_name().unwrap_or_default().display()));
        let (mut labels, mut parts) =
            (LabelColumns::new(reading.node_labels(), &self.labels), [const { Vec::new() }; 3]);
        for row in table.rows() {
            let row = row?;
            let node = ids.add(row.cell(self.id), row.line).map_err(|cause| file.error(row.line, cause))?;
            part_of_split(table, &row, self.split)?.into_iter().for_each(|part| parts[part].push(node));
            labels.push(&row, &mut numbers)?;
            encoder.push(&row, &mut numbers)?;
        }
        numbers.finish()?;
        if ids.texts.is_empty() {
            return Err(file.error(table.header.line, "there are no nodes below the header"));
        }
        reading.notes.extend(note_totals(&ids, file));
        let labels = labels.finish(table, true, reading)?;
        let split = self.check_labels(&labels, parts, &ids, reading)?;
        let (fields, features) = encoder.finish(&mut reading.notes)?;
        let (labels, features) =
            ((!self.labels.is_empty()).then_some(labels), (!fields.is_empty()).then_some(features));
        Ok((ids, Nodes { labels, split, fields, features }))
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
        reading.notes.extend(note);
        labels::check(labels, file, &mut reading.notes)?;
        if split.as_ref().is_some_and(|split| split.train.is_empty()) {
            return Err(file.invalid("no labelled node has the split `train`. Mark some, or remove the column"));
        }
        Ok(split)
    }
}

impl Nodes {
    /// These of the nodes, numbered anew. They must have no labels.
    pub fn select(&self, nodes: &[u32]) -> Self {
        let features = self.features.as_ref().map(|all| all.gather(nodes).expect("the nodes are among these"));
        Self { fields: self.fields.clone(), features, ..Self::default() }
    }

    /// The fields' features, and then a column for each of the `known` ids, which is 1 for that node alone. `file` is
    /// where the nodes' own `ids` are from.
    pub fn features_with(
        &mut self,
        known: &[String],
        ids: &Ids,
        file: &TextFile,
        notes: &mut Vec<String>,
    ) -> Result<Table, Error> {
        let own = match self.features.take() {
            Some(features) if known.is_empty() => return Ok(features),
            own => own,
        };
        let (first, own) = (own.as_ref().map_or(0, Table::width), own.as_ref().and_then(Table::as_sparse));
        let columns: HashMap<_, _> = known.iter().map(|id| composed(id)).zip(first as u32..).collect();
        let (mut entries, mut new) = (SparseRows::default(), Vec::new());
        for (node, id) in ids.texts.iter().enumerate() {
            let column = columns.get(&composed(id)).map(|&column| (column, 1.0));
            entries.push(own.into_iter().flat_map(|own| own.row(node)).chain(column));
            new.extend((column.is_none() && !known.is_empty()).then_some(ids.lines[node]));
        }
        let others = if first > 0 { "its columns and its neighbours" } else { "its neighbours" };
        notes.extend(file.note_lines(new, &format!("this id was not in training, so the model can use only {others}")));
        Table::sparse(entries, first + known.len()).map_err(unfit(&file.path))
    }
}

/// 0 to train, 1 to validate and 2 to test.
pub(crate) fn part_of_split(table: &CsvTable, row: &Row, column: Option<usize>) -> Result<Option<usize>, Error> {
    let Some(cell) = column.map(|column| row.cell(column)) else { return Ok(None) };
    match cell.to_lowercase().as_str() {
        "train" | "training" => Ok(Some(0)),
        "val" | "valid" | "validation" => Ok(Some(1)),
        "test" | "testing" => Ok(Some(2)),
        _ if is_missing(cell) => Ok(None),
        _ => Err(table.file.error(row.line, format!("the split {} is not train, val, test or empty", quoted(cell)))),
    }
}

/// Ids are any text, so a spreadsheet's row of totals can only be pointed out.
fn note_totals(ids: &Ids, file: &TextFile) -> Option<String> {
    let id = ids.texts.last()?;
    let is_total = ["total", "totals", "grand total", "sum"].contains(&id.to_lowercase().trim_end_matches(':'));
    let remark = format!("{} is read as a node. Remove the row if it holds totals", quoted(id));
    file.note_lines(ids.lines.last().copied().filter(|_| is_total), &remark)
}
