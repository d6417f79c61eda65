//! The `csv` crate's records, with exact line numbers and a check on quotes.

use csv::{ReaderBuilder, StringRecord, StringRecordsIntoIter};

use crate::Error;
use crate::error::listed;
use crate::text::TextFile;

/// Where a table begins, and how it is written.
#[derive(Clone, Copy)]
pub(super) struct Start {
    pub byte: usize,
    pub line: usize,
    /// A space stands for any run of spaces and tabs.
    pub delimiter: u8,
    pub comments: Comments,
}

/// Which rows that begin with a mark are comments, beside those with another number of cells than the table has
/// columns.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Comments {
    /// In CSV with a header, a cell may begin with anything.
    None,
    /// All but those that begin with a tag, such as `#rust`.
    Untagged,
    /// Where ids are numbers.
    All,
}

pub(crate) struct Row {
    /// The line that the row starts on.
    pub line: usize,
    /// The byte of the text that it ends at.
    pub(super) end: usize,
    /// If its line begins with a mark, which such rows are comments.
    marked: Option<Comments>,
    record: StringRecord,
}

/// What a comment begins with.
pub(super) const COMMENT_MARKS: [char; 2] = ['#', '%'];

impl Row {
    /// A header that is not in the file, as if it stood on this line.
    pub(super) fn of_names(names: &[String], line: usize) -> Self {
        Self { line, end: 0, marked: None, record: names.into() }
    }

    pub(super) fn is_comment(&self, columns: usize) -> bool {
        let is_tag = || self.cell(0)[1..].starts_with(|c: char| !c.is_whitespace() && !COMMENT_MARKS.contains(&c));
        let fits = || self.len() >= columns && self.cells().skip(columns).all(str::is_empty);
        self.marked.is_some_and(|rule| rule == Comments::All || (rule == Comments::Untagged && !is_tag()) || !fits())
    }

    pub(super) fn len(&self) -> usize {
        self.record.len()
    }

    /// Trimmed, and empty past the end of the row.
    pub fn cell(&self, column: usize) -> &str {
        let raw = self.record.get(column).unwrap_or_default();
        let text = raw.trim();
        // The parser sees no quotes in `a, "b"`, because of the space.
        match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inner) if raw.starts_with(' ') => inner.trim(),
            _ => text,
        }
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|column| self.cell(column))
    }

    /// The cells that are not empty, for a message.
    pub fn listed(&self) -> String {
        listed(self.cells().filter(|cell| !cell.is_empty()), 40)
    }

    pub(super) fn without_trailing_blanks(mut self) -> Self {
        let last = (0..self.len()).rfind(|&column| !self.cell(column).is_empty());
        self.record.truncate(last.map_or(0, |last| last + 1));
        self
    }
}

pub(super) struct Records<'a> {
    file: &'a TextFile,
    start: Start,
    records: StringRecordsIntoIter<&'a [u8]>,
}

impl<'a> Records<'a> {
    pub fn new(file: &'a TextFile, start: Start) -> Self {
        let bytes = &file.text.as_bytes()[start.byte..];
        let reader =
            ReaderBuilder::new().delimiter(start.delimiter).has_headers(false).flexible(true).from_reader(bytes);
        Self { file, start, records: reader.into_records() }
    }
}

impl Iterator for Records<'_> {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let before = self.records.reader().position().clone();
        let record = self.records.next()?;
        let end = self.records.reader().position().byte();
        let source = &self.file.text[self.start.byte..][before.byte() as usize..end as usize];
        // The parser counts the empty lines before a record as part of it.
        let empty_lines = source.bytes().take_while(|&byte| byte == b'\n').count();
        let line = self.start.line + before.line() as usize - 1 + empty_lines;
        Some(match record {
            Ok(record) if has_open_quote(&record, source) => Err(self.file.error(line, "a quote is never closed")),
            Ok(mut record) => {
                if self.start.delimiter == b' ' {
                    let cells = record.iter().flat_map(|cell| cell.split('\t')).filter(|cell| !cell.is_empty());
                    // A comment may follow the cells.
                    record =
                        cells.enumerate().take_while(|&(at, cell)| at == 0 || cell != "#").map(|it| it.1).collect();
                }
                let marked = source[empty_lines..].starts_with(COMMENT_MARKS).then_some(self.start.comments);
                Ok(Row { line, end: self.start.byte + end as usize, marked, record })
            }
            Err(error) => Err(self.file.error(line, error.to_string())),
        })
    }
}

/// The parser lets an open quote swallow the lines after it. A cell that rightly spans lines
/// stands between quotes in the source.
fn has_open_quote(record: &StringRecord, mut source: &str) -> bool {
    for cell in record.iter().filter(|cell| cell.contains('\n')) {
        match source.split_once(&format!("\"{}\"", cell.replace('"', "\"\""))) {
            Some((_, rest)) => source = rest,
            None => return true,
        }
    }
    false
}
