use burn::backend::tensor::IntTensor;
use burn::backend::{Backend, DType};

use super::Values::Int;
use super::sealed::Sealed;
use crate::executor::{Execute, Op, Primitives};

super::extension! {
    /// Stand-ins for operations of Burn that fail on some backend.
    pub trait SubstituteOps: Backend + Sealed {
        /// Burn's cast between integer types ends the connection to a remote server.
        fn cast_positions(positions: IntTensor<Self>, dtype: DType) -> IntTensor<Self>;
    }
}

impl<B: Execute> SubstituteOps for B {
    fn cast_positions(positions: IntTensor<B>, dtype: DType) -> IntTensor<B> {
        Primitives::<B>::single(Op::CastPositions { dtype }, [Int(positions)]).int()
    }
}
