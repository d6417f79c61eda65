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

/// A relational database, and what to predict of it.
#[non_exhaustive]
#[derive(Clone)]
pub struct Database<'a> {
    /// An SQLite file, or a TOML file that describes the tables.
    pub path: PathBuf,
    /// The table whose rows are predicted.
    pub table: String,
    /// A table of labels. Without it, the labels are in the column that `format` names.
    pub labels: Option<PathBuf>,
    /// Its `id`, `time`, `label` and `split` name the columns beside the labels. Its `ignore` and `categorical` name
    /// columns of any table, or of one as `TABLE.COLUMN`. Its `encoding` is that of all CSV files.
    pub format: TableFormat,
    /// A date or a number. Later rows are dropped, and later labels too unless they are marked `test`.
    pub until: Option<String>,
    /// Whether [`read_for`](Self::read_for) gives the [keys of all tables](DatabaseDataset::all_keys).
    pub lists_all_keys: bool,
    /// It is told a file, and the share of it that a pass has read.
    pub progress: &'a dyn Fn(&Path, f64),
}

/// What a [`Database`] holds.
#[non_exhaustive]
#[derive(Debug, Clone)]
pub struct DatabaseDataset {
    /// It has a set of nodes for each table, and its labels and splits are those of its [`rows`](Dataset::rows).
    pub data: Dataset,
    /// What a model needs in order to read another database alike.
    pub encoding: DatabaseEncoding,
    /// Each table's size, keys and times, and how its columns were read, as messages to show to the user.
    pub columns: Vec<String>,
    /// Whether the labels are a foreign key or are called categorical, and so are classes whatever they look like.
    pub has_named_classes: bool,
    /// For prediction: the name of each column of the predicted table's key, and its cell for each example. A table
    /// without a key has its rows' numbers, from 1.
    pub keys: Vec<(String, Vec<String>)>,
    /// The same for the rows of each table, if that was [asked for](Database::lists_all_keys).
    pub all_keys: Vec<Vec<(String, Vec<String>)>>,
}

impl Database<'_> {
    /// The rows of this table, with the labels in its column `label`.
    pub fn new(path: impl Into<PathBuf>, table: impl Into<String>) -> Self {
        let (path, table, format) = (path.into(), table.into(), TableFormat::default());
        Self { path, table, labels: None, format, until: None, lists_all_keys: false, progress: &|_, _| () }
    }

    /// All files that reading opens.
    ///
    /// # Errors
    ///
    /// A database or a description that cannot be read.
    pub fn files(&self) -> Result<Vec<PathBuf>, Error> {
        let tables = source::schema(&self.path)?.into_values().map(|table| table.file);
        Ok(tables.chain([self.path.clone()]).chain(self.labels.clone()).collect())
    }

    /// Reads the tables and the labels, for training. Of the `options`, it takes `labels` and `memory`.
    ///
    /// # Errors
    ///
    /// A file that is missing or damaged, a repeated key, a reference to a table or column that is not there, a time that
    /// is none, or labels with times where no table has any.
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
        let (found, _) = self.format.assign(&table.csv, &[], &roles, false)?;
        let (label, split) = (found[0].ok_or_else(|| table.csv.lacks(roles[0]))?, found[1]);
        let is_reference = table.references.iter().any(|reference| reference.columns.contains(&label));
        let fault = match () {
            () if table.key.contains(&label) => Some("is the key, which tells the rows apart"),
            () if table.time == Some(label) => Some("is the time, which decides what a row sees"),
            () if is_reference && options.labels == Some(LabelKind::Numbers) => {
                Some("is a foreign key, whose values are classes and no numbers")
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
