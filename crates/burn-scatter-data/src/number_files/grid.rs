//! One file of numbers.

use std::path::PathBuf;

use encoding_rs::UTF_8;

use crate::error::{check_memory, quoted};
use crate::origin::origins;
use crate::text::TextFile;
use crate::{Error, LabelKind, Labels, ReadOptions};

/// As features, this many take 4 GiB.
const MAX_VALUES: usize = 1 << 30;
/// The text is not kept, so this only bounds the time that a file of blank lines can take.
const MAX_BYTES: u64 = 32 << 30;
/// About what becomes of a line beside its values, which is most for an edge.
const MEMORY_OF_LINE: usize = 40;

pub(crate) struct Grid<T> {
    pub file: TextFile,
    /// At least 1.
    pub width: usize,
    /// Row by row.
    pub values: Vec<T>,
    /// The line of each row.
    pub lines: Vec<usize>,
}

impl<T: Number> Grid<T> {
    /// Every line must have `width` numbers or, without one, as many as the first. Only the numbers take `memory`.
    pub fn read(path: PathBuf, mut width: Option<usize>, memory: Option<u64>) -> Result<Self, Error> {
        let (file, mut values, mut lines) = (TextFile::unread(path), Vec::new(), Vec::new());
        file.stream(UTF_8, MAX_BYTES, |piece, first| {
            for (line, text) in (first..).zip(piece.lines().map(str::trim)).filter(|(_, text)| !text.is_empty()) {
                let start = values.len();
                for cell in cells(text, T::parse("").is_some()) {
                    let wrong = || file.error(line, format!("{} is not {}", quoted(cell), T::KIND));
                    values.push(T::parse(cell).ok_or_else(wrong)?);
                }
                let found = values.len() - start;
                if found == 0 {
                    continue;
                }
                let expected = *width.get_or_insert(found);
                if found != expected {
                    return Err(file.error(line, format!("the number of values is {found}, but should be {expected}")));
                }
                lines.push(line);
            }
            if values.len() > MAX_VALUES {
                return Err(file.invalid(format!("it is past the limit of {MAX_VALUES} values")));
            }
            check_memory(&file.path, (size_of_val(&values[..]) + MEMORY_OF_LINE * lines.len()) as u64, memory)
        })?;
        values.shrink_to_fit();
        Ok(Self { file, width: width.unwrap_or(1), values, lines })
    }
}

impl Grid<f32> {
    /// Reads the file again if rounding blurred a column, and returns what is then taken off each.
    pub fn centre(&mut self, options: ReadOptions) -> Result<Vec<f64>, Error> {
        let origins = origins(&self.values, self.width, options);
        if origins.iter().any(|&origin| origin != 0.0) {
            let exact = Grid::<f64>::read(self.file.path.clone(), Some(self.width), options.memory)?;
            let centred =
                exact.values.iter().zip(origins.iter().cycle()).map(|(value, origin)| (value - origin) as f32);
            self.values.iter_mut().zip(centred).for_each(|(value, centred)| *value = centred);
        }
        Ok(origins)
    }
}

/// Whether a file's numbers are all written as whole ones.
pub(crate) fn has_only_whole_numbers(path: PathBuf) -> Result<bool, Error> {
    let mut are_whole = true;
    let note = |piece: &str, _| {
        are_whole &= !piece.contains(['.', 'e', 'E']);
        Ok(())
    };
    TextFile::unread(path).stream(UTF_8, MAX_BYTES, note).map(|()| are_whole)
}

/// The formats have commas between values. NumPy writes spaces, and spreadsheets add semicolons,
/// quotes and empty cells at the end.
fn cells(line: &str, may_be_empty: bool) -> impl Iterator<Item = &str> {
    let separator = [';', ',', '\t'].into_iter().find(|&separator| line.contains(separator));
    let line = if may_be_empty { line } else { line.trim_end_matches([';', '\t', ',', ' ']) };
    let counts = move |cell: &&str| !cell.is_empty() || (separator.is_some() && !line.is_empty());
    line.split(separator.unwrap_or(' ')).filter(counts).map(|cell| cell.trim().trim_matches('"').trim())
}

impl<T: Copy + Into<Option<f64>>> Grid<T> {
    /// The labels in the column that the options choose, or in all. Each target is named by its column's number.
    pub fn labels(&self, kind: LabelKind, options: ReadOptions) -> Result<Labels, Error> {
        if options.label.is_some_and(|column| !(1..=self.width).contains(&column)) {
            let error = self.file.invalid(format!("it has labels in columns 1 to {}", self.width));
            return Err(error.or_set("Choose one of these columns with", &["label"]));
        }
        let target = |column: usize| {
            (column.to_string(), Labels::of_numbers(self.rows().map(|(_, row)| row[column - 1].into()), kind))
        };
        Ok(Labels::of_columns(options.label.map_or(1..=self.width, |column| column..=column).map(target).collect()))
    }
}

impl<T> Grid<T> {
    /// `list` is the file that counts the `items`, which are called `noun`.
    pub fn of_length(self, items: usize, noun: &str, list: &str) -> Result<Self, Error> {
        match self.lines.len() {
            rows if rows == items => Ok(self),
            rows => Err(self.file.invalid(format!("it has {rows} {noun}, but {list} has {items}"))),
        }
    }

    pub fn row(&self, at: usize) -> &[T] {
        &self.values[at * self.width..][..self.width]
    }

    pub fn rows(&self) -> impl Iterator<Item = (usize, &[T])> {
        self.lines.iter().copied().zip(self.values.chunks_exact(self.width))
    }
}

pub(crate) trait Number: Sized {
    const KIND: &str;

    fn parse(cell: &str) -> Option<Self>;
}

impl Number for i64 {
    const KIND: &str = "a whole number";

    fn parse(cell: &str) -> Option<Self> {
        // NumPy saves 1 as `1.000000000000000000e+00`. An `f64` holds 15 digits exactly.
        let from_float = || cell.parse::<f64>().ok().filter(|value| value.fract() == 0.0 && value.abs() < 1e15);
        cell.parse().ok().or_else(|| from_float().map(|value| value as i64))
    }
}

impl Number for f32 {
    const KIND: &str = "a finite 32-bit number";

    fn parse(cell: &str) -> Option<Self> {
        cell.parse().ok().filter(|value: &f32| value.is_finite())
    }
}

/// A label. As a class it needs all the digits of a large whole number.
impl Number for f64 {
    const KIND: &str = f32::KIND;

    fn parse(cell: &str) -> Option<Self> {
        cell.parse().ok().filter(|&value: &f64| (value as f32).is_finite())
    }
}

/// A label that may be missing.
impl Number for Option<f64> {
    const KIND: &str = f32::KIND;

    fn parse(cell: &str) -> Option<Self> {
        if cell.is_empty() || cell.eq_ignore_ascii_case("nan") { Some(None) } else { f64::parse(cell).map(Some) }
    }
}
