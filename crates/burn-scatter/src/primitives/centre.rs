use burn_scatter_core::Curve;

use super::define::prelude::*;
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
