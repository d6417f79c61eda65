use burn::backend::{DType, IntDType, Shape};
use burn_scatter_core::Curve;

use super::define::prelude::*;
use super::dense::zeros_like;
use crate::arguments::Span;

primitive! {
    /// `curve((src − centre) − shift) · factor` for each element, from its slot's row of each table, in f32 or f64.
    pub struct Centre {
        settings { span: Span, curve: Curve }
        inputs { src: Float, slots: Index, centres: Centres, factors: Option<Float> }
        output { Float }
    }
}

tensors! {
    /// Where each slot is measured from. The two parts are subtracted in turn, so no digits are lost.
    pub struct Centres {
        rough: Float,
        shifts: Option<Float>,
    }
}

impl<B: Execute> Centres<B> {
    pub fn at(rough: FloatTensor<B>) -> Self {
        Self { rough, shifts: None }
    }

    pub fn shifted(self, shifts: FloatTensor<B>) -> Self {
        Self { shifts: Some(shifts), ..self }
    }
}

impl Primitive for Centre {
    fn outputs(op: &Centre<Shapes>) -> Meta {
        op.src.clone()
    }
}

/// The exponential of each element. Burn's gives nonsense for f64 on wgpu.
pub fn exponential<B: Execute>(x: FloatTensor<B>) -> FloatTensor<B> {
    if x.dtype() != DType::F64 {
        return B::float_exp(x);
    }
    let (shape, slots) = (x.shape(), B::int_zeros(Shape::new([1]), &x.device(), IntDType::I32));
    let src = B::float_reshape(x, Shape::new([1, shape.num_elements()]));
    let centres = Centres::<B>::at(zeros_like::<B>(&src));
    B::float_reshape(
        Centre { span: Span::along(0), curve: Curve::Exp, src, slots, centres, factors: None }.run(),
        shape,
    )
}
