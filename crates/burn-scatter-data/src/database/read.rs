//! Reads a database, for training or for prediction.

use std::path::{Path, PathBuf};

use super::encoding::{DatabaseEncoding, EncodedTable};
use super::features::{self, Values};
use super::joined::{Joined, Limit};
use super::labels::{Listed, Subject};
use super::links::Links;
use super::source::{self, Source};
use super::table::{self, OpenTable};
use super::{examples, summary};
use crate::error::quoted;
use crate::tables::{Reading, check_labels, role};
use crate::{Dataset, Error, LabelKind, ReadOptions, RowExamples, TableFormat};

const OPERATION: &str = "reading a database";

/// Reads a relational database as a graph, in which each row is a node and each foreign key is an edge in both
/// directions. The repository's `docs/databases.md` has the rules.
#[non_exhaustive]
#[derive(Clone)]
pub struct Database<'a> {
    /// An SQLite file, or a TOML file that describes the tables.
    pub path: PathBuf,
    /// The table whose rows are predicted.
    pub table: String,
    /// A file of labels. Without it, the labels are in the column of `table` that `format.label` names.
    pub labels: Option<PathBuf>,
    /// Column names and other conventions.
    ///
    /// `id`, `time`, `label` and `split` name columns of the table or file that contains the labels. `ignore` and
    /// `categorical` name columns of any table, or of one table as `TABLE.COLUMN`. `encoding` applies to all CSV files.
    pub format: TableFormat,
    /// A cut-off time, as a date or a number. Later rows are dropped. Later labels are dropped too, unless they are
    /// marked `test`.
    pub until: Option<String>,
    /// Whether [`read_for`](Self::read_for) gives the [keys of all tables](DatabaseDataset::all_keys).
    pub lists_all_keys: bool,
    /// Called with a file's path and the fraction of it that the current pass has read.
    pub progress: &'a dyn Fn(&Path, f64),
}

/// The result of reading a [`Database`].
#[non_exhaustive]
#[derive(Debug, Clone)]
pub struct DatabaseDataset {
    /// The data set, with one node set for each table. Its labels and splits refer to the examples in
    /// [`rows`](Dataset::rows).
    pub data: Dataset,
    /// What a trained model needs to read another database the same way. Pass it to [`Database::read_for`].
    pub encoding: DatabaseEncoding,
    /// Each table's size, keys and times, and how its columns were read, as messages to show to the user.
    pub columns: Vec<String>,
    /// Whether the label column is a foreign key or is marked categorical. Its values are then classes, even if they
    /// look like numbers.
    pub has_named_classes: bool,
    /// For prediction, the key columns of the predicted table. Each has its name and its value for every example. A
    /// table without a key gets row numbers, counted from 1.
    pub keys: Vec<(String, Vec<String>)>,
    /// Like `keys`, for every table. It is empty unless [`Database::lists_all_keys`] is set.
    pub all_keys: Vec<Vec<(String, Vec<String>)>>,
}

impl Database<'_> {
    /// Predicts the rows of `table`, by default with the labels in its column `label`.
    pub fn new(path: impl Into<PathBuf>, table: impl Into<String>) -> Self {
        let (path, table, format) = (path.into(), table.into(), TableFormat::default());
        Self { path, table, labels: None, format, until: None, lists_all_keys: false, progress: &|_, _| () }
    }

    /// The paths of all files that reading would open.
    ///
    /// # Errors
    ///
    /// The database or its description cannot be read.
    pub fn files(&self) -> Result<Vec<PathBuf>, Error> {
        let tables = source::schema(&self.path)?.into_values().map(|table| table.file);
        Ok(tables.chain([self.path.clone()]).chain(self.labels.clone()).collect())
    }

    /// Reads the tables and the labels for training. Only `options.labels` and `options.memory` are used.
    ///
    /// # Errors
    ///
    /// A file is missing or damaged, a key is repeated, a reference names an unknown table or column, or a time is
    /// invalid. It is also an error if the labels have times but no table does.
    pub fn read(&self, mut options: ReadOptions) -> Result<DatabaseDataset, Error> {
        options.labels = options.labels.or(Some(LabelKind::Classes));
        let schema = source::schema(&self.path)?;
        let sources = Source::read_all(&schema, &self.format, options.memory)?;
        let of_labels =
            self.labels.as_ref().map(|path| Source::read(path, None, &self.format, options.memory)).transpose()?;
        let reading = &mut self.reading(&self.format, options);
        let mut tables = table::open_all(&schema, &sources, &self.format, self.progress, &mut reading.notes)?;
        let target = table::find(&tables, &self.table)
            .map_err(|cause| Error::Argument { operation: OPERATION, cause }.or_set("Name one with", &["table"]))?;
        let (column, has_named_classes) = match of_labels {
            Some(_) => (None, false),
            None => self.hide_label(&mut tables[target], options).map(|(found, are_named)| (Some(found), are_named))?,
        };
        let (links, index) = Links::resolve(&tables, target, &mut reading.notes)?;
        let mut joined =
            Joined::new(tables, links, target, self.until.as_deref().map(Limit::Until), &mut reading.notes)?;

        let (table, times) = (&joined.tables[target], joined.dating.times[target].as_deref());
        let listed = match (&of_labels, column) {
            (Some(source), _) => {
                let Joined { numbers, last, dating, .. } = &joined;
                Listed::of_file(
                    source,
                    &Subject { table, index: &index, numbers, times, clock: dating.clock, last: *last },
                    reading,
                )?
            }
            (None, found) => {
                let (label, split) = found.expect("without a file, the labels have a column");
                let listed = Listed::of_columns(&table.csv, &[label], split, reading)?;
                check_labels(&listed.labels, table.csv.file, &mut reading.notes)?;
                Listed { times: times.map(<[_]>::to_vec), ..listed }
            }
        };
        drop(index);
        let listed = examples::usable(&listed, table.name, &mut reading.notes);
        let (split, label) =
            (examples::split(&listed, &mut reading.notes)?, column.map(|it| table.csv.name(it.0).to_owned()));
        reading.notes.extend(summary::doubts(
            &joined.tables,
            &joined.dating,
            listed.times.is_some() || self.until.is_some(),
        ));
        let sizes = summary::tables(&joined.tables, &joined.links, &joined.dating);
        let rows = joined.examples(&listed, target, split.as_ref(), column.is_some());

        let (tables, values) = self.learn(&mut joined, &rows, sizes, reading)?.into_iter().unzip();
        reading.columns.push(summary::examples(
            &listed,
            split.as_ref(),
            joined.tables[target].name,
            joined.dating.clock,
        ));
        let (clock, text_encoding) = (joined.dating.clock, self.format.encoding.clone());
        let has_numbers = options.labels == Some(LabelKind::Numbers);
        let encoding = DatabaseEncoding { tables, target, label, has_numbers, clock, text_encoding };
        let (notes, columns) = (std::mem::take(&mut reading.notes), std::mem::take(&mut reading.columns));
        let (labels, splits) = (listed.labels, split.into_iter().collect());
        let data = Dataset { labels, splits, notes, ..joined.into_dataset(values, rows, &self.path)? };
        Ok(DatabaseDataset { data, encoding, columns, has_named_classes, keys: Vec::new(), all_keys: Vec::new() })
    }

    /// The encoding and the values of each table. Each of the `sizes` is told before the table's columns.
    fn learn(
        &self,
        joined: &mut Joined,
        rows: &RowExamples,
        sizes: Vec<String>,
        reading: &mut Reading,
    ) -> Result<Vec<(EncodedTable, Values)>, Error> {
        let learn = |(at, size): (usize, String)| {
            let (roles, table) = (joined.tables[at].roles(&joined.tables), &mut joined.tables[at]);
            let format = TableFormat { categorical: table.names(&table.categorical), ..TableFormat::default() };
            let hides_dates = joined.dating.clock.is_some_and(|clock| clock.is_calendar);
            let own = &mut Reading { hides_dates, ..self.reading(&format, reading.options) };
            let is_seen: Vec<_> = (0..joined.links.counts[at]).map(|row| rows.is_seen(at, row)).collect();
            let learnt = features::learn(table, roles, (&is_seen, rows.last_seen), own)?;
            reading.columns.extend([size].into_iter().chain(own.columns.drain(..)));
            reading.notes.append(&mut own.notes);
            Ok(learnt)
        };
        sizes.into_iter().enumerate().map(learn).collect()
    }

    pub(super) fn reading<'a>(&'a self, format: &'a TableFormat, mut options: ReadOptions) -> Reading<'a> {
        options.sorts_columns = true;
        Reading {
            format,
            options,
            trained: None,
            takes_codes: true,
            hides_dates: false,
            progress: self.progress,
            notes: Vec::new(),
            columns: Vec::new(),
        }
    }

    /// The columns of the labels and of the split, and whether the labels are classes for certain.
    fn hide_label(&self, table: &mut OpenTable, options: ReadOptions) -> Result<((usize, Option<usize>), bool), Error> {
        let roles = [role("label", &self.format.label), role("split", &self.format.split)];
        let remedy = "The labels are either a column of the table or a file. See";
        let unlabelled = || table.csv.no_column(roles[0]).or_set(remedy, &["label", "labels"]);
        // Before `assign`, whose advice would not mention a file of labels.
        table.csv.column(roles[0])?.ok_or_else(unlabelled)?;
        let (found, _) = self.format.assign(&table.csv, &[], &roles, false)?;
        let (label, split) = (found[0].ok_or_else(unlabelled)?, found[1]);
        let is_reference = table.references.iter().any(|reference| reference.columns.contains(&label));
        let fault = match () {
            () if table.key.contains(&label) => Some("is the table's key, so it cannot be the label"),
            () if table.time == Some(label) => Some("is the table's time, so it cannot be the label"),
            () if is_reference && options.labels == Some(LabelKind::Numbers) => {
                Some("is a foreign key, so its values are classes and cannot be regressed")
            }
            () => None,
        };
        if let Some(fault) = fault {
            return Err(Error::table(table.name, format!("the column {} {fault}", quoted(table.csv.name(label)))));
        }
        table.hide(&Vec::from_iter([label].into_iter().chain(split)));
        Ok(((label, split), is_reference || table.categorical.contains(&label)))
    }
}
