use burn::backend::Backend;
use burn::backend::tensor::{FloatTensor, IntTensor};

use super::Values::{Float, Int};
use super::sealed::Sealed;
use crate::executor::{Execute, Op, Primitives};

super::extension! {
    /// Dropout without a stored mask.
    pub trait DropoutOps: Backend + Sealed {
        /// Zeroes each element with the given probability, and scales the others to keep the mean.
        /// `key` is four i32 values in `0..65536`, and gives the same mask on every backend.
        fn keyed_dropout(x: FloatTensor<Self>, key: IntTensor<Self>, probability: f64) -> FloatTensor<Self>;
    }
}

impl<B: Execute> DropoutOps for B {
    fn keyed_dropout(x: FloatTensor<B>, key: IntTensor<B>, probability: f64) -> FloatTensor<B> {
        Primitives::<B>::single(Op::Dropout { probability }, [Float(x), Int(key)]).float()
    }
}
