use burn::backend::Backend;
use burn::backend::tensor::{FloatTensor, IntTensor};

use super::sealed::Sealed;
use crate::primitives::{Dropout, Execute};

/// Dropout without a stored mask.
pub trait DropoutOps: Backend + Sealed {
    /// Zeroes each element with the given probability, and scales the others to keep the mean.
    /// `key` is four integers in `0..65536`, and gives the same mask on every backend.
    fn keyed_dropout(x: FloatTensor<Self>, key: IntTensor<Self>, probability: f64) -> FloatTensor<Self>;
}

impl<B: Execute> DropoutOps for B {
    fn keyed_dropout(x: FloatTensor<B>, key: IntTensor<B>, probability: f64) -> FloatTensor<B> {
        Dropout::<B> { probability, x, key }.run()
    }
}
