//! Features in main memory.

use rayon::prelude::*;

use crate::Error;
use crate::error::Operation;

/// How many rows one task copies.
const CHUNK: usize = 1024;

/// A row of features for each node or edge: dense, sparse, or mapped from a file.
#[derive(Debug, Clone)]
pub struct Table {
    pub(crate) width: usize,
    pub(crate) values: Values,
}

#[derive(Debug, Clone)]
pub(crate) enum Values {
    Dense(Vec<f32>),
    #[cfg(feature = "npy")]
    Mapped(crate::mapped::Mapped),
    Sparse(SparseRows),
}

/// The stored entries of a sparse [`Table`], row by row.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct SparseRows {
    /// Where each row's entries start, and the last one's end.
    pub offsets: Vec<usize>,
    /// Each entry's column.
    pub columns: Vec<u32>,
    /// Each entry's value.
    pub values: Vec<f32>,
}

impl Table {
    /// Rows of this width, one after another.
    ///
    /// # Errors
    ///
    /// A width of 0, or values that fill no whole number of rows.
    pub fn dense(values: Vec<f32>, width: usize) -> Result<Self, Error> {
        let unfit = || format!("{} values fill no whole number of rows of {width}", values.len());
        Operation("Table::dense").ensure(width > 0 && values.len().is_multiple_of(width), unfit)?;
        Ok(Self { width, values: Values::Dense(values) })
    }

    /// The matrix of `shape` that holds `values[i]` at `[rows[i], columns[i]]`. Entries at one position add up.
    ///
    /// # Errors
    ///
    /// Rows that do not ascend, an id outside `shape`, a width of 0, or lists of different lengths.
    pub fn sparse(
        rows: &[u32],
        columns: Vec<u32>,
        values: Vec<f32>,
        [height, width]: [usize; 2],
    ) -> Result<Self, Error> {
        let operation = Operation("Table::sparse");
        for (name, ids, count) in [("rows", rows, height), ("columns", &columns, width)] {
            operation.check_len(name, ids.len(), values.len(), "value")?;
            operation.check_ids(name, ids, count)?;
        }
        operation.ensure(width > 0, || "the width is 0".into())?;
        operation.ensure(rows.is_sorted(), || "`rows` is not sorted".into())?;
        let offsets = (0..=height).map(|row| rows.partition_point(|&other| (other as usize) < row)).collect();
        Ok(Self { width, values: Values::Sparse(SparseRows { offsets, columns, values }) })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.stored().map_or_else(|sparse| sparse.offsets.len() - 1, |dense| dense.len() / self.width)
    }

    /// The length of a row, at least 1.
    pub fn width(&self) -> usize {
        self.width
    }

    /// These rows, in memory and as dense or sparse as this table. Dense ones are copied on all cores.
    ///
    /// # Errors
    ///
    /// A row out of range.
    pub fn gather(&self, rows: &[u32]) -> Result<Self, Error> {
        Operation("Table::gather").check_ids("rows", rows, self.rows())?;
        Ok(self.gather_checked(rows))
    }

    /// The entries, if it is sparse.
    pub fn as_sparse(&self) -> Option<&SparseRows> {
        self.stored().err()
    }

    /// All values, row by row. A dense table in memory gives them without a copy.
    pub fn into_dense(self) -> Vec<f32> {
        if let Values::Dense(values) = self.values {
            return values;
        }
        let spread = |SparseRows { offsets, columns, values }: &SparseRows| {
            let mut dense = vec![0.0; self.rows() * self.width];
            for (row, &[start, end]) in dense.chunks_mut(self.width).zip(offsets.array_windows()) {
                (start..end).for_each(|entry| row[columns[entry] as usize] += values[entry]);
            }
            dense
        };
        self.stored().map_or_else(spread, <[f32]>::to_vec)
    }

    pub(crate) fn gather_checked(&self, rows: &[u32]) -> Self {
        let width = self.width;
        let values = match self.stored() {
            Ok(dense) => {
                let mut values = burn_scatter_cpu::zeros(0.0, rows.len() * width);
                values.par_chunks_mut(CHUNK * width).zip(rows.par_chunks(CHUNK)).for_each(|(values, rows)| {
                    for (values, &row) in values.chunks_exact_mut(width).zip(rows) {
                        values.copy_from_slice(&dense[row as usize * width..][..width]);
                    }
                });
                Values::Dense(values)
            }
            Err(all) => {
                let mut some = SparseRows { offsets: vec![0], columns: Vec::new(), values: Vec::new() };
                for entries in rows.iter().map(|&row| all.offsets[row as usize]..all.offsets[row as usize + 1]) {
                    some.columns.extend_from_slice(&all.columns[entries.clone()]);
                    some.values.extend_from_slice(&all.values[entries]);
                    some.offsets.push(some.values.len());
                }
                Values::Sparse(some)
            }
        };
        Self { width, values }
    }

    /// The dense values, or else the sparse entries.
    fn stored(&self) -> Result<&[f32], &SparseRows> {
        match &self.values {
            Values::Dense(values) => Ok(values),
            #[cfg(feature = "npy")]
            Values::Mapped(file) => Ok(file.values()),
            Values::Sparse(entries) => Err(entries),
        }
    }
}
