//! Features in main memory.

use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;

use crate::Error;
use crate::error::Operation;

/// How many rows one task copies.
const CHUNK: usize = 1024;

/// A matrix of features, with one row per node or edge. It is dense, sparse, or memory-mapped from a `.npy` file.
#[derive(Clone)]
pub struct Table {
    rows: usize,
    width: usize,
    values: Values,
}

#[derive(Clone)]
enum Values {
    Dense(Vec<f32>),
    /// The same values twice: for reading in order, and for reading here and there.
    #[cfg_attr(not(feature = "npy"), expect(dead_code))]
    Shared([Arc<dyn AsRef<[f32]> + Send + Sync>; 2]),
    Sparse(SparseRows),
}

/// The stored entries of a sparse [`Table`], row by row. The default has no rows.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct SparseRows {
    /// Row `r` has the entries in `offsets[r]..offsets[r + 1]`.
    pub offsets: Vec<usize>,
    /// Each entry's column. They ascend within a row.
    pub columns: Vec<u32>,
    /// Each entry's value.
    pub values: Vec<f32>,
}

impl Default for SparseRows {
    fn default() -> Self {
        Self { offsets: vec![0], columns: Vec::new(), values: Vec::new() }
    }
}

impl SparseRows {
    /// Appends a row from `(column, value)` pairs in any order. Values in the same column are summed.
    pub fn push(&mut self, entries: impl IntoIterator<Item = (u32, f32)>) {
        let mut entries = Vec::from_iter(entries);
        entries.sort_by_key(|&(column, _)| column);
        for same in entries.chunk_by(|a, b| a.0 == b.0) {
            self.columns.push(same[0].0);
            self.values.push(same.iter().map(|&(_, value)| value).sum());
        }
        self.offsets.push(self.values.len());
    }

    /// The `(column, value)` pairs of a row. Panics if `row` is out of range.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (u32, f32)> + Clone {
        let entries = self.offsets[row]..self.offsets[row + 1];
        self.columns[entries.clone()].iter().copied().zip(self.values[entries].iter().copied())
    }

    /// Adds a row of another table, which is sorted already.
    #[inline]
    fn copy_row(&mut self, other: &Self, row: usize) {
        let entries = other.offsets[row]..other.offsets[row + 1];
        self.columns.extend_from_slice(&other.columns[entries.clone()]);
        self.values.extend_from_slice(&other.values[entries]);
        self.offsets.push(self.values.len());
    }
}

impl Table {
    /// Creates a dense table from row-major `values`, with `width` values per row.
    ///
    /// # Errors
    ///
    /// `width` is 0, or the number of values is not a multiple of `width`.
    pub fn dense(values: Vec<f32>, width: usize) -> Result<Self, Error> {
        let unfit = || format!("{} values cannot be divided into rows of width {width}", values.len());
        Operation("Table::dense").ensure(width > 0 && values.len().is_multiple_of(width), unfit)?;
        Ok(Self { rows: values.len() / width, width, values: Values::Dense(values) })
    }

    /// Creates a sparse table with `width` columns. Everything other than `entries` is 0.
    ///
    /// # Errors
    ///
    /// The offsets do not ascend from 0 to the number of entries, the columns do not ascend within a row, or a column
    /// is outside `0..width`.
    pub fn sparse(entries: SparseRows, width: usize) -> Result<Self, Error> {
        let (operation, SparseRows { offsets, columns, values }) = (Operation("Table::sparse"), &entries);
        operation.check_len("columns", columns.len(), values.len(), "value")?;
        operation.check_ids("columns", columns, width)?;
        let ascends = offsets.is_sorted() && offsets.first().zip(offsets.last()) == Some((&0, &values.len()));
        operation.ensure(ascends, || format!("`offsets` does not ascend from 0 to {}", values.len()))?;
        let is_sorted = |&[start, end]: &[usize; 2]| columns[start..end].is_sorted_by(|a, b| a < b);
        operation.ensure(offsets.array_windows().all(is_sorted), || "a row's `columns` do not ascend".into())?;
        Ok(Self { rows: offsets.len() - 1, width, values: Values::Sparse(entries) })
    }

    /// So many rows of this width, each with the entries that `fill` pushes for it. Their columns are distinct.
    #[doc(hidden)]
    pub fn from_fn(
        [rows, width]: [usize; 2],
        is_sparse: bool,
        mut fill: impl FnMut(usize, &mut Vec<(u32, f32)>),
    ) -> Self {
        let (mut dense, mut sparse) = (vec![0.0; if is_sparse { 0 } else { rows * width }], SparseRows::default());
        let mut entries = Vec::new();
        for row in 0..rows {
            fill(row, &mut entries);
            assert!(entries.iter().all(|entry| (entry.0 as usize) < width), "Table::from_fn: a column is out of range");
            if is_sparse {
                sparse.push(entries.drain(..));
            } else {
                entries.drain(..).for_each(|(column, value)| dense[row * width + column as usize] = value);
            }
        }
        Self { rows, width, values: if is_sparse { Values::Sparse(sparse) } else { Values::Dense(dense) } }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The length of a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The stored entries, or `None` if the table is dense.
    pub fn as_sparse(&self) -> Option<&SparseRows> {
        self.stored().err()
    }

    /// The storage, without copying: `Ok` with the row-major values of a dense table, or `Err` with the entries of a
    /// sparse one.
    pub fn stored(&self) -> Result<&[f32], &SparseRows> {
        match &self.values {
            Values::Dense(values) => Ok(values),
            Values::Shared([in_order, _]) => Ok((**in_order).as_ref()),
            Values::Sparse(entries) => Err(entries),
        }
    }

    /// The `(column, value)` pairs of a row: every column of a dense table, or the stored entries of a sparse one.
    /// Panics if `row` is out of range.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (u32, f32)> + Clone {
        let (columns, values) = match self.stored() {
            Ok(dense) => (&[][..], &dense[row * self.width..][..self.width]),
            Err(SparseRows { offsets, columns, values }) => {
                (&columns[offsets[row]..offsets[row + 1]], &values[offsets[row]..offsets[row + 1]])
            }
        };
        values.iter().enumerate().map(|(at, &value)| (columns.get(at).copied().unwrap_or(at as u32), value))
    }

    /// Copies all values into a row-major vector, whether the table is dense or sparse.
    pub fn to_dense(&self) -> Vec<f32> {
        let spread = |entries: &SparseRows| {
            let mut dense = vec![0.0; self.rows.saturating_mul(self.width)];
            for (row, values) in dense.chunks_mut(self.width.max(1)).enumerate() {
                entries.row(row).for_each(|(column, value)| values[column as usize] = value);
            }
            dense
        };
        self.stored().map_or_else(spread, <[f32]>::to_vec)
    }

    /// Like [`to_dense`](Self::to_dense), but does not copy a dense table that is already in memory.
    pub fn into_dense(self) -> Vec<f32> {
        if let Values::Dense(values) = self.values { values } else { self.to_dense() }
    }

    /// The same values in a dense table.
    pub fn densified(self) -> Self {
        Self { rows: self.rows, width: self.width, values: Values::Dense(self.into_dense()) }
    }

    /// Converts the table to dense or sparse, whichever is cheaper to train on. A sparse entry costs about as much as
    /// eight dense values.
    pub fn in_cheaper_form(self) -> Self {
        let is_sparse = |entries: usize| entries.saturating_mul(8) < self.rows.saturating_mul(self.width);
        match &self.values {
            Values::Sparse(entries) if !is_sparse(entries.values.len()) => self.densified(),
            Values::Dense(values) if is_sparse(values.iter().filter(|&&value| value != 0.0).count()) => {
                let mut entries = SparseRows::default();
                for row in values.chunks(self.width) {
                    entries.push((0..).zip(row.iter().copied()).filter(|&(_, value)| value != 0.0));
                }
                Self { values: Values::Sparse(entries), ..self }
            }
            _ => self,
        }
    }

    /// Calls `change(row, columns, values)` to edit each row's values in place. A dense row passes every column, and a
    /// sparse row passes only its stored entries.
    pub fn update_rows(mut self, mut change: impl FnMut(usize, &[u32], &mut [f32])) -> Self {
        if let Values::Sparse(SparseRows { offsets, columns, values }) = &mut self.values {
            for (row, &[start, end]) in offsets.array_windows().enumerate() {
                change(row, &columns[start..end], &mut values[start..end]);
            }
            return self;
        }
        let (rows, width) = (self.rows, self.width);
        let (columns, mut values) = (Vec::from_iter(0..width as u32), self.into_dense());
        values.chunks_mut(width.max(1)).enumerate().for_each(|(row, values)| change(row, &columns, values));
        Self { rows, width, values: Values::Dense(values) }
    }

    /// Scales each row to sum to 1. A row that sums to 0 stays as it is.
    pub fn normalize_rows(self) -> Self {
        self.update_rows(|_, _, values| {
            // Finite `f32` values can overflow an `f32` sum.
            let sum: f64 = values.iter().copied().map(f64::from).sum();
            values.iter_mut().filter(|_| sum != 0.0).for_each(|value| *value = (f64::from(*value) / sum) as f32);
        })
    }

    /// Copies `rows` into a new table in memory, which is sparse if this table is. Dense rows are copied on all cores.
    ///
    /// # Errors
    ///
    /// A row is out of range.
    pub fn gather(&self, rows: &[u32]) -> Result<Self, Error> {
        Operation("Table::gather").check_ids("rows", rows, self.rows)?;
        Ok(self.gather_checked(rows))
    }

    /// [`gather`](Self::gather) for rows that are in range, into a buffer that `zeros` allocates.
    #[doc(hidden)]
    pub fn gather_into(&self, rows: &[u32], zeros: impl FnOnce(usize) -> Vec<f32>) -> Self {
        let width = self.width;
        let stored = match &self.values {
            Values::Shared([_, scattered]) if !rows.is_sorted_by(|&a, &b| a + 1 == b) => Ok((**scattered).as_ref()),
            _ => self.stored(),
        };
        let values = match stored {
            Ok(dense) => {
                let mut values = zeros(rows.len() * width);
                values.par_chunks_mut(CHUNK * width.max(1)).zip(rows.par_chunks(CHUNK)).for_each(|(values, rows)| {
                    for (values, &row) in values.chunks_exact_mut(width).zip(rows) {
                        values.copy_from_slice(&dense[row as usize * width..][..width]);
                    }
                });
                Values::Dense(values)
            }
            Err(all) => {
                let mut some = SparseRows::default();
                rows.iter().for_each(|&row| some.copy_row(all, row as usize));
                Values::Sparse(some)
            }
        };
        Self { rows: rows.len(), width, values }
    }

    pub(crate) fn gather_checked(&self, rows: &[u32]) -> Self {
        self.gather_into(rows, |len| vec![0.0; len])
    }

    pub(crate) fn without_columns(rows: usize) -> Self {
        Self { rows, width: 0, values: Values::Dense(Vec::new()) }
    }

    #[cfg(feature = "npy")]
    pub(crate) fn shared(views: [impl AsRef<[f32]> + Send + Sync + 'static; 2], width: usize) -> Self {
        let rows = views[0].as_ref().len() / width;
        Self { rows, width, values: Values::Shared(views.map(|view| Arc::new(view) as _)) }
    }

    /// The rows of tables of one width, which are sparse only if all of them are.
    pub(crate) fn stack(parts: Vec<&Self>) -> Self {
        let (rows, width) = (parts.iter().map(|part| part.rows).sum::<usize>(), parts[0].width);
        let Some(sparse) = parts.iter().map(|part| part.as_sparse()).collect::<Option<Vec<_>>>() else {
            let mut values = Vec::with_capacity(rows * width);
            for part in parts {
                match part.stored() {
                    Ok(own) => values.extend_from_slice(own),
                    Err(_) => values.extend(part.to_dense()),
                }
            }
            return Self { rows, width, values: Values::Dense(values) };
        };
        let mut entries = SparseRows::default();
        sparse.into_iter().for_each(|part| (0..part.offsets.len() - 1).for_each(|row| entries.copy_row(part, row)));
        Self { rows, width, values: Values::Sparse(entries) }
    }
}

/// A dense table never equals a sparse one, even if their values are the same.
impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        (self.rows, self.width, self.stored()) == (other.rows, other.width, other.stored())
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Table").field(&[self.rows, self.width]).field(&self.stored()).finish()
    }
}
