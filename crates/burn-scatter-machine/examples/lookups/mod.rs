//! The names of the lookups in a table's column `op`.

use anyhow::{Context, Result};
use burn_scatter_machine::Lookup;

pub const OPERATIONS: [(&str, Lookup); 2] = [("gather", Lookup::Gather), ("scatter_add", Lookup::ScatterAdd)];

pub fn named(name: &str, line: u64) -> Result<Lookup> {
    let found = OPERATIONS.into_iter().find_map(|(known, lookup)| (known == name).then_some(lookup));
    found.with_context(|| format!("line {line}: op is `{name}`, not gather or scatter_add"))
}
