use burn::backend::tensor::IntTensor;

use super::{Formula, Values};
use crate::primitives::{Accumulate, Execute, SparseAccumulate};

/// Optimizer accumulators. Each method returns the state, which it updates in place unless the state is shared.
/// `factor` has one element and rank 1. If `factor` is `None`, `constant` is used instead.
pub trait AccumulateOps: Execute {
    /// Applies the formula to the whole state.
    fn accumulate(
        state: Values<Self>,
        update: Option<Values<Self>>,
        factor: Option<Values<Self>>,
        constant: f64,
        formula: Formula,
    ) -> Values<Self> {
        Accumulate::<Self> { formula, constant, dim: 0, state, update, factor, touched: None }.run()
    }

    /// Adds the rows of `update` along `dim`, times the factor, to their segments of the state.
    fn sparse_accumulate(
        state: Values<Self>,
        update: Values<Self>,
        factor: Option<Values<Self>>,
        constant: f64,
        slots: IntTensor<Self>,
        dim: usize,
    ) -> Values<Self> {
        SparseAccumulate::<Self> { constant, dim, state, update, factor, slots }.run()
    }
}

impl<B: Execute> AccumulateOps for B {}
