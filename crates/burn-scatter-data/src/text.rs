//! Text files, and messages that point into them.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs;
use std::path::PathBuf;

use unicode_normalization::UnicodeNormalization;

use crate::Error;

/// Keeps every count of lines and cells within a `u32`.
const MAX_TEXT_BYTES: u64 = 2 << 30;

pub(crate) struct TextFile {
    pub path: PathBuf,
    /// Every line break is `\n`.
    pub text: String,
}

impl TextFile {
    /// Reads UTF-8, or the encoding that a byte-order mark names.
    pub fn read(path: PathBuf) -> Result<Self, Error> {
        let mut file = Self { path, text: String::new() };
        let unreadable = |cause| Error::Read { path: file.path.clone(), cause };
        let metadata = fs::metadata(&file.path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(file.invalid("it is not a regular file"));
        }
        if metadata.len() > MAX_TEXT_BYTES {
            return Err(file.invalid(format!("it is larger than {} GiB", MAX_TEXT_BYTES >> 30)));
        }
        let bytes = fs::read(&file.path).map_err(unreadable)?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        file.text = text.replace("\r\n", "\n");
        if file.text.contains('\r') {
            file.text = file.text.replace('\r', "\n");
        }
        if let Some(at) = file.text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
            let line = file.text[..at].matches('\n').count() + 1;
            return Err(file.error(line, "this is not UTF-8, nor UTF-16 with a byte-order mark. Save it as UTF-8 text"));
        }
        Ok(file)
    }

    /// The lines that are not blank, trimmed, with their numbers.
    pub fn filled_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty())
    }

    pub fn invalid(&self, cause: impl Into<String>) -> Error {
        Error::Invalid { path: self.path.clone(), cause: cause.into() }
    }

    pub fn error(&self, line: usize, cause: impl Into<String>) -> Error {
        Error::Line { path: self.path.clone(), line, cause: cause.into() }
    }

    pub fn note(&self, remark: impl Display) -> String {
        format!("{}: {remark}", self.path.display())
    }

    /// One note for all the `lines` that `remark` applies to, if there are any.
    pub fn note_lines(&self, lines: &[usize], remark: &str) -> Option<String> {
        let first = lines.iter().min()?;
        let others = if lines.len() > 1 { format!(" and {} more", lines.len() - 1) } else { String::new() };
        Some(format!("{}, line {first}{others}: {remark}", self.path.display()))
    }
}

/// The form to compare texts in, since `é` may be saved as one character or as two.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}
