use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Backend, DType};

use super::Values::{Float, Int};
use super::sealed::Sealed;
use crate::executor::{Execute, Op, Primitives};

super::extension! {
    /// Stand-ins for operations of Burn that fail on some backend.
    pub trait SubstituteOps: Backend + Sealed {
        /// Burn's cast between integer types ends the connection to a remote server.
        fn cast_positions(positions: IntTensor<Self>, dtype: DType) -> IntTensor<Self>;

        /// Burn's `exp` gives nonsense for f64 on wgpu, whose shaders have no such function.
        fn exp_f64(x: FloatTensor<Self>) -> FloatTensor<Self>;

        /// Likewise, for positive values within the range of f32.
        fn log_f64(x: FloatTensor<Self>) -> FloatTensor<Self>;
    }
}

impl<B: Execute> SubstituteOps for B {
    fn cast_positions(positions: IntTensor<B>, dtype: DType) -> IntTensor<B> {
        Primitives::<B>::single(Op::CastPositions { dtype }, [Int(positions)]).int()
    }

    fn exp_f64(x: FloatTensor<B>) -> FloatTensor<B> {
        Primitives::<B>::single(Op::Elementary { is_log: false }, [Float(x)]).float()
    }

    fn log_f64(x: FloatTensor<B>) -> FloatTensor<B> {
        Primitives::<B>::single(Op::Elementary { is_log: true }, [Float(x)]).float()
    }
}
