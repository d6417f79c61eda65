use burn::backend::Backend;
use burn::backend::tensor::IntTensor;
use burn_scatter_cpu::{Blend, Form, Weight};
use serde::{Deserialize, Serialize};

use super::sealed::Sealed;
use super::{MaybeValues, Values};
use crate::executor::{Execute, Primitives};

/// An [`Accumulation`](crate::Accumulation) without its factor, or one of the two that take no update.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Formula {
    Add,
    DampenedAdd,
    DampenedAddSquare,
    DecayAdd,
    DecayAddSquare,
    MovingAverage,
    MovingAverageSquare,
    Infinity,
    Mean,
    /// The state times the factor.
    Scale,
    /// Zeros, whatever the state holds.
    Zero,
}

impl Formula {
    /// The formula in the kernels' terms.
    #[doc(hidden)]
    pub fn blend(self) -> Blend {
        use Weight::{Complement, Factor, One};
        let (form, weights) = match self {
            Self::Add => (Form::Sum, [One, One]),
            Self::DampenedAdd => (Form::Sum, [One, Factor]),
            Self::DampenedAddSquare => (Form::SquareSum, [One, Factor]),
            Self::DecayAdd => (Form::Sum, [Factor, One]),
            Self::DecayAddSquare => (Form::SquareSum, [Factor, One]),
            Self::MovingAverage => (Form::Sum, [Factor, Complement]),
            Self::MovingAverageSquare => (Form::SquareSum, [Factor, Complement]),
            Self::Infinity => (Form::Peak, [Factor, One]),
            Self::Mean => (Form::Mean, [Factor, One]),
            Self::Scale => (Form::Scale, [Factor, One]),
            Self::Zero => (Form::Zero, [One, One]),
        };
        Blend { form, weights }
    }
}

super::extension! {
    /// Optimizer accumulators. Each returns the state, which it updates in place if nothing else
    /// holds it. `factor` has one element and rank 1; `constant` stands for it if it is absent.
    pub trait AccumulateOps: Backend + Sealed {
        /// Applies the formula to the whole state.
        fn accumulate(
            #[extension_type] state: Values<Self>,
            #[extension_type] update: MaybeValues<Self>,
            #[extension_type] factor: MaybeValues<Self>,
            constant: f64,
            formula: Formula,
        ) -> Values<Self>;

        /// Adds the rows of `update` along `dim`, times the factor, to their slots of the state.
        fn sparse_accumulate(
            #[extension_type] state: Values<Self>,
            #[extension_type] update: Values<Self>,
            #[extension_type] factor: MaybeValues<Self>,
            constant: f64,
            slots: IntTensor<Self>,
            dim: usize,
        ) -> Values<Self>;
    }
}

impl<B: Execute> AccumulateOps for B {
    fn accumulate(
        state: Values<B>,
        update: MaybeValues<B>,
        factor: MaybeValues<B>,
        constant: f64,
        formula: Formula,
    ) -> Values<B> {
        Primitives::accumulate(formula, state, update.into_option(), (factor.into_option(), constant), None)
    }

    fn sparse_accumulate(
        state: Values<B>,
        update: Values<B>,
        factor: MaybeValues<B>,
        constant: f64,
        slots: IntTensor<B>,
        dim: usize,
    ) -> Values<B> {
        let (sums, touched) = Primitives::sum_touched(update, slots, dim, state.shape()[dim]);
        Primitives::accumulate(
            Formula::DampenedAdd,
            state,
            Some(sums),
            (factor.into_option(), constant),
            Some((touched, dim)),
        )
    }
}
