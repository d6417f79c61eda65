//! Reads a database as a trained model's was read.

use super::encoding::{DatabaseEncoding, EncodedTable, are_alike, difference};
use super::features;
use super::joined::{Joined, Limit};
use super::labels::Listed;
use super::links::Links;
use super::read::{Database, DatabaseDataset};
use super::schema::{Schema, names, position};
use super::source::{self, Source};
use super::table::{self, OpenTable};
use crate::{Dataset, Error, LabelKind, ReadOptions, TableFormat};

impl Database<'_> {
    /// Reads the database so that a trained model can predict every row of its table.
    ///
    /// Each row sees the rows that are older than `at`, which by default is just after the last row. Only the fields
    /// `path`, `format.encoding`, `lists_all_keys` and `progress` are used.
    ///
    /// # Errors
    ///
    /// The same as [`read`](Self::read). It is also an error if the tables, keys, times or columns differ from those in
    /// training.
    pub fn read_for(
        &self,
        trained: &DatabaseEncoding,
        at: Option<&str>,
        mut options: ReadOptions,
    ) -> Result<DatabaseDataset, Error> {
        options.labels = Some(if trained.has_numbers { LabelKind::Numbers } else { LabelKind::Classes });
        let encoding = self.format.encoding.clone().or(trained.text_encoding.clone());
        let format = TableFormat { encoding, ..TableFormat::default() };
        let (reading, target) = (&mut self.reading(&format, options), trained.target);
        let schema = narrowed(source::schema(&self.path)?, trained, &mut reading.notes)?;
        let sources = Source::read_all(&schema, &format, options.memory)?;
        let mut tables = table::open_all(&schema, &sources, &format, self.progress, &mut reading.notes)?;
        let label = trained.label.as_ref().and_then(|name| tables[target].csv.named(name).pop());
        tables[target].hide(label.as_slice());
        for (table, own) in tables.iter_mut().zip(&trained.tables) {
            table.categorical = table.csv.any_named(&Vec::from_iter(own.columns().cloned()));
            table.hide(&table.csv.any_named(&own.ignored));
        }
        trained.check(&tables)?;
        for table in 0..tables.len() {
            // Names that differ in letter case sort otherwise, and the model knows a reference by its position.
            let (ours, theirs) = (&trained.tables[table].roles.references, tables[table].roles(&tables).references);
            let mut places = theirs.iter().map(|own| ours.iter().position(|it| are_alike(own, it)));
            tables[table].references.sort_by_cached_key(|_| places.next());
        }
        let (links, _) = Links::resolve(&tables, target, &mut reading.notes)?;
        let mut joined = Joined::new(tables, links, target, at.map(Limit::At), &mut reading.notes)?;
        if let Some((ours, theirs)) = trained.clock.zip(joined.dating.clock).filter(|(a, b)| !a.agrees_with(*b)) {
            return Err(difference(format!("its times are {theirs}, but were {ours} in training")));
        }
        let table = &joined.tables[target];
        let mut listed = Listed::of_columns(&table.csv, label.as_slice(), None, reading)?;
        // A column is predicted as of its row's own time, as it was in training.
        listed.times = joined.dating.times[target].clone().filter(|_| trained.label.is_some());
        let all_keys = joined.tables.iter().filter(|_| self.lists_all_keys).map(keys).collect::<Result<_, _>>()?;
        let (keys, rows) = (keys(table)?, joined.examples(&listed, target, None, trained.label.is_some()));
        let encode = |(table, own): (&OpenTable, _)| features::encode(table, table.candidates(), own, reading);
        let values = joined.tables.iter().zip(&trained.tables).map(encode).collect::<Result<_, _>>()?;
        let (labels, notes) = (listed.labels, std::mem::take(&mut reading.notes));
        let data = Dataset { labels, notes, ..joined.into_dataset(values, rows, &self.path)? };
        Ok(DatabaseDataset {
            data,
            encoding: trained.clone(),
            columns: Vec::new(),
            has_named_classes: false,
            keys,
            all_keys,
        })
    }
}

/// The model's tables alone, under its names for them.
fn narrowed(mut all: Schema, trained: &DatabaseEncoding, notes: &mut Vec<String>) -> Result<Schema, Error> {
    let (mut kept, mut missing, given) = (Schema::new(), Vec::new(), Vec::from_iter(all.keys().cloned()));
    let find = |name: &str| position(given.iter().map(String::as_str), name).map(|at| &given[at]);
    for EncodedTable { name, .. } in &trained.tables {
        match find(name).and_then(|found| all.remove(found)) {
            Some(table) => drop(kept.insert(name.clone(), table)),
            None => missing.push(name.clone()),
        }
    }
    if !missing.is_empty() {
        return Err(difference(format!("it lacks the tables {}. It has {}", names(&missing), names(&given))));
    }
    for table in kept.values_mut() {
        table.roles.references.retain(|reference| find(&reference.table).is_none_or(|name| !all.contains_key(name)));
    }
    let unused = Vec::from_iter(all.into_keys());
    notes.extend((!unused.is_empty()).then(|| format!("the model was trained without the tables {}", names(&unused))));
    Ok(kept)
}

fn keys(table: &OpenTable) -> Result<Vec<(String, Vec<String>)>, Error> {
    if table.key.is_empty() {
        let numbers = (1usize..).zip(&table.csv.dropped).filter(|it| !it.1).map(|it| it.0.to_string());
        return Ok(vec![("row".into(), numbers.collect())]);
    }
    let cells = |&column: &usize| {
        let cells = table.csv.rows().map(|row| Ok(row?.cell(column).to_owned()));
        Ok((table.csv.name(column).into(), cells.collect::<Result<_, Error>>()?))
    };
    table.key.iter().map(cells).collect()
}
