//! Sums along a dim, where Burn's own would be wrong or vary between runs.

use super::{Groups, SegmentReduce};
use crate::primitives::define::prelude::*;

/// The longest dim that is left to Burn's own reductions, which put no bound on a GPU thread's loop.
pub const LONGEST_DENSE_DIM: usize = 4096;

/// The sum along `dim`, which is kept with a length of 1. It is right at any length.
pub fn sum_dim<B: Execute>(values: FloatTensor<B>, dim: usize) -> FloatTensor<B> {
    let len = values.shape()[dim];
    if (1..=LONGEST_DENSE_DIM).contains(&len) {
        return B::float_sum_dim(values, dim);
    }
    let one_slot = Groups::<B>::unsorted(B::int_zeros(Shape::new([len]), &values.device(), IntDType::I32));
    SegmentReduce::of_floats(values, one_slot, Scatter::new(Span::along(dim), 1, Reduce::Sum))
}

/// The sum of all elements, as a tensor of rank 1. On a GPU, Burn's own uses atomics and varies between runs.
pub fn total<B: Execute>(values: FloatTensor<B>) -> FloatTensor<B> {
    let flat = Shape::new([values.shape().num_elements()]);
    sum_dim::<B>(B::float_reshape(values, flat), 0)
}
