//! The accumulators' formulas.

use burn_scatter_core::{Blend, Form, Weight};
use serde::{Deserialize, Serialize};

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
