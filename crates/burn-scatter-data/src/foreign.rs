//! Names the formats that people bring in place of a table.

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub(crate) const SQLITE: &str = "an SQLite database";
pub(crate) const PARQUET: &str = "a Parquet file";
/// How each format begins.
const SIGNATURES: [(&[u8], &str); 14] = [
    (b"SQLite format 3\0", SQLITE),
    (b"PAR1\x15", PARQUET),
    (b"ARROW1\0", "an Arrow or Feather file"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
    (b"\x89HDF", "an HDF5 file"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"\x80\x02", "a Python pickle"),
    (b"\x80\x03", "a Python pickle"),
    (b"\x80\x04\x95", "a Python pickle"),
    (b"\x80\x05\x95", "a Python pickle"),
    (b"%PDF-", "a PDF document"),
    (b"\x1f\x8b", "packed with gzip, though its name does not end in .gz"),
    (b"BZh91AY", "packed with bzip2"),
    (b"%%MatrixMarket matrix array", "a dense Matrix Market file"),
];
/// So many bytes tell a format.
const TELLING_BYTES: usize = 4096;

/// Recognises well-known file formats that are not text tables, and returns a description such as "a Parquet file".
/// Returns `None` for any other file, or one that cannot be read.
pub fn foreign_format(path: &Path) -> Option<&'static str> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(TELLING_BYTES as u64).read_to_end(&mut start).ok()?;
    format(&start)
}

pub(crate) fn format(bytes: &[u8]) -> Option<&'static str> {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(TELLING_BYTES)]);
    let (start, has) = (text.trim_start_matches('\u{feff}').trim_start(), |part| text.contains(part));
    let words: Vec<_> = start.split_whitespace().take(40).collect();
    Some(match SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature)) {
        Some((_, name)) => name,
        None if bytes.starts_with(b"PK\x03\x04") => match () {
            () if has(".npy") => "a NumPy archive",
            () if ["xl/", "[Content_Types]", "docProps/", "opendocument.spreadsheet"].into_iter().any(has) => {
                "a workbook"
            }
            () => "a zip archive",
        },
        None if start.starts_with('<') && has("<graphml") => "a GraphML file",
        None if start.starts_with('<') && has("<gexf") => "a GEXF file",
        None if start.starts_with("<?xml") => "an XML file",
        None if words.starts_with(&["graph["]) || words.array_windows().any(|pair| *pair == ["graph", "["]) => {
            "a GML file"
        }
        None if start
            .strip_prefix('{')
            .or(start.strip_prefix("[{"))
            .is_some_and(|it| it.trim_start().starts_with('"')) =>
        {
            "a JSON file"
        }
        None => return None,
    })
}
