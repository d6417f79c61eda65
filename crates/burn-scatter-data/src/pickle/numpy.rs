//! NumPy arrays and SciPy matrices, read from the state that they pickle.

use super::{Global, Pickle, Value};
use crate::SparseMatrix;
use crate::error::excerpt;
use crate::sparse::Entry;

/// A row-major array that holds exactly as many values as its shape says.
pub(crate) struct Array<T, const RANK: usize> {
    pub shape: [usize; RANK],
    pub values: Vec<T>,
}

pub(crate) trait Element {
    /// NumPy's name for the type.
    const DTYPE: &str;
    fn decode(little_endian: [u8; 4]) -> Self;
}

impl Element for i32 {
    const DTYPE: &str = "i4";
    fn decode(little_endian: [u8; 4]) -> Self {
        Self::from_le_bytes(little_endian)
    }
}

impl Element for f32 {
    const DTYPE: &str = "f4";
    fn decode(little_endian: [u8; 4]) -> Self {
        Self::from_le_bytes(little_endian)
    }
}

impl Pickle<'_> {
    pub fn array<T: Element, const RANK: usize>(&self, value: Value) -> Result<Array<T, RANK>, String> {
        let array = self.instance(value, Global::Reconstruct).ok_or("it is not a NumPy array")?;
        let [_version, shape, dtype, column_major, data] = self.tuple(array.state, "the array's state")?;
        let shape = self.shape(shape)?;
        self.check_dtype(dtype, T::DTYPE)?;
        if column_major != Value::Bool(false) {
            return Err("the array is not row-major".into());
        }
        let data = self.bytes(data, "the array's data")?;
        if shape.into_iter().try_fold(size_of::<T>(), usize::checked_mul) != Some(data.len()) {
            return Err(format!("the shape {shape:?} does not match {} bytes of data", data.len()));
        }
        let values = data.as_chunks().0.iter().copied().map(T::decode).collect();
        Ok(Array { shape, values })
    }

    pub fn csr_matrix(&self, value: Value) -> Result<SparseMatrix, String> {
        let matrix = self.instance(value, Global::CsrMatrix).ok_or("it is not a SciPy CSR matrix")?;
        let [rows, columns] = self.shape(self.attribute(matrix.state, "_shape")?)?;
        let csr = Csr {
            rows,
            columns,
            indptr: self.vector_attribute(matrix.state, "indptr")?,
            indices: self.vector_attribute(matrix.state, "indices")?,
            data: self.vector_attribute(matrix.state, "data")?,
        };
        csr.check_layout()?;
        csr.to_coordinates()
    }

    fn attribute(&self, state: Value, name: &str) -> Result<Value, String> {
        self.dict(state, "the matrix's state")?
            .iter()
            .rfind(|&&[key, _]| self.bytes(key, "a key") == Ok(name.as_bytes()))
            .map(|&[_, value]| value)
            .ok_or_else(|| format!("the matrix has no `{name}`"))
    }

    fn vector_attribute<T: Element>(&self, state: Value, name: &str) -> Result<Vec<T>, String> {
        self.array::<T, 1>(self.attribute(state, name)?)
            .map(|array| array.values)
            .map_err(|cause| format!("in `{name}`, {cause}"))
    }

    fn shape<const RANK: usize>(&self, value: Value) -> Result<[usize; RANK], String> {
        let mut shape = [0; RANK];
        for (size, value) in shape.iter_mut().zip(self.tuple::<RANK>(value, "the shape")?) {
            *size = value.unsigned("a dimension")? as usize;
        }
        Ok(shape)
    }

    fn check_dtype(&self, value: Value, expected: &str) -> Result<(), String> {
        let dtype = self.instance(value, Global::Dtype).ok_or("the array has no dtype")?;
        let [name, _align, _copy] = self.tuple(dtype.arguments, "the dtype's argument list")?;
        let [_version, order, ..] = self.tuple::<8>(dtype.state, "the dtype's state")?;
        let name = self.bytes(name, "the dtype's name")?;
        let order = self.bytes(order, "the dtype's byte order")?;
        if order != b"<" || name != expected.as_bytes() {
            return Err(format!("the dtype is `{}{}`, not `<{expected}`", excerpt(order), excerpt(name)));
        }
        Ok(())
    }
}

/// A compressed sparse row matrix as stored, under SciPy's names.
struct Csr {
    rows: usize,
    columns: usize,
    indptr: Vec<i32>,
    indices: Vec<i32>,
    data: Vec<f32>,
}

impl Csr {
    /// Checks that `indptr` cuts `indices` and `data` into `rows` runs.
    fn check_layout(&self) -> Result<(), String> {
        let Self { rows, indptr, indices, data, .. } = self;
        if indptr.len() != rows + 1 {
            return Err(format!("`indptr` has {} items for {rows} rows", indptr.len()));
        }
        if indices.len() != data.len() {
            return Err(format!("`indices` has {} items, but `data` has {}", indices.len(), data.len()));
        }
        if indptr[0] != 0 || !indptr.is_sorted() || indptr[*rows] as usize != data.len() {
            return Err(format!("`indptr` does not rise from 0 to {}", data.len()));
        }
        Ok(())
    }

    fn to_coordinates(&self) -> Result<SparseMatrix, String> {
        let columns = self.columns;
        let mut entries = Vec::with_capacity(self.data.len());
        for (row, bounds) in (0..).zip(self.indptr.windows(2)) {
            for at in bounds[0] as usize..bounds[1] as usize {
                let (column, value) = (self.indices[at], self.data[at]);
                if column < 0 || column as usize >= columns {
                    return Err(format!("row {row} uses column {column}, but there are {columns} columns"));
                }
                if !value.is_finite() {
                    return Err(format!("row {row}, column {column} is {value}"));
                }
                entries.push(Entry { row, column: column as u32, value });
            }
        }
        let matrix = SparseMatrix::from_entries(self.rows, columns, entries);
        let repeat =
            matrix.entries().zip(matrix.entries().skip(1)).find(|(a, b)| (a.row, a.column) == (b.row, b.column));
        match repeat {
            Some((Entry { row, column, .. }, _)) => Err(format!("row {row} has column {column} twice")),
            None => Ok(matrix),
        }
    }
}
