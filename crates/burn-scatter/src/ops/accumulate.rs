use burn::backend::Backend;
use burn::backend::tensor::IntTensor;

use super::sealed::Sealed;
use super::{Formula, MaybeValues, Values};
use crate::primitives::{Accumulate, Execute, SparseAccumulate};

/// Optimizer accumulators. Each returns the state, which it updates in place if nothing else
/// holds it. `factor` has one element and rank 1; `constant` stands for it if it is absent.
pub trait AccumulateOps: Backend + Sealed {
    /// Applies the formula to the whole state.
    fn accumulate(
        state: Values<Self>,
        update: MaybeValues<Self>,
        factor: MaybeValues<Self>,
        constant: f64,
        formula: Formula,
    ) -> Values<Self>;

    /// Adds the rows of `update` along `dim`, times the factor, to their slots of the state.
    fn sparse_accumulate(
        state: Values<Self>,
        update: Values<Self>,
        factor: MaybeValues<Self>,
        constant: f64,
        slots: IntTensor<Self>,
        dim: usize,
    ) -> Values<Self>;
}

impl<B: Execute> AccumulateOps for B {
    fn accumulate(
        state: Values<B>,
        update: MaybeValues<B>,
        factor: MaybeValues<B>,
        constant: f64,
        formula: Formula,
    ) -> Values<B> {
        let (update, factor) = (update.into_option(), factor.into_option());
        Accumulate::<B> { formula, constant, dim: 0, state, update, factor, touched: None }.run()
    }

    fn sparse_accumulate(
        state: Values<B>,
        update: Values<B>,
        factor: MaybeValues<B>,
        constant: f64,
        slots: IntTensor<B>,
        dim: usize,
    ) -> Values<B> {
        SparseAccumulate::<B> { constant, dim, state, update, factor: factor.into_option(), slots }.run()
    }
}
