//! The `test.index` file: one node id per line.

use std::collections::HashMap;
use std::ops::Range;

use crate::error::excerpt;

/// The ids in file order, which are distinct and in `allowed`.
pub(super) fn parse(bytes: &[u8], allowed: Range<usize>) -> Result<Vec<u32>, String> {
    let text = String::from_utf8_lossy(bytes);
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);

    let mut ids = Vec::new();
    let mut line_of_id = HashMap::new();
    for (line, value) in (1_usize..).zip(lines).filter(|(_, value)| !value.is_empty()) {
        let id: u32 = value.parse().map_err(|_| {
            let value = excerpt(value.as_bytes());
            format!("line {line}: `{value}` is not a node id; expected one whole number per line, in UTF-8")
        })?;
        if !allowed.contains(&(id as usize)) {
            return Err(format!(
                "line {line}: id {id} is outside {allowed:?}, the nodes that `graph` has and `allx` lacks"
            ));
        }
        if let Some(first) = line_of_id.insert(id, line) {
            return Err(format!("line {line}: id {id} repeats line {first}"));
        }
        ids.push(id);
    }
    Ok(ids)
}
