//! Owned elements whose type is known only at run time.

use burn_scatter_core::Dtype;
use burn_scatter_cpu::{Values, ValuesMut};
use half::{bf16, f16};

use crate::{Error, Result};

#[derive(Debug)]
pub struct Buffer {
    dtype: Dtype,
    bytes: usize,
    /// Words, so that any element is aligned.
    words: Vec<u64>,
}

impl Buffer {
    pub fn zeros(dtype: Dtype, len: usize) -> Self {
        let bytes = len * size_of_element(dtype);
        Self { dtype, bytes, words: vec![0; bytes.div_ceil(8)] }
    }

    pub fn try_zeros(dtype: Dtype, len: usize) -> Result<Self> {
        let bytes = len * size_of_element(dtype);
        let words = bytemuck::try_zeroed_vec(bytes.div_ceil(8)).map_err(|()| Error::HostMemory(bytes))?;
        Ok(Self { dtype, bytes, words })
    }

    /// Values of a half type as f32, or `None` for any other type.
    pub fn widened(values: Values) -> Option<Self> {
        use half::slice::HalfFloatSliceExt;

        let mut wide = is_half(values.dtype).then(|| Self::zeros(Dtype::F32, count(values)))?;
        match values.dtype {
            Dtype::F16 => values.cast::<f16>().convert_to_f32_slice(wide.values_mut().cast()),
            _ => values.cast::<bf16>().convert_to_f32_slice(wide.values_mut().cast()),
        }
        Some(wide)
    }

    pub fn values(&self) -> Values<'_> {
        Values { dtype: self.dtype, bytes: &bytemuck::cast_slice(&self.words)[..self.bytes] }
    }

    pub fn values_mut(&mut self) -> ValuesMut<'_> {
        ValuesMut { dtype: self.dtype, bytes: &mut bytemuck::cast_slice_mut(&mut self.words)[..self.bytes] }
    }
}

pub fn size_of_element(dtype: Dtype) -> usize {
    match dtype {
        Dtype::I8 | Dtype::U8 => 1,
        Dtype::F16 | Dtype::Bf16 | Dtype::I16 | Dtype::U16 => 2,
        Dtype::F32 | Dtype::I32 | Dtype::U32 => 4,
        Dtype::F64 | Dtype::I64 | Dtype::U64 => 8,
    }
}

pub fn is_half(dtype: Dtype) -> bool {
    matches!(dtype, Dtype::F16 | Dtype::Bf16)
}

pub fn is_float(dtype: Dtype) -> bool {
    is_half(dtype) || matches!(dtype, Dtype::F32 | Dtype::F64)
}

/// The type of partial results, which must not be rounded to a half type.
pub fn working_dtype(dtype: Dtype) -> Dtype {
    if is_half(dtype) { Dtype::F32 } else { dtype }
}

pub fn count(values: Values) -> usize {
    values.bytes.len() / size_of_element(values.dtype)
}

/// `len` elements from `start` on.
pub fn slice(values: Values, start: usize, len: usize) -> Values {
    let size = size_of_element(values.dtype);
    Values { bytes: &values.bytes[start * size..][..len * size], ..values }
}

pub fn slice_mut<'a>(values: &'a mut ValuesMut, start: usize, len: usize) -> ValuesMut<'a> {
    let size = size_of_element(values.dtype);
    ValuesMut { dtype: values.dtype, bytes: &mut values.bytes[start * size..][..len * size] }
}

/// The part numbered `at` of `parts` equal ones.
pub fn part(values: Values, at: usize, parts: usize) -> Values {
    let len = count(values) / parts;
    slice(values, at * len, len)
}
