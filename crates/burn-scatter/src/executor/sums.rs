//! Dense sums that are right at any length. Burn's put no bound on a GPU thread's loop.

use burn::backend::tensor::FloatTensor;
use burn::backend::{Shape, TensorMetadata};
use burn::tensor::IntDType;

use super::{Execute, Note, Primitives};
use crate::Reduce;
use crate::ops::Values::Float;
use crate::ops::{Grouping, Scatter, Span};

/// The longest dim that is left to Burn's own reductions.
pub const LONGEST_DENSE_DIM: usize = 4096;

impl<B: Execute> Primitives<B> {
    /// The sum along `dim`, which is kept with a length of 1.
    pub fn sum_dim(values: FloatTensor<B>, dim: usize) -> FloatTensor<B> {
        let len = values.shape()[dim];
        if (1..=LONGEST_DENSE_DIM).contains(&len) {
            return B::float_sum_dim(values, dim);
        }
        let one_slot = Grouping::<B>::unsorted(B::int_zeros(Shape::new([len]), &values.device(), IntDType::I32));
        let scatter = Scatter::new(Span::along(dim), 1, Reduce::Sum);
        Self::reduce(Float(values), one_slot, None, scatter, Note::None).0.float()
    }

    /// The sum of all elements, as a tensor of rank 1.
    pub fn total(values: FloatTensor<B>) -> FloatTensor<B> {
        let flat = Shape::new([values.shape().num_elements()]);
        Self::sum_dim(B::float_reshape(values, flat), 0)
    }
}
