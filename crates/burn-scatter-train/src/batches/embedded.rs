//! Features that stand for rows of a table of embeddings.

use anyhow::Result;
use burn_scatter_data::{SparseRows, Table};

/// The same features with only the columns that they use, and each of those columns plus `first`.
///
/// The product with the table's rows of those numbers is the embedding of the features, at a cost that does not follow the table.
pub fn compacted(features: Table, first: usize) -> Result<(Table, Vec<u32>)> {
    let numbered = |columns: Vec<u32>| columns.into_iter().map(|column| first as u32 + column).collect();
    let Some(entries) = features.as_sparse() else {
        let columns = Vec::from_iter(0..features.width() as u32);
        return Ok((features, numbered(columns)));
    };
    // Burn has no product over nothing, so the first column is always there.
    let mut used = [&[0], &entries.columns[..]].concat();
    used.sort_unstable();
    used.dedup();
    let mut entries: SparseRows = entries.clone();
    entries.columns.iter_mut().for_each(|column| *column = used.partition_point(|other| other < column) as u32);
    Ok((Table::sparse(entries, used.len())?, numbered(used)))
}
