use burn::backend::tensor::{FloatTensor, IntTensor};

use crate::primitives::{Dropout, Execute};

/// Dropout without a stored mask.
pub trait DropoutOps: Execute {
    /// Zeroes each element with the given probability, and scales the others to keep the mean.
    /// `key` is four integers in `0..65536`, and gives the same mask on every backend.
    fn keyed_dropout(x: FloatTensor<Self>, key: IntTensor<Self>, probability: f64) -> FloatTensor<Self> {
        Dropout::<Self> { probability, x, key }.run()
    }
}

impl<B: Execute> DropoutOps for B {}
