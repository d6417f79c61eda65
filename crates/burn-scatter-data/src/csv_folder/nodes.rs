//! `nodes.csv`.

use std::collections::HashMap;

use super::{CsvEncoding, classes, features};
use crate::error::quoted;
use crate::sparse::Entry;
use crate::table::{Numbers, Row, Table};
use crate::text::{TextFile, composed};
use crate::{Error, SparseMatrix, Split};

pub(super) struct Nodes {
    pub ids: Vec<String>,
    /// From the composed form of each id to its node.
    pub numbers: HashMap<String, u32>,
    pub class_names: Vec<String>,
    pub labels: Vec<Option<u32>>,
    pub split: Option<Split>,
    pub encoding: CsvEncoding,
    pub features: SparseMatrix,
}

impl Nodes {
    /// `trained` is the encoding of a model that is to predict, or `None` to train one.
    pub fn read(file: &TextFile, trained: Option<&CsvEncoding>, notes: &mut Vec<String>) -> Result<Self, Error> {
        let (table, [id]) = Table::new(file, ["id"], notes)?;
        let (label, split) = (table.column("label")?, table.column("split")?);
        if label.is_none() && trained.is_none() {
            return Err(file.error(table.header.line, "the header has no column `label`, which training needs"));
        }
        let features = features::choose_columns(&table, &[Some(id), label, split], trained, notes)?;
        let columns = Columns { id, label, split, features };
        let mut rows = NodeRecords::read(&table, &columns)?;
        notes.extend(rows.note_totals(file));
        let (class_names, labels) = classes::number(&rows.labels);

        let encoding = match trained {
            Some(encoding) => encoding.clone(),
            None => {
                rows.check_trainable(file, &columns, notes)?;
                classes::note_doubtful(&class_names, file, notes);
                if columns.features.is_empty() {
                    notes.push(file.note("there are no feature columns, so each node's id is its feature"));
                    CsvEncoding::Ids(rows.ids.clone())
                } else {
                    CsvEncoding::Columns(columns.features.iter().map(|&column| table.name(column).into()).collect())
                }
            }
        };
        if let CsvEncoding::Ids(known) = &encoding {
            let (entries, unknown) = features::encode_ids(&rows.ids, known);
            let lines: Vec<_> = unknown.iter().map(|&node| rows.lines[node as usize]).collect();
            notes.extend(file.note_lines(&lines, "the model knows nodes by id, and a new one only by its neighbours"));
            rows.entries = entries;
        }
        Ok(Self {
            features: SparseMatrix::from_entries(rows.ids.len(), encoding.names().len(), rows.entries),
            ids: rows.ids,
            numbers: rows.numbers,
            class_names,
            labels,
            split: split.map(|_| rows.split),
            encoding,
        })
    }
}

struct Columns {
    id: usize,
    label: Option<usize>,
    split: Option<usize>,
    features: Vec<usize>,
}

/// What the rows hold, gathered in one pass.
#[derive(Default)]
struct NodeRecords {
    lines: Vec<usize>,
    ids: Vec<String>,
    numbers: HashMap<String, u32>,
    labels: Vec<String>,
    entries: Vec<Entry>,
    split: Split,
    /// The lines that name a split but no label.
    unlabelled_in_split: Vec<usize>,
}

impl NodeRecords {
    fn read(table: &Table, columns: &Columns) -> Result<Self, Error> {
        let mut rows = Self::default();
        let mut numbers = Numbers::new(table);
        for (node, row) in (0..).zip(table.rows()) {
            let row = row?;
            rows.add_node(node, &row, columns).map_err(|cause| table.file.error(row.line, cause))?;
            for (feature, &column) in (0..).zip(&columns.features) {
                let value = numbers.parse(&row, column)?;
                if value != 0.0 {
                    rows.entries.push(Entry { row: node, column: feature, value });
                }
            }
        }
        numbers.finish()?;
        if rows.ids.is_empty() {
            return Err(table.file.error(table.header.line, "there are no nodes below the header"));
        }
        Ok(rows)
    }

    fn add_node(&mut self, node: u32, row: &Row, columns: &Columns) -> Result<(), String> {
        let id = row.cell(columns.id);
        if id.is_empty() {
            return Err("the id is empty".into());
        }
        if let Some(first) = self.numbers.insert(composed(id).into(), node) {
            return Err(format!("repeated id: {} is also on line {}", quoted(id), self.lines[first as usize]));
        }
        let [label, split] = [columns.label, columns.split].map(|column| column.map_or("", |column| row.cell(column)));
        let part = match split.to_lowercase().as_str() {
            "" => None,
            "train" | "training" => Some(&mut self.split.train),
            "val" | "valid" | "validation" => Some(&mut self.split.validation),
            "test" | "testing" => Some(&mut self.split.test),
            _ => return Err(format!("the split {} is not train, val, test or empty", quoted(split))),
        };
        match part {
            Some(_) if label.is_empty() => self.unlabelled_in_split.push(row.line),
            Some(part) => part.push(node),
            None => {}
        }
        self.lines.push(row.line);
        self.ids.push(id.into());
        self.labels.push(composed(label).into());
        Ok(())
    }

    /// Ids are any text, so a spreadsheet's row of totals can only be pointed out.
    fn note_totals(&self, file: &TextFile) -> Option<String> {
        let id = self.ids.last()?;
        let is_total = ["total", "totals", "grand total", "sum"].contains(&id.to_lowercase().trim_end_matches(':'));
        let remark = format!("{} is read as a node. Remove the row if it holds totals", quoted(id));
        file.note_lines(&[*self.lines.last()?], &remark).filter(|_| is_total)
    }

    fn check_trainable(&self, file: &TextFile, columns: &Columns, notes: &mut Vec<String>) -> Result<(), Error> {
        if self.labels.iter().all(String::is_empty) {
            return Err(file.invalid("every label is empty, so there is nothing to train on"));
        }
        if columns.split.is_some() && self.split.train.is_empty() {
            return Err(file.invalid("no labelled node has the split `train`. Mark some, or remove the column"));
        }
        notes.extend(file.note_lines(&self.unlabelled_in_split, "a node with no label is left out of its split"));
        Ok(())
    }
}
