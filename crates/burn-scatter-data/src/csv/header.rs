//! Finds the header, and with it the delimiter.

use super::figures::looks_like_number;
use super::records::{COMMENT_MARKS, Comments, Records, Row, Start};
use crate::Error;
use crate::text::{TextFile, composed};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// Bounds the search, since a stray quote makes one attempt read the whole file.
const MAX_TITLE_LINES: usize = 50;
/// So many rows of a file without a header show how it is written.
const SURVEYED_ROWS: usize = 50;

/// The names that a user gives to the columns of a file that has no header.
#[derive(Clone, Copy)]
pub(crate) struct Header<'a> {
    /// The option that gives them.
    pub option: &'static str,
    /// There are none if the file has a header.
    pub names: &'a [String],
}

/// A column with a meaning, such as the ids.
#[derive(Clone, Copy)]
pub(crate) struct Role<'a> {
    /// The option that names the column, and the column's name without that option.
    pub option: &'static str,
    pub given: Option<&'a str>,
}

impl Role<'_> {
    pub fn name(&self) -> &str {
        self.given.unwrap_or(self.option)
    }
}

/// A column's name without what people vary: letter case, spaces and underscores.
pub(crate) fn folded(name: &str) -> String {
    composed(name).chars().filter(|&c| !c.is_whitespace() && c != '_').flat_map(char::to_lowercase).collect()
}

/// A spreadsheet saves a blank row as its delimiters.
pub(super) fn is_blank(line: &str) -> bool {
    line.trim().bytes().all(|byte| byte == b' ' || byte == b'"' || DELIMITERS.contains(&byte))
}

/// The number, first byte and text of each line that is not blank.
fn lines(file: &TextFile) -> impl Iterator<Item = (usize, usize, &str)> {
    let offsets = file.text.split_inclusive('\n').scan(0, |end, text| {
        *end += text.len();
        Some((*end - text.len(), text))
    });
    (1..).zip(offsets).filter(|(_, (_, text))| !is_blank(text)).map(|(line, (byte, text))| (line, byte, text))
}

/// The first row that has all the `required` names. `option` would name the columns of a file that has none.
pub(super) fn find(file: &TextFile, required: &[Role], option: &'static str) -> Result<(Start, Row), Error> {
    let names = |row: &Row, role: &Role| row.cells().any(|cell| folded(cell) == folded(role.name()));
    // With no name to go by, a line of one cell above lines of several is a title.
    let has_several = |line: (_, _, &str)| has_delimiter(line.2);
    let least = 1 + usize::from(required.is_empty() && lines(file).take(MAX_TITLE_LINES + 1).any(has_several));
    let has_all = |row: &Row| row.len() >= least && required.iter().all(|role| names(row, role));
    // Each line is parsed afresh, so that a quote in a title cannot swallow the header.
    let parse = |(line, byte, _), delimiter| {
        let start = Start {
            byte,
            line,
            delimiter,
            comments: if delimiter == b' ' { Comments::Untagged } else { Comments::None },
        };
        Some((start, Records::new(file, start).next()?.ok()?.without_trailing_blanks()))
    };
    let mut widest: Option<Row> = None;
    for line in lines(file).take(MAX_TITLE_LINES + 1) {
        let parsed = DELIMITERS.into_iter().filter_map(|delimiter| parse(line, delimiter));
        let (fitting, others): (Vec<_>, Vec<_>) = parsed.partition(|(_, row)| has_all(row));
        // The last maximum wins, and a single column is to count as comma-separated.
        if let Some(found) = fitting.into_iter().rev().max_by_key(|(_, row)| row.len()) {
            return Ok(found);
        }
        let others = others.into_iter().map(|(_, row)| row).filter(|_| !line.2.starts_with("# "));
        widest = others.chain(widest).max_by_key(Row::len);
    }
    // A title has spaces too, but other rows do not have its number of words.
    let plain = lines(file).filter(|line| !line.2.starts_with(COMMENT_MARKS)).take(MAX_TITLE_LINES + 1);
    let spaced: Vec<_> = plain.filter_map(|line| parse(line, b' ')).collect();
    let is_header = |at: &usize| spaced.get(at + 1).is_none_or(|next| next.1.len() == spaced[*at].1.len());
    let at = (0..spaced.len()).filter(is_header).find(|&at| has_all(&spaced[at].1));
    match spaced.into_iter().nth(at.unwrap_or(0)) {
        Some(found) if at.is_some() => return Ok(found),
        Some((_, row)) if widest.as_ref().is_some_and(|widest| widest.len() == 1) => widest = Some(row),
        _ => {}
    }

    let wanted = required.iter().map(|role| format!("`{}`", role.name())).collect::<Vec<_>>().join(" and ");
    let Some(header) = widest else {
        return Err(file.invalid(format!("it is empty, but needs a header that names {wanted}")));
    };
    let cause = format!(
        "found no header that names {wanted}, with commas, semicolons, tabs or spaces between columns. \
         This line has {}",
        header.listed()
    );
    let missing: Vec<_> = required.iter().filter(|role| !names(&header, role)).map(|role| role.option).collect();
    let error = file.error(header.line, cause);
    Err(match looks_like_data(file, &header) {
        true => error.or_set("If the file has no header, name its columns in order with", &[option]),
        false => error.or_set("Name the column to use with", &missing),
    })
}

fn has_delimiter(line: &str) -> bool {
    line.bytes().any(|byte| DELIMITERS.contains(&byte))
}

fn is_between(letter: char) -> bool {
    letter.is_whitespace() || letter == '"' || u8::try_from(letter).is_ok_and(|byte| DELIMITERS.contains(&byte))
}

/// Whether a row holds a number, or a cell that comes again soon. No header does, but for pandas' `0,1,2`.
fn looks_like_data(file: &TextFile, row: &Row) -> bool {
    let below: Vec<_> = lines(file).skip_while(|line| line.0 <= row.line).take(1000).map(|line| line.2).collect();
    // Where there are delimiters, a space is part of a cell: `in stock` does not repeat the header `stock`.
    let comes_in = |line: &str, cell: &str| {
        let is_delimited = has_delimiter(line);
        line.split(|letter| is_between(letter) && !(is_delimited && letter == ' ')).any(|other| other.trim() == cell)
    };
    let comes_again = |cell: &str| below.iter().any(|line| comes_in(line, cell));
    row.cells().take(40).any(|cell| !cell.is_empty() && (looks_like_number(cell) || comes_again(cell)))
}

/// Where the rows of a file without a header begin, below its comments, and whether it has these very names all the
/// same.
pub(super) fn supply(file: &TextFile, Header { option, names }: Header) -> Result<(Start, bool), Error> {
    // Where a later row begins with a tag such as `#rust`, the first may too.
    let is_tag = |text: &str| text.strip_prefix('#').is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    let is_marked = |text: &str| text.starts_with(COMMENT_MARKS);
    let mut below = lines(file).skip_while(|line| is_marked(line.2)).peekable();
    let has_numbers = below.peek().is_some_and(|line| {
        line.2.split(is_between).find(|cell| !cell.is_empty()).is_some_and(|id| id.parse::<u64>().is_ok())
    });
    let has_tags = !has_numbers && (below.peek().is_none() || below.any(|line| is_tag(line.2)));
    let comments = if has_numbers { Comments::All } else { Comments::Untagged };
    let first = lines(file).find(|line| !is_marked(line.2) || (has_tags && is_tag(line.2)));
    let (line, byte, _) = first.unwrap_or((1, file.text.len(), ""));

    let rows = |start| {
        let rows = Records::new(file, start).map_while(Result::ok).map(Row::without_trailing_blanks);
        Vec::from_iter(rows.filter(|row| row.len() > 0 && !row.is_comment(names.len())).take(SURVEYED_ROWS))
    };
    let fitting = |rows: &[Row]| {
        let is_whole = |row: &&Row| row.len() == names.len();
        (rows.iter().filter(is_whole).count(), rows.first().map(Row::len))
    };
    let starts = [b' '].into_iter().chain(DELIMITERS.into_iter().rev()).map(|delimiter| Start {
        byte,
        line,
        delimiter,
        comments,
    });
    let (start, rows) = starts.map(|it| (it, rows(it))).max_by_key(|it| fitting(&it.1)).expect("there are delimiters");
    let Some((first, rest)) = rows.split_first() else { return Ok((start, false)) };
    if first.cells().map(folded).eq(names.iter().map(|name| folded(name))) {
        return Ok((start, true));
    }
    let has_numbers = |column| !rest.is_empty() && rest.iter().all(|row| looks_like_number(row.cell(column)));
    let (cause, remedy) = if fitting(&rows).0 == 0 {
        (
            format!("this row has {} columns, but {} are named", first.len(), names.len()),
            "Give one name per column with",
        )
    } else if !first.cells().any(looks_like_number)
        && (0..first.len()).any(|at| !first.cell(at).is_empty() && has_numbers(at))
    {
        (format!("this looks like a header: {}", first.listed()), "Remove the line, or leave out")
    } else {
        return Ok((start, false));
    };
    Err(file.error(first.line, cause).or_set(remedy, &[option]))
}
