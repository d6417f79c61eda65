//! The features of the baseline that sees no edges.

use std::sync::Arc;

use burn_scatter_data::Table;

use super::scaling::{Column, ColumnScale, FarValues};

/// What is known of each example without any edge: the first columns of a table.
pub struct OwnFeatures {
    pub table: Arc<Table>,
    pub width: usize,
}

impl OwnFeatures {
    /// Each graph's sums of so many first columns, and its number of nodes, scaled by the graphs that `train`.
    pub(super) fn of_graphs(features: &Table, width: usize, offsets: &[usize], train: &[u32]) -> Self {
        let mut sums = vec![0.0; (offsets.len() - 1) * (width + 1)];
        for (sums, &[start, end]) in sums.chunks_mut(width + 1).zip(offsets.array_windows()) {
            let entries = (start..end).flat_map(|node| features.row(node)).filter(|entry| (entry.0 as usize) < width);
            entries.for_each(|(column, value)| sums[column as usize] += value);
            sums[width] = (end - start) as f32;
        }
        let sums = Table::dense(sums, width + 1).expect("each graph has a whole row");
        let scales = ColumnScale::of(&Column::all(&sums, train.iter().map(|&graph| graph as usize)), true);
        Self { table: ColumnScale::apply(&scales, sums, true, &mut FarValues::new()).into(), width: width + 1 }
    }

    /// Those of these examples.
    pub fn of(&self, items: &[u32]) -> Table {
        Table::from_fn([items.len(), self.width], self.table.as_sparse().is_some(), |at, entries| {
            entries.extend(self.table.row(items[at] as usize).filter(|entry| (entry.0 as usize) < self.width));
        })
    }

    /// Whether no two examples have a feature in common, as when those are ids. Nothing can then be learnt of a new one.
    pub fn are_ids(&self) -> bool {
        let mut is_taken = vec![false; self.width];
        let entries = (0..self.table.rows()).flat_map(|row| self.table.row(row));
        let mut columns = entries.filter(|entry| (entry.0 as usize) < self.width && entry.1 != 0.0);
        columns.all(|(column, _)| !std::mem::replace(&mut is_taken[column as usize], true))
    }
}
