//! NumPy arrays and SciPy matrices, read from the state that they pickle.

use super::objects::{Global, Pickle, Value};
use crate::SparseRows;
use crate::error::excerpt;

/// NumPy's name for a type, and how to decode its little-endian bytes.
type Dtype<T> = (&'static str, fn([u8; 4]) -> T);

pub(crate) const I32: Dtype<i32> = ("i4", i32::from_le_bytes);
const F32: Dtype<f32> = ("f4", f32::from_le_bytes);

impl Pickle<'_> {
    /// The values, row by row, and a shape that they fill exactly.
    pub fn array<T, const RANK: usize>(
        &self,
        value: Value,
        (name, decode): Dtype<T>,
    ) -> Result<(Vec<T>, [usize; RANK]), String> {
        let array = self.instance(value, Global::Reconstruct).ok_or("it is not a NumPy array")?;
        let [_version, shape, dtype, column_major, data] = self.tuple(array.state, "the array's state")?;
        let shape = self.shape(shape)?;
        self.check_dtype(dtype, name)?;
        if column_major != Value::Bool(false) {
            return Err("the array is not row-major".into());
        }
        let data = self.bytes(data, "the array's data")?;
        if shape.into_iter().try_fold(size_of::<T>(), usize::checked_mul) != Some(data.len()) {
            return Err(format!("the shape {shape:?} does not match {} bytes of data", data.len()));
        }
        Ok((data.as_chunks().0.iter().copied().map(decode).collect(), shape))
    }

    /// The entries, sorted by column within each row, and the number of columns.
    pub fn csr_matrix(&self, value: Value) -> Result<(SparseRows, usize), String> {
        let matrix = self.instance(value, Global::CsrMatrix).ok_or("it is not a SciPy CSR matrix")?;
        let [rows, columns] = self.shape(self.attribute(matrix.state, "_shape")?)?;
        let indptr = self.vector_attribute(matrix.state, "indptr", I32)?;
        let indices = self.vector_attribute(matrix.state, "indices", I32)?;
        let data = self.vector_attribute(matrix.state, "data", F32)?;
        check_layout(rows, &indptr, &indices, &data)?;
        Ok((sorted_rows(columns, &indptr, &indices, &data)?, columns))
    }

    fn attribute(&self, state: Value, name: &str) -> Result<Value, String> {
        self.dict(state, "the matrix's state")?
            .iter()
            .rfind(|&&[key, _]| self.bytes(key, "a key") == Ok(name.as_bytes()))
            .map(|&[_, value]| value)
            .ok_or_else(|| format!("the matrix has no `{name}`"))
    }

    fn vector_attribute<T>(&self, state: Value, name: &str, dtype: Dtype<T>) -> Result<Vec<T>, String> {
        let array = self.array(self.attribute(state, name)?, dtype);
        array.map(|(values, [_])| values).map_err(|cause| format!("in `{name}`, {cause}"))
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

/// Checks that `indptr` cuts `indices` and `data` into `rows` runs. The names are SciPy's.
fn check_layout(rows: usize, indptr: &[i32], indices: &[i32], data: &[f32]) -> Result<(), String> {
    if indptr.len() != rows + 1 {
        return Err(format!("`indptr` has {} items for {rows} rows", indptr.len()));
    }
    if indices.len() != data.len() {
        return Err(format!("`indices` has {} items, but `data` has {}", indices.len(), data.len()));
    }
    if indptr[0] != 0 || !indptr.is_sorted() || indptr[rows] as usize != data.len() {
        return Err(format!("`indptr` does not rise from 0 to {}", data.len()));
    }
    Ok(())
}

fn sorted_rows(columns: usize, indptr: &[i32], indices: &[i32], data: &[f32]) -> Result<SparseRows, String> {
    let (mut sorted, mut repeat) = (SparseRows::default(), None);
    for (row, &[start, end]) in indptr.array_windows().enumerate() {
        let entry = |at: usize| match (indices[at], data[at]) {
            (column, _) if column < 0 || column as usize >= columns => {
                Err(format!("row {row} uses column {column}, but there are {columns} columns"))
            }
            (column, value) if !value.is_finite() => Err(format!("row {row}, column {column} is {value}")),
            (column, value) => Ok((column as u32, value)),
        };
        let mut entries = (start as usize..end as usize).map(entry).collect::<Result<Vec<_>, _>>()?;
        entries.sort_unstable_by_key(|&(column, _)| column);
        repeat = repeat.or(entries.array_windows().find(|[a, b]| a.0 == b.0).map(|[(column, _), _]| (row, *column)));
        sorted.push(entries);
    }
    repeat.map_or(Ok(sorted), |(row, column)| Err(format!("row {row} has column {column} twice")))
}
