//! A header and the rows below it.

use std::path::Path;

use super::figures::precise;
use super::header::{self, Header, Role, folded};
use super::records::{COMMENT_MARKS, Comments, Records, Row, Start};
use crate::Error;
use crate::error::{listed, quoted};
use crate::text::TextFile;

const MAX_COLUMNS: usize = 1_000_000;
/// Progress is reported after so many rows.
const REPORTED_ROWS: usize = 1 << 14;

/// It is told the file, and the share of it that a pass has read.
pub(crate) type Progress<'a> = &'a dyn Fn(&Path, f64);

pub(crate) struct CsvTable<'a> {
    pub file: &'a TextFile,
    /// It ends at the last column that has a name.
    pub header: Row,
    pub(super) start: Start,
    /// Whether the header is a row of the file.
    pub has_header: bool,
    /// The columns within the header that have no name.
    unnamed: Vec<usize>,
    progress: Progress<'a>,
    /// Whether each row is left out. Those past its end are not.
    pub dropped: Vec<bool>,
}

impl<'a> CsvTable<'a> {
    /// Unless it is `given`, the header is the first row that has all the `required` names. Returns their columns too.
    pub fn new<const N: usize>(
        file: &'a TextFile,
        given: Header,
        required: [Role; N],
        progress: Progress<'a>,
        notes: &mut Vec<String>,
    ) -> Result<(Self, [usize; N]), Error> {
        let (start, header, has_header) = if given.names.is_empty() {
            header::find(file, &required, given.option).map(|(start, header)| (start, header, true))?
        } else {
            let (start, has_header) = header::supply(file, given)?;
            (start, Row::of_names(given.names, start.line), has_header)
        };
        if header.len() > MAX_COLUMNS {
            return Err(
                file.error(header.line, format!("{} columns are past the limit of {MAX_COLUMNS}", header.len()))
            );
        }
        let above = file.filled_lines().take_while(|&(line, _)| line < header.line);
        let title = above.filter(|(_, text)| !header::is_blank(text) && !text.starts_with(COMMENT_MARKS));
        notes.extend(file.note_lines(title.map(|(line, _)| line), "text above the header is skipped"));
        if COMMENT_MARKS.iter().any(|mark| file.text[start.byte..].contains(&format!("\n{mark}"))) {
            let comments = Records::new(file, start).skip(1).flatten().filter(|row| row.is_comment(header.len()));
            notes.extend(file.note_lines(comments.map(|row| row.line), "a comment is skipped"));
        }

        let unnamed = (0..header.len()).filter(|&column| header.cell(column).is_empty()).collect();
        let table = Self { file, header, start, has_header, unnamed, progress, dropped: Vec::new() };
        if table.name(0).is_empty() && table.rows().next().is_some_and(|row| row.is_ok_and(|it| !it.cell(0).is_empty()))
        {
            notes.push(file.note("the first column has no name and holds row numbers, so it is left out"));
        }
        let mut columns = [0; N];
        for (column, role) in columns.iter_mut().zip(required) {
            *column = table.column(role)?.ok_or_else(|| table.lacks(role))?;
        }
        Ok((table, columns))
    }

    /// A text that this crate wrote: commas, no comments, and no header.
    pub fn below(names: &[String], file: &'a TextFile, progress: Progress<'a>) -> Self {
        let (header, start) =
            (Row::of_names(names, 0), Start { byte: 0, line: 1, delimiter: b',', comments: Comments::None });
        Self { file, header, start, has_header: false, unnamed: Vec::new(), progress, dropped: Vec::new() }
    }

    /// The column with the role's name, in any letter case. One that is spelt as it was given wins.
    pub fn column(&self, role: Role) -> Result<Option<usize>, Error> {
        match role.given.map_or_else(|| self.named_loosely(role.option), |given| self.named(given))[..] {
            [first, second, ..] => Err(self.repeated_name(first, second)),
            ref columns => Ok(columns.first().copied()),
        }
    }

    /// The columns that are spelt so, or else those that are in another letter case.
    pub fn named(&self, name: &str) -> Vec<usize> {
        let exact: Vec<_> = self.named_columns().filter(|&column| self.name(column) == name).collect();
        if exact.is_empty() { self.named_loosely(name) } else { exact }
    }

    pub fn any_named(&self, names: &[String]) -> Vec<usize> {
        names.iter().flat_map(|name| self.named(name)).collect()
    }

    fn named_loosely(&self, name: &str) -> Vec<usize> {
        let name = folded(name);
        self.named_columns().filter(|&column| folded(self.name(column)) == name).collect()
    }

    /// Whether the header is `0,1,2` and so on, as pandas writes for columns without names.
    pub fn has_numbered_columns(&self) -> bool {
        self.named_columns().enumerate().all(|(at, column)| self.name(column) == at.to_string())
    }

    pub fn lacks(&self, role: Role) -> Error {
        self.no_column(role).or_set("Name the column to use with", &[role.option])
    }

    /// The same error without its advice.
    pub fn no_column(&self, role: Role) -> Error {
        let cause = format!("the header has no column `{}`. It has {}", role.name(), self.header.listed());
        self.file.error(self.header.line, cause)
    }

    /// `cause` goes on from "this cell in that column".
    pub fn cell_error(&self, row: &Row, column: usize, cause: &str) -> Error {
        self.file
            .error(row.line, format!("{} in column {} {cause}", quoted(row.cell(column)), quoted(self.name(column))))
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

    /// `remark` says what has become of the `columns`, if there are any.
    pub fn note_columns(&self, remark: &str, columns: &[usize]) -> Option<String> {
        let names = listed(columns.iter().map(|&column| self.name(column)), 12);
        (!columns.is_empty()).then(|| self.file.note(format_args!("{remark}: {names}")))
    }

    /// The rows that are not blank, comments or dropped. Each has a cell for every named column, and text in no other.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row, Error>> {
        let rows = Records::new(self.file, self.start).skip(self.has_header.into());
        let is_idle = |row: &Row| row.cells().all(str::is_empty) || row.is_comment(self.header.len());
        let rows = rows.filter(move |row| !row.as_ref().is_ok_and(is_idle));
        let rows = rows.zip(1..).filter(|&(_, count)| self.dropped.get(count - 1) != Some(&true));
        rows.map(|(row, count)| {
            let row = self.check(row?)?;
            if count % REPORTED_ROWS == 0 {
                (self.progress)(&self.file.path, row.end as f64 / self.file.text.len() as f64);
            }
            Ok(row)
        })
    }

    fn check(&self, row: Row) -> Result<Row, Error> {
        let (cells, columns) = (row.len(), self.header.len());
        // pandas and R write their numbers of the rows first, under no name.
        let is_row_number = |column| column == 0 && precise(row.cell(0)).is_some_and(|number| number.fract() == 0.0);
        let is_stray = |&column: &usize| !row.cell(column).is_empty() && !is_row_number(column);
        let stray = self.unnamed.iter().copied().chain(columns..cells).find(is_stray);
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
