//! CSV files as people save them.

mod header;
mod numbers;
mod records;

use crate::Error;
use crate::error::quoted;
use crate::text::TextFile;
pub(crate) use header::folded;
pub(crate) use numbers::Numbers;
use records::Records;
pub(crate) use records::Row;

/// A header and the rows below it.
pub(crate) struct Table<'a> {
    pub file: &'a TextFile,
    /// It ends at the last column that has a name.
    pub header: Row,
    start: header::Start,
    /// The columns within the header that have no name.
    unnamed: Vec<usize>,
}

impl<'a> Table<'a> {
    /// The header is the first row that has all the `required` names. Returns their columns too.
    pub fn new<const N: usize>(
        file: &'a TextFile,
        required: [&str; N],
        notes: &mut Vec<String>,
    ) -> Result<(Self, [usize; N]), Error> {
        let (start, header) = header::find(file, &required)?;
        let above = file.filled_lines().take_while(|&(line, _)| line < header.line);
        let title: Vec<_> = above.filter(|(_, text)| !header::is_blank(text)).map(|(line, _)| line).collect();
        notes.extend(file.note_lines(&title, "text above the header is skipped"));

        let unnamed = (0..header.len()).filter(|&column| header.cell(column).is_empty()).collect();
        let table = Self { file, header, start, unnamed };
        let mut columns = [0; N];
        for (column, name) in columns.iter_mut().zip(required) {
            *column = table.column(name)?.expect("the header was found by these names");
        }
        Ok((table, columns))
    }

    /// The column with this lower-case name, in any letter case.
    pub fn column(&self, name: &str) -> Result<Option<usize>, Error> {
        let mut matches = self.named_columns().filter(|&column| folded(self.name(column)) == name);
        match (matches.next(), matches.next()) {
            (Some(first), Some(second)) => Err(self.repeated_name(first, second)),
            (column, _) => Ok(column),
        }
    }

    pub fn named_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.header.len()).filter(|&column| !self.name(column).is_empty())
    }

    pub fn name(&self, column: usize) -> &str {
        self.header.cell(column)
    }

    pub fn repeated_name(&self, first: usize, second: usize) -> Error {
        let cause = format!("columns {} and {} are both named {}", first + 1, second + 1, quoted(self.name(second)));
        self.file.error(self.header.line, cause)
    }

    pub fn note_unused(&self, columns: impl Iterator<Item = usize>) -> Option<String> {
        const MOST: usize = 5;
        let mut names: Vec<_> = columns.map(|column| quoted(self.name(column))).collect();
        if names.len() > MOST {
            let more = names.drain(MOST..).len();
            names.push(format!("and {more} more"));
        }
        (!names.is_empty()).then(|| self.file.note(format_args!("unused columns: {}", names.join(", "))))
    }

    /// The rows that are not blank. Each has a cell for every named column, and text in no other.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row, Error>> {
        let rows = Records::new(self.file, self.start).skip(1);
        rows.filter(|row| !row.as_ref().is_ok_and(|row| row.cells().all(str::is_empty))).map(|row| self.check(row?))
    }

    fn check(&self, row: Row) -> Result<Row, Error> {
        let (cells, columns) = (row.len(), self.header.len());
        let stray = self.unnamed.iter().copied().chain(columns..cells).find(|&column| !row.cell(column).is_empty());
        let cause = match stray {
            _ if cells < columns => format!("the header has {columns} columns, but this row has {cells}"),
            Some(column) if column >= columns => format!(
                "the header has {columns} columns, but this row has {cells}. Put a cell that holds {:?} in quotes",
                char::from(self.start.delimiter)
            ),
            Some(column) => {
                format!("column {} holds {} but has no name. Name or remove it", column + 1, quoted(row.cell(column)))
            }
            None if self.header.cells().zip(row.cells()).all(|(name, cell)| name == cell) => {
                "the header is repeated here. Remove this row".into()
            }
            None => return Ok(row),
        };
        Err(self.file.error(row.line, cause))
    }
}
