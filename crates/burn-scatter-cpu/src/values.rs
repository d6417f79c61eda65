//! Slices whose element type is known only at run time.

use burn_scatter_core::Dtype;
use bytemuck::Pod;

/// Elements to read.
#[derive(Clone, Copy, Debug)]
pub struct Values<'a> {
    /// The type of the elements.
    pub dtype: Dtype,
    /// The elements, aligned for their type.
    pub bytes: &'a [u8],
}

/// Elements to write.
#[derive(Debug)]
pub struct ValuesMut<'a> {
    /// The type of the elements.
    pub dtype: Dtype,
    /// The elements, aligned for their type.
    pub bytes: &'a mut [u8],
}

impl<'a> Values<'a> {
    /// The bytes as elements of type `T`.
    pub fn cast<T: Pod>(self) -> &'a [T] {
        // An empty slice need not be aligned.
        match self.bytes {
            [] => &[],
            bytes => bytemuck::cast_slice(bytes),
        }
    }
}

impl<'a> ValuesMut<'a> {
    /// The bytes as elements of type `T`.
    pub fn cast<T: Pod>(self) -> &'a mut [T] {
        OutBuffer::from(self).take()
    }
}

/// The bytes of an output, or of a part of one. A kernel writes all of them, and reads none that it
/// has not written unless they hold a base.
#[derive(Debug)]
pub struct OutBuffer<'a>(&'a mut [u8]);

impl<'a> From<&'a mut [u8]> for OutBuffer<'a> {
    fn from(bytes: &'a mut [u8]) -> Self {
        Self(bytes)
    }
}

impl<'a> From<ValuesMut<'a>> for OutBuffer<'a> {
    fn from(values: ValuesMut<'a>) -> Self {
        Self(values.bytes)
    }
}

impl<'a> OutBuffer<'a> {
    /// No bytes.
    pub fn none() -> Self {
        Self(&mut [])
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn reborrow(&mut self) -> OutBuffer<'_> {
        OutBuffer(self.0)
    }

    /// Splits off the first `len` bytes, or as many as there are.
    pub(crate) fn split_off(&mut self, len: usize) -> Self {
        Self(self.0.split_off_mut(..len.min(self.len())).unwrap_or_default())
    }

    pub(crate) fn take<T: Pod>(self) -> &'a mut [T] {
        // An empty slice need not be aligned.
        if self.0.is_empty() { &mut [] } else { bytemuck::cast_slice_mut(self.0) }
    }
}

/// Evaluates `$body` with `$T` naming the element type, which must be in the given family.
#[doc(hidden)]
#[macro_export]
macro_rules! with_type {
    (wide_float $($rest:tt)*) => { with_type!([F32 f32, F64 f64] $($rest)*) };
    (float $($rest:tt)*) => {
        with_type!([F16 half::f16, Bf16 half::bf16, F32 f32, F64 f64] $($rest)*)
    };
    (value $($rest:tt)*) => {
        with_type!([F16 half::f16, Bf16 half::bf16, F32 f32, F64 f64, I32 i32, I64 i64] $($rest)*)
    };
    (integer $($rest:tt)*) => {
        with_type!([I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64] $($rest)*)
    };
    ([$($variant:ident $type:ty),*] $T:ident = $dtype:expr => $body:expr) => {
        match $dtype {
            $(burn_scatter_core::Dtype::$variant => {
                type $T = $type;
                $body
            })*
            other => panic!("this kernel does not support {other:?}"),
        }
    };
}
pub(crate) use with_type;
