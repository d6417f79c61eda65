use burn_scatter_core::Curve;

use crate::primitives::define::prelude::*;
use crate::primitives::scatter::{Aux, Reduced, Sorted};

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
    let row = Centre { span: Span::along(0), curve: Curve::Exp, src, slots, centres, factors: None }.run();
    B::float_reshape(row, shape)
}

primitive! {
    /// The sum or mean, in each slot, of the terms that [`Centre`] would write out.
    pub struct CentredSum {
        settings { scatter: Scatter, curve: Curve, aux: Aux }
        inputs { src: Float, slots: Index, sorted: Sorted, centres: Centres }
        output { Reduced }
    }
}

impl Primitive for CentredSum {
    fn outputs(op: &CentredSum<Shapes>) -> Reduced<Shapes> {
        Reduced::of(op.src.resized(op.scatter.span.dim, op.scatter.size), op.aux)
    }
}
