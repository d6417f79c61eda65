use burn::backend::DType;

use super::define::prelude::*;

primitive! {
    /// The logarithm of f64 values from 1 to 2³¹. Burn's gives nonsense for f64 on wgpu.
    pub struct Logarithm {
        inputs { x: Float }
        output { Float }
    }
}

/// The same for any float type.
pub fn logarithm<B: Execute>(x: FloatTensor<B>) -> FloatTensor<B> {
    match x.dtype() {
        DType::F64 => Logarithm::<B> { x }.run(),
        _ => B::float_log(x),
    }
}

impl Primitive for Logarithm {
    fn outputs(op: &Logarithm<Shapes>) -> Meta {
        op.x.clone()
    }
}
