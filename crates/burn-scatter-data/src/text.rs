//! Text files, and messages that point into them.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;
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
    pub fn read(path: PathBuf) -> Result<Self, Error> {
        Self::decode(path, UTF_8)
    }

    /// A byte-order mark wins over `encoding`. A file whose name ends in `.gz` is unpacked. Text in another
    /// encoding is the only [`Error::Line`].
    pub fn decode(path: PathBuf, encoding: &'static Encoding) -> Result<Self, Error> {
        let mut file = Self { path, text: String::new() };
        let bytes = file.bytes()?;
        let (text, _, malformed) = encoding.decode(&bytes);
        file.text = text.replace("\r\n", "\n");
        if file.text.contains('\r') {
            file.text = file.text.replace('\r', "\n");
        }
        if let Some(at) = file.text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
            let line = file.text[..at].matches('\n').count() + 1;
            let name = encoding.name();
            let cause = format!("this is not {name}, nor UTF-16 with a byte-order mark. Save it as UTF-8 text");
            return Err(file.error(line, cause));
        }
        Ok(file)
    }

    fn bytes(&self) -> Result<Vec<u8>, Error> {
        let unreadable = |cause| Error::Read { path: self.path.clone(), cause };
        let metadata = fs::metadata(&self.path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(self.invalid("it is not a regular file"));
        }
        let check = |bytes| match bytes > MAX_TEXT_BYTES {
            true => Err(self.invalid(format!("it is larger than {} GiB", MAX_TEXT_BYTES >> 30))),
            false => Ok(()),
        };
        check(metadata.len())?;
        if !self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            return fs::read(&self.path).map_err(unreadable);
        }
        let (unpacked, mut bytes) = (MultiGzDecoder::new(File::open(&self.path).map_err(unreadable)?), Vec::new());
        unpacked.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        check(bytes.len() as u64).map(|()| bytes)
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
    pub fn note_lines(&self, lines: impl IntoIterator<Item = usize>, remark: &str) -> Option<String> {
        let (first, count) =
            lines.into_iter().fold((usize::MAX, 0), |(first, count), line| (first.min(line), count + 1));
        let others = if count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        (count > 0).then(|| format!("{}, line {first}{others}: {remark}", self.path.display()))
    }
}

/// The form to compare texts in, since `é` may be saved as one character or as two.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}
