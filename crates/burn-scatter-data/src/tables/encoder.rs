//! From cells to features.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::cells::{category, is_missing, members, truth};
use super::encoding::{self, Field, Kind};
use super::reading::Reading;
use super::survey;
use crate::csv::{CsvTable, Numbers, Row, days, folded, precise};
use crate::error::{quoted, unfit};
use crate::{Error, SparseRows, Table};

/// Makes a row of features of each row of one table.
pub(crate) struct Encoder<'a> {
    table: &'a CsvTable<'a>,
    fields: Vec<Field>,
    /// The table's column for each field.
    columns: Vec<usize>,
    is_trained: bool,
    entries: SparseRows,
    /// The entries of the row that is being encoded.
    row: Vec<(u32, f32)>,
    /// For each column with cells of a kind that training never saw, and whether those are missing: the first, and
    /// the lines of all.
    unseen: BTreeMap<(usize, bool), (String, Vec<usize>)>,
}

impl<'a> Encoder<'a> {
    /// `candidates` are the columns that have no other role, and `trained` the fields of a model that is to predict.
    /// The rows of a table that `is_summed` are added up later.
    pub fn new(
        table: &'a CsvTable,
        candidates: &[usize],
        trained: Option<&[Field]>,
        is_summed: bool,
        reading: &mut Reading,
    ) -> Result<Self, Error> {
        let mut names = Names::new(table, candidates)?;
        let fields = match trained {
            Some(fields) => fields.to_vec(),
            None => survey::fields(table, candidates, is_summed, reading)?,
        };
        let columns = fields.iter().map(|field| names.take(table, &field.name)).collect::<Result<_, _>>()?;
        if trained.is_some() {
            reading.notes.extend(table.note_columns("unused columns", &Vec::from_iter(names.unused)));
        }
        let (is_trained, entries) = (trained.is_some(), SparseRows::default());
        Ok(Self { table, fields, columns, is_trained, entries, row: Vec::new(), unseen: BTreeMap::new() })
    }

    pub fn push(&mut self, row: &Row, numbers: &mut Numbers) -> Result<(), Error> {
        let mut first = 0;
        for (field, &column) in self.fields.iter().zip(&self.columns) {
            let (cell, end) = (row.cell(column), first + field.width() as u32);
            let mut note_unseen = |is_missing| {
                self.unseen.entry((column, is_missing)).or_insert_with(|| (quoted(cell), Vec::new())).1.push(row.line);
            };
            match (&field.kind, field.fill.filter(|_| is_missing(cell))) {
                (kind, Some(fill)) => {
                    if kind.categories().is_none() {
                        self.row.push((first, fill));
                    }
                    if field.has_flag { self.row.push((end - 1, 1.0)) } else { note_unseen(true) }
                }
                (Kind::Categories(names), None) => match names.binary_search(&category(cell)) {
                    Ok(at) => self.row.push((first + at as u32, 1.0)),
                    Err(_) => note_unseen(false),
                },
                (Kind::Sets(names), None) => {
                    let found: Vec<_> = members(cell).iter().map(|member| names.binary_search(member)).collect();
                    self.row.extend(found.iter().flatten().map(|&at| (first + at as u32, 1.0)));
                    if found.iter().any(Result::is_err) {
                        note_unseen(false);
                    }
                }
                (_, None) => {
                    let value =
                        value(field, self.table, row, column, numbers).map_err(|error| match self.is_trained {
                            true => error,
                            false => error
                                .or_set("To skip the column or read it as categories, use", &["ignore", "categorical"]),
                        })?;
                    if value != 0.0 {
                        self.row.push((first, value));
                    }
                }
            }
            first = end;
        }
        // Most tables of edges have no fields, and their empty rows would only take memory.
        if !self.fields.is_empty() {
            self.entries.push(self.row.drain(..));
        }
        Ok(())
    }

    pub fn finish(mut self, notes: &mut Vec<String>) -> Result<(Vec<Field>, Table), Error> {
        for ((column, is_missing), (cell, lines)) in self.unseen {
            let name = quoted(self.table.name(column));
            let remark = match is_missing {
                true => format!(
                    "column {name} has a missing value, but had none in training. It is read as a \
                     typical value, or as no category"
                ),
                false => format!("a new category, such as {cell} in column {name}, was not in training and is ignored"),
            };
            notes.extend(self.table.file.note_lines(lines, &remark));
        }
        let width = self.fields.iter().map(Field::width).sum();
        let features = Table::sparse(self.entries, width).map_err(unfit(&self.table.file.path))?;
        let features = if self.is_trained {
            features
        } else {
            encoding::fill(&mut self.fields, features, |_| true, encoding::mean)
        };
        Ok((self.fields, features))
    }
}

fn value(field: &Field, table: &CsvTable, row: &Row, column: usize, numbers: &mut Numbers) -> Result<f32, Error> {
    let (cell, wrong) = (row.cell(column), |cause| table.cell_error(row, column, cause));
    let centred = |value: f64| (value - field.origin) as f32;
    match field.kind {
        Kind::Boolean => truth(cell).map(f32::from).ok_or_else(|| wrong("is not TRUE or FALSE")),
        Kind::Date => days(cell)
            .map(centred)
            .ok_or_else(|| wrong("is not a date, or is ambiguous as a date. Write dates as 2024-12-31")),
        _ if field.origin == 0.0 => numbers.parse(row, column),
        _ => numbers.parse(row, column).map(|rounded| centred(precise(cell).unwrap_or(rounded.into()))),
    }
}

/// The columns that no field has taken yet, by their names.
struct Names<'a> {
    unused: BTreeSet<usize>,
    exact: HashMap<&'a str, usize>,
    loose: HashMap<String, Vec<usize>>,
}

impl<'a> Names<'a> {
    fn new(table: &'a CsvTable, columns: &[usize]) -> Result<Self, Error> {
        let mut names =
            Self { unused: columns.iter().copied().collect(), exact: HashMap::new(), loose: HashMap::new() };
        for &column in columns {
            if let Some(first) = names.exact.insert(table.name(column), column) {
                return Err(table.repeated_name(first, column));
            }
            names.loose.entry(folded(table.name(column))).or_default().push(column);
        }
        Ok(names)
    }

    /// Exact names come first, since words such as `US` and `us` can be two features.
    fn take(&mut self, table: &CsvTable, name: &str) -> Result<usize, Error> {
        let only_loose_match = || match self.loose.get(&folded(name))?.as_slice() {
            &[column] => Some(column),
            _ => None,
        };
        let column = self.exact.get(name).copied().or_else(only_loose_match);
        column.filter(|column| self.unused.remove(column)).ok_or_else(|| {
            table.file.error(table.header.line, format!("the model needs a column {}, which is missing", quoted(name)))
        })
    }
}
