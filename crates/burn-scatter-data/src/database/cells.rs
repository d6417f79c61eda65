//! The rows of a binary table as CSV, so that every format goes through one reader and gives the same features.

use std::fmt::Write;
use std::path::Path;

use crate::Error;
use crate::text::check_text;

/// Longer bytes are a picture or a document, and no key.
const MAX_KEY_BYTES: usize = 64;

/// A table with one line for each row, and no header.
pub(super) struct Cells<'a> {
    path: &'a Path,
    memory: Option<u64>,
    writer: csv::Writer<Vec<u8>>,
    cell: String,
    rows: usize,
}

#[cfg_attr(not(any(feature = "parquet", feature = "sqlite")), expect(dead_code))]
impl<'a> Cells<'a> {
    pub fn new(path: &'a Path, memory: Option<u64>) -> Self {
        Self { path, memory, writer: csv::Writer::from_writer(Vec::new()), cell: String::new(), rows: 0 }
    }

    pub fn push(&mut self, value: impl std::fmt::Display) {
        self.cell.clear();
        write!(self.cell, "{value}").expect("a string takes all");
        if self.cell.contains(['\n', '\r']) {
            self.cell = self.cell.replace(['\n', '\r'], " ");
        }
        self.writer.write_field(&self.cell).expect("memory takes all");
    }

    /// The `x` keeps them from looking like a number.
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        match bytes.len() {
            ..=MAX_KEY_BYTES => self.push(bytes.iter().fold("x".to_owned(), |text, byte| format!("{text}{byte:02x}"))),
            _ => self.push("bytes"),
        }
    }

    pub fn end_row(&mut self) -> Result<(), Error> {
        self.writer.write_record(None::<&[u8]>).expect("the rows are equally long");
        self.rows += 1;
        check_text(self.path, [self.writer.get_ref().len(), self.rows], self.memory)
    }

    pub fn finish(self) -> String {
        let mut bytes = self.writer.into_inner().expect("memory takes all");
        bytes.shrink_to_fit();
        String::from_utf8(bytes).expect("the cells are text")
    }
}
