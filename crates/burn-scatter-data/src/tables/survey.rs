//! Finds out what each column holds.

use std::collections::{BTreeMap, HashSet};

use super::cells::{SET_SEPARATOR, category, is_missing, members, truth};
use super::encoding::{Field, Kind};
use super::reading::Reading;
use crate::Error;
use crate::csv::{CsvTable, days, looks_like_date, looks_like_number, precise, starts_with_date_in_digits, unit};
use crate::error::{listed, quoted};
use crate::origin::{SAMPLED_VALUES, origin};

const MAX_CATEGORIES: usize = 10_000;
/// A column with numbers or dates and no more distinct words than this is theirs, however often the words come.
const STRAY_WORDS: usize = 2;
/// Among codes, at least one in so many cells is no number.
const CELLS_PER_WORD: usize = 10;
/// With more units than this, cells such as `10 Downing` are names.
const MAX_UNITS: usize = 8;

#[derive(Default)]
struct Tally {
    /// For an early checkpoint, to which a month's name with a time of day was text.
    is_early: bool,
    missing: usize,
    numbers: usize,
    dates: usize,
    booleans: usize,
    words: usize,
    /// Those of the words that are a number with a unit, and some of those units.
    quantities: usize,
    units: HashSet<String>,
    /// The first numbers and dates.
    values: Vec<f64>,
    /// In the cells that hold sets.
    separators: usize,
    /// At first only some of the words, and in a column of text then all categories.
    distinct: HashSet<String>,
}

impl Tally {
    fn add(&mut self, cell: &str) {
        let is_text = || self.is_early && cell.contains(':') && !starts_with_date_in_digits(cell);
        let count = match cell {
            _ if is_missing(cell) => &mut self.missing,
            _ if looks_like_date(cell) && !is_text() => &mut self.dates,
            _ if looks_like_number(cell) => &mut self.numbers,
            _ if truth(cell).is_some() => &mut self.booleans,
            _ => {
                if self.distinct.len() <= STRAY_WORDS {
                    self.distinct.insert(category(cell));
                }
                if self.units.len() <= MAX_UNITS
                    && let Some(unit) = unit(cell)
                {
                    self.quantities += 1;
                    self.units.insert(unit.into());
                }
                &mut self.words
            }
        };
        *count += 1;
        if self.values.len() < SAMPLED_VALUES && self.words == 0 {
            self.values.extend(precise(cell).or_else(|| days(cell)).filter(|value| value.is_finite()));
        }
        self.separators += cell.matches(SET_SEPARATOR).count();
    }

    fn filled(&self) -> usize {
        self.numbers + self.dates + self.booleans + self.words
    }

    fn has_quantities(&self) -> bool {
        self.units.len() <= MAX_UNITS && self.quantities > 0 && 2 * (self.quantities + self.numbers) > self.filled()
    }

    fn has_codes(&self) -> bool {
        self.distinct.len() > STRAY_WORDS && CELLS_PER_WORD * self.words >= self.filled() && self.numbers > self.dates
    }

    /// `None` for text. Cells of another kind are refused when they are encoded.
    fn kind(&self) -> Option<Kind> {
        let (count, kind) =
            if self.dates > self.numbers { (self.dates, Kind::Date) } else { (self.numbers, Kind::Number) };
        match count {
            _ if self.separators > 0 => None,
            0 => (self.booleans > 0 && self.words == 0).then_some(Kind::Boolean),
            _ => (2 * count > self.filled() || self.distinct.len() <= STRAY_WORDS).then_some(kind),
        }
    }
}

/// The fields of those `columns` that make features, as yet without the values for missing cells.
pub(crate) fn fields(
    table: &CsvTable,
    columns: &[usize],
    is_summed: bool,
    reading: &mut Reading,
) -> Result<Vec<Field>, Error> {
    let is_early = reading.options.as_for_early_checkpoint;
    let mut tallies: Vec<_> = columns.iter().map(|&column| (column, Tally { is_early, ..Tally::default() })).collect();
    if reading.options.sorts_columns {
        tallies.sort_by_key(|&(column, _)| table.name(column));
    }
    visit(table, tallies.iter_mut().collect(), Tally::add)?;
    let categorical = table.any_named(&reading.format.categorical);
    let kind = |column, tally: &Tally| {
        let of_quantities = (!is_early && tally.has_quantities()).then_some(Kind::Number);
        let own = tally.kind().filter(|_| !(reading.takes_codes && tally.has_codes()));
        own.or(of_quantities).filter(|_| !categorical.contains(&column))
    };
    let kinds: Vec<_> = tallies.iter().map(|(column, tally)| kind(*column, tally)).collect();
    let texts = tallies.iter_mut().zip(&kinds).filter(|(_, kind)| kind.is_none()).map(|(tally, _)| tally);
    visit(table, texts.collect(), |tally, cell| tally.distinct.extend((!is_missing(cell)).then(|| category(cell))))?;

    let (mut fields, mut read, mut left_out) = (Vec::new(), BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for ((column, mut tally), kind) in tallies.into_iter().zip(kinds) {
        let has_sets = !categorical.contains(&column) && tally.separators > 0;
        let is_constant = tally.distinct.len() == 1 && tally.missing == 0;
        if has_sets {
            tally.distinct = tally.distinct.iter().flat_map(|text| members(text)).collect();
        }
        let reason = match tally.distinct.len() {
            _ if tally.filled() == 0 => Some("left out, as they are empty"),
            // pandas gives this name to its own row numbers when it reads them back.
            _ if !is_early && table.name(column).starts_with("Unnamed: 0") => {
                Some("left out, as they hold row numbers")
            }
            _ if kind.is_some() || categorical.contains(&column) => None,
            _ if is_constant => Some("left out, as their text is always the same"),
            distinct => {
                (2 * distinct > tally.filled() + tally.separators).then_some("left out, as their text is nearly unique")
            }
        };
        if let Some(reason) = reason {
            left_out.entry(reason).or_default().push(column);
            continue;
        }
        let (has_flag, of_names) = (tally.missing > 0, if has_sets { Kind::Sets } else { Kind::Categories });
        // A sum would count the origin once for each row.
        let has_origin = !is_early && (kind == Some(Kind::Date) || (kind == Some(Kind::Number) && !is_summed));
        let origin = if has_origin { origin(std::mem::take(&mut tally.values)) } else { 0.0 };
        let kind = kind.map_or_else(|| categories(table, column, tally.distinct).map(of_names), Ok)?;
        let field = Field { name: table.name(column).into(), kind, fill: Some(0.0), has_flag, origin };
        read.entry(describe(&field, reading.hides_dates)).or_default().push(column);
        fields.push(field);
    }
    reading.columns.extend(read.iter().filter_map(|(remark, columns)| table.note_columns(remark, columns)));
    reading.notes.extend(
        left_out.iter().filter_map(|(reason, columns)| table.note_columns(&format!("columns {reason}"), columns)),
    );
    Ok(fields)
}

/// One pass over the rows, if there is any column to pass over.
fn visit(table: &CsvTable, mut tallies: Vec<&mut (usize, Tally)>, add: impl Fn(&mut Tally, &str)) -> Result<(), Error> {
    if tallies.is_empty() {
        return Ok(());
    }
    table
        .rows()
        .try_for_each(|row| row.map(|row| tallies.iter_mut().for_each(|(column, tally)| add(tally, row.cell(*column)))))
}

fn categories(table: &CsvTable, column: usize, distinct: HashSet<String>) -> Result<Vec<String>, Error> {
    if distinct.len() > MAX_CATEGORIES {
        let (name, count) = (quoted(table.name(column)), distinct.len());
        let error =
            table.file.invalid(format!("column {name} has {count} categories, past the limit of {MAX_CATEGORIES}"));
        return Err(error.or_set("Leave it out with", &["ignore"]));
    }
    let mut names = Vec::from_iter(distinct);
    names.sort_unstable();
    Ok(names)
}

fn describe(field: &Field, hides_dates: bool) -> String {
    let counted =
        |names: &[String]| format!("{} categories ({})", names.len(), listed(names.iter().map(String::as_str), 4));
    let kind = match &field.kind {
        Kind::Number => "numbers".into(),
        Kind::Boolean => "true or false".into(),
        Kind::Date if hides_dates => {
            return "dates, which are hidden from examples that come before them".into();
        }
        Kind::Date => "dates".into(),
        Kind::Categories(names) => counted(names),
        Kind::Sets(names) => format!("sets of {}", counted(names)),
    };
    match (field.has_flag, field.kind.categories()) {
        (false, _) => kind,
        (true, Some(_)) => kind + ", with an extra feature that marks missing cells",
        (true, _) => kind + ", with missing cells filled in and marked by an extra feature",
    }
}
