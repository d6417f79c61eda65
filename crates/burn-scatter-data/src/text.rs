//! Text files, and messages that point into them.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;
use unicode_normalization::UnicodeNormalization;

use crate::error::check_memory;
use crate::{Error, foreign};

/// Keeps every count of a table's lines and cells within a `u32`. It is also the longest line of a file that is
/// streamed.
const MAX_TEXT_BYTES: u64 = 2 << 30;
/// What is read at a time.
const PIECE_BYTES: u64 = 1 << 20;
/// About what a table takes while it is read, for each byte of its text and for each line.
const MEMORY_OF_TABLE: [u64; 2] = [3, 64];

pub(crate) struct TextFile {
    pub path: PathBuf,
    /// Every line break is `\n`. It is empty for a file that is streamed.
    pub text: String,
    pub place: Place,
}

/// How messages point into a file.
#[derive(Default)]
pub(crate) struct Place {
    /// The name of the table of a database that it holds.
    pub table: Option<String>,
    /// Whether the text was made from another format, with a line for each row. Its header is then line 0.
    pub counts_rows: bool,
    /// The format that the file should have, unless that is a table.
    pub format: Option<&'static str>,
}

/// Refuses a table of so many bytes and lines if it is past the limit, or cannot be read within `memory`.
pub(crate) fn check_text(path: &Path, [bytes, lines]: [usize; 2], memory: Option<u64>) -> Result<(), Error> {
    if bytes as u64 > MAX_TEXT_BYTES {
        let cause = format!("as text it is larger than {} GiB", MAX_TEXT_BYTES >> 30);
        return Err(Error::Invalid { path: path.into(), cause });
    }
    check_memory(path, MEMORY_OF_TABLE[0] * bytes as u64 + MEMORY_OF_TABLE[1] * lines as u64, memory)
}

impl TextFile {
    /// A file to [`stream`](Self::stream).
    pub fn unread(path: PathBuf) -> Self {
        Self { path, text: String::new(), place: Place::default() }
    }

    /// All of a table, if it can be read within `memory`. Text in another encoding is the only [`Error::Line`].
    pub fn decode(path: PathBuf, encoding: &'static Encoding, memory: Option<u64>) -> Result<Self, Error> {
        let (file, mut text) = (Self::unread(path), String::new());
        file.stream(encoding, MAX_TEXT_BYTES, |piece, line| {
            text.push_str(piece);
            check_text(&file.path, [text.len(), line], memory)
        })?;
        text.shrink_to_fit();
        Ok(Self { text, ..file })
    }

    /// Gives `each` some whole lines at a time, with the number of the first. A byte-order mark wins over `encoding`.
    pub fn stream(
        &self,
        encoding: &'static Encoding,
        most_bytes: u64,
        mut each: impl FnMut(&str, usize) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let unreadable = |cause| Error::Read { path: self.path.clone(), cause };
        let too_large = |most: u64| self.invalid(format!("it is larger than {} GiB", most >> 30));
        let metadata = fs::metadata(&self.path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(self.invalid("it is not a regular file"));
        } else if metadata.len() > most_bytes {
            return Err(too_large(most_bytes));
        }
        let (mut reader, mut decoder) = (unpacked(&self.path).map_err(unreadable)?, encoding.new_decoder());
        let (mut bytes, mut text, mut line, mut total, mut is_malformed) = (Vec::new(), String::new(), 1, 0, false);
        loop {
            bytes.clear();
            let count = reader.by_ref().take(PIECE_BYTES).read_to_end(&mut bytes).map_err(unreadable)? as u64;
            if total == 0
                && let Some(format) = foreign::format(&bytes)
            {
                return Err(self.invalid(match self.place.format {
                    Some(expected) => format!("it is {format}. Save it as {expected}"),
                    None => format!("it is {format}. Save each table as plain CSV"),
                }));
            }
            let (is_last, earlier) = (count < PIECE_BYTES, text.len());
            total += count;
            if total > most_bytes || earlier as u64 > MAX_TEXT_BYTES {
                return Err(too_large(if total > most_bytes { most_bytes } else { MAX_TEXT_BYTES }));
            }
            text.reserve(decoder.max_utf8_buffer_length(bytes.len()).expect("a piece is small"));
            is_malformed |= decoder.decode_to_string(&bytes, &mut text, is_last).2;
            // A last carriage return may be the first half of a line break.
            let last_break = text[earlier..].trim_end_matches('\r').rfind(['\n', '\r']);
            let end = if is_last { text.len() } else { last_break.map_or(0, |at| earlier + at + 1) };
            let piece = with_plain_breaks(&text[..end]);
            let lines = |text: &str| text.bytes().filter(|&byte| byte == b'\n').count();
            let replaced = is_malformed.then(|| piece.find(char::REPLACEMENT_CHARACTER)).flatten();
            if let Some(at) = piece.find('\0').into_iter().chain(replaced).min() {
                let name = encoding.name();
                let cause = format!("this is not {name}, nor UTF-16 with a byte-order mark. Save it as UTF-8 text");
                return Err(self.error(line + lines(&piece[..at]), cause));
            }
            each(&piece, line)?;
            if is_last {
                return Ok(());
            }
            line += lines(&piece);
            text.drain(..end);
        }
    }

    /// The lines that are not blank, trimmed, with their numbers.
    pub fn filled_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
    }

    pub fn invalid(&self, cause: impl Into<String>) -> Error {
        self.in_table(Error::Invalid { path: self.path.clone(), cause: cause.into() })
    }

    pub fn error(&self, line: usize, cause: impl Into<String>) -> Error {
        match (&self.place, cause.into()) {
            (Place { counts_rows: false, .. }, cause) => {
                self.in_table(Error::Line { path: self.path.clone(), line, cause })
            }
            (Place { table: Some(table), .. }, cause) if line == 0 => Error::table(table, cause),
            (Place { table: Some(table), .. }, cause) => Error::table(table, format!("row {line}: {cause}")),
            (_, cause) if line == 0 => self.invalid(cause),
            (_, cause) => self.invalid(format!("row {line}: {cause}")),
        }
    }

    fn in_table(&self, error: Error) -> Error {
        self.place.table.as_ref().map(|table| Error::table(table, error.to_string())).unwrap_or(error)
    }

    /// A line, as the user would look for it.
    pub fn line(&self, line: usize) -> String {
        format!("{} {line}", if self.place.counts_rows { "row" } else { "line" })
    }

    fn name(&self) -> String {
        self.place.table.as_ref().map_or_else(|| self.path.display().to_string(), |table| format!("table {table:?}"))
    }

    pub fn note(&self, remark: impl Display) -> String {
        format!("{}: {remark}", self.name())
    }

    /// One note for all the `lines` that `remark` applies to, if there are any.
    pub fn note_lines(&self, lines: impl IntoIterator<Item = usize>, remark: &str) -> Option<String> {
        let (first, count) =
            lines.into_iter().fold((usize::MAX, 0), |(first, count), line| (first.min(line), count + 1));
        let others = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        (count > 0).then(|| format!("{}, {}{others}: {remark}", self.name(), self.line(first)))
    }
}

/// A file whose name ends in `.gz` is unpacked.
fn unpacked(path: &Path) -> std::io::Result<Box<dyn Read>> {
    let is_packed = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let file = File::open(path)?;
    Ok(if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

fn with_plain_breaks(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// The form to compare texts in, since `é` may be saved as one character or as two.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}
