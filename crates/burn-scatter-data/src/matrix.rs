//! Features in either form.

use std::ops::Range;
use std::path::Path;

use crate::{Error, SparseMatrix};

/// Edge features are dense, so this many take 4 GiB.
const MAX_EDGE_VALUES: usize = 1 << 30;

/// A matrix with all of its values.
#[non_exhaustive]
#[derive(Debug, Clone, PartialEq)]
pub struct DenseMatrix {
    /// The length of a row, at least 1.
    pub width: usize,
    /// Row by row.
    pub values: Vec<f32>,
}

/// A matrix in the form that its reader chose. There will be no third.
#[derive(Debug, Clone, PartialEq)]
pub enum Matrix {
    /// With its values other than 0.
    Sparse(SparseMatrix),
    /// With all of its values.
    Dense(DenseMatrix),
}

impl Matrix {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self {
            Self::Sparse(sparse) => sparse.rows,
            Self::Dense(dense) => dense.values.len() / dense.width,
        }
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        match self {
            Self::Sparse(sparse) => sparse.columns,
            Self::Dense(dense) => dense.width,
        }
    }

    /// All values, row by row.
    ///
    /// # Panics
    ///
    /// As [`SparseMatrix::to_dense`] does.
    pub fn to_dense(&self) -> Vec<f32> {
        self.dense_rows(0..self.rows())
    }

    /// The values of some rows, row by row.
    ///
    /// # Panics
    ///
    /// If `rows` ends past the last row.
    pub fn dense_rows(&self, rows: Range<usize>) -> Vec<f32> {
        match self {
            Self::Sparse(sparse) => sparse.dense_rows(rows),
            Self::Dense(dense) => dense.values[rows.start * dense.width..rows.end * dense.width].to_vec(),
        }
    }

    /// Moves the values out, and leaves a matrix of the same shape that holds zeros and takes no memory.
    pub fn take(&mut self) -> Self {
        let zeros = SparseMatrix::from_entries(self.rows(), self.columns(), Vec::new());
        std::mem::replace(self, zeros.into())
    }

    /// The same values in the form that costs less in training, where a stored entry costs about eight dense ones.
    pub fn in_cheaper_form(self) -> Self {
        let (size, width) = (self.rows().saturating_mul(self.columns()), self.columns());
        let is_sparse = |entries: usize| entries.saturating_mul(8) < size || width == 0;
        match &self {
            Self::Sparse(sparse) if !is_sparse(sparse.values.len()) => {
                Self::Dense(DenseMatrix { width, values: sparse.to_dense() })
            }
            Self::Dense(dense) if is_sparse(dense.values.iter().filter(|&&value| value != 0.0).count()) => {
                let mut sparse = SparseMatrix::with_columns(width);
                for row in dense.values.chunks(width) {
                    (0..)
                        .zip(row)
                        .filter(|&(_, &value)| value != 0.0)
                        .for_each(|(column, &value)| sparse.push(column, value));
                    sparse.rows += 1;
                }
                sparse.into()
            }
            _ => self,
        }
    }
}

impl From<SparseMatrix> for Matrix {
    fn from(sparse: SparseMatrix) -> Self {
        Self::Sparse(sparse)
    }
}

impl DenseMatrix {
    pub(crate) fn of_edges(matrix: &SparseMatrix, path: &Path) -> Result<Self, Error> {
        Self::check_edges(matrix.rows, matrix.columns, path)?;
        Ok(Self { width: matrix.columns, values: matrix.to_dense() })
    }

    pub(crate) fn check_edges(edges: usize, width: usize, path: &Path) -> Result<(), Error> {
        if edges.saturating_mul(width) <= MAX_EDGE_VALUES {
            return Ok(());
        }
        let cause = format!("{edges} edges with {width} features each are past the limit of {MAX_EDGE_VALUES} values");
        Err(Error::Invalid { path: path.to_owned(), cause })
    }
}
