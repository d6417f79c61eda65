//! The matrix product of the `gemm` crate, on one thread.
//!
//! The callers share out the work, in parts that follow from the shapes alone.

#![allow(unsafe_code)]

/// A matrix whose element `[row, column]` is at `row · strides[0] + column · strides[1]`.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub values: &'a [f32],
    pub strides: [usize; 2],
}

impl<'a> Matrix<'a> {
    pub fn row_major(values: &'a [f32], width: usize) -> Self {
        Self { values, strides: [width, 1] }
    }

    pub fn transposed(self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self }
    }

    /// The strides, once it is known to hold a matrix of this shape, which is not empty.
    fn checked_strides(self, shape: [usize; 2]) -> [isize; 2] {
        let last = (0..2).map(|dim| (shape[dim] as u128 - 1) * self.strides[dim] as u128).sum::<u128>();
        assert!(last < self.values.len() as u128, "a factor is too short");
        self.strides.map(|stride| stride.try_into().expect("a stride is within a slice"))
    }
}

/// The terms that are added one after another, before their sum joins the output. `gemm` cuts no shorter run.
pub const CHAIN: usize = 512;

/// Whether [`multiply`] sums each chain from zero, in order and with one rounding for each term. For a single row or
/// column, and for a chain of one or two terms, `gemm` has other loops.
pub fn sums_in_order([rows, depth, columns]: [usize; 3]) -> bool {
    rows > 1 && columns > 1 && !matches!(depth % CHAIN, 1 | 2)
}

/// Writes `left · right` to `out`, which has `columns` columns, or adds it. No length is 0.
pub fn multiply([left, right]: [Matrix; 2], depth: usize, out: &mut [f32], columns: usize, adds: bool) {
    for first in (0..depth).step_by(CHAIN) {
        let left = Matrix { values: &left.values[first * left.strides[1]..], ..left };
        let right = Matrix { values: &right.values[first * right.strides[0]..], ..right };
        multiply_chain([left, right], CHAIN.min(depth - first), out, columns, adds || first > 0)
    }
}

fn multiply_chain([left, right]: [Matrix; 2], depth: usize, out: &mut [f32], columns: usize, adds: bool) {
    let rows = out.len() / columns;
    assert!(rows > 0 && depth > 0);
    let [left_row, left_column] = left.checked_strides([rows, depth]);
    let [right_row, right_column] = right.checked_strides([depth, columns]);
    // SAFETY: the last element of each factor lies within its slice, and `out`, which is borrowed
    // mutably and so overlaps neither, holds `rows × columns` elements.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            depth,
            out.as_mut_ptr(),
            1,
            columns as isize,
            adds,
            left.values.as_ptr(),
            left_column,
            left_row,
            right.values.as_ptr(),
            right_column,
            right_row,
            1.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        )
    }
}
