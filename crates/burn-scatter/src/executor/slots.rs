//! Typed calls to the primitives that measure rows from their slots' centres.

use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{DType, TensorMetadata};
use burn_scatter_cpu::Curve;

use super::{Execute, Gate, Note, Op, Primitives};
use crate::ops::Values::{Float, Int};
use crate::ops::{Grouping, Scatter, Span};
use crate::{Base, Reduce};

/// Sorted rows, for several passes over them.
#[derive(Clone, Debug)]
pub struct Slots<B: Execute> {
    slots: IntTensor<B>,
    order: IntTensor<B>,
    offsets: IntTensor<B>,
    span: Span,
    size: usize,
    /// The source's length along the dim.
    len: usize,
}

/// Where each slot is measured from. The two parts are subtracted in turn, so no digits are lost.
#[derive(Clone, Debug)]
pub struct Centres<B: Execute> {
    pub rough: FloatTensor<B>,
    pub shifts: Option<FloatTensor<B>>,
}

impl<B: Execute> Centres<B> {
    pub fn at(rough: FloatTensor<B>) -> Self {
        Self { rough, shifts: None }
    }

    pub fn shifted(self, shifts: FloatTensor<B>) -> Self {
        Self { shifts: Some(shifts), ..self }
    }
}

impl<B: Execute> Slots<B> {
    /// The rows of a source of shape `src`.
    pub fn new(src: &[usize], grouping: Grouping<B>, span: Span, size: usize) -> Self {
        let lens = (span.first..=span.last).map(|dim| if dim == span.dim { size } else { src[dim] });
        let slots = grouping.slots.clone();
        let (order, offsets) = Primitives::sorted(grouping, lens.product());
        Self { slots, order, offsets, span, size, len: src[span.dim] }
    }

    /// A slot that has no rows gets `empty`, or 0.
    pub fn reduce(&self, src: FloatTensor<B>, reduce: Reduce, empty: Option<f64>) -> FloatTensor<B> {
        let base = empty.map(|value| {
            let mut shape = src.shape();
            shape[self.span.dim] = self.size;
            Float(B::float_full(shape, value.into(), &src.device(), src.dtype().into()))
        });
        let scatter = Scatter { base: Base::Exclude, ..Scatter::new(self.span, self.size, reduce) };
        let grouping = Grouping::<B>::sorted(self.slots.clone(), self.order.clone(), self.offsets.clone());
        Primitives::reduce(Float(src), grouping, base, scatter, Note::None).0.float()
    }

    pub fn spread(&self, table: FloatTensor<B>) -> FloatTensor<B> {
        Primitives::<B>::spread(Float(table), self.slots.clone(), self.span, self.len, Gate::Scaled(1.0)).float()
    }

    /// The softmax of any float type, if the backend has a kernel for the whole of it.
    pub fn fused_softmax(&self, src: &FloatTensor<B>) -> Option<FloatTensor<B>> {
        let index = [&self.slots, &self.order, &self.offsets].map(Clone::clone);
        Some(B::fused()?.softmax(src.clone(), index, self.span, self.size))
    }

    /// `curve(src − centre) · factor` for each element.
    pub fn centre(
        &self,
        src: FloatTensor<B>,
        centres: Centres<B>,
        curve: Curve,
        factors: Option<FloatTensor<B>>,
    ) -> FloatTensor<B> {
        let inputs = [Float(src), Int(self.slots.clone()), Float(centres.rough)];
        let tables = [centres.shifts, factors].map(|table| table.map(Float));
        Primitives::<B>::run(Op::Centre { span: self.span, curve }, inputs, tables).0.float()
    }

    /// The sum of `curve(src − centre)` in each slot.
    pub fn centred_sum(&self, src: FloatTensor<B>, centres: Centres<B>, curve: Curve) -> FloatTensor<B> {
        self.centred(src, centres, curve, Reduce::Sum, Note::None).0
    }

    /// The mean of `src − centre` in each slot, and beside each mean the number of rows.
    pub fn centred_mean(&self, src: FloatTensor<B>, centres: Centres<B>) -> (FloatTensor<B>, IntTensor<B>) {
        let (means, counts) = self.centred(src, centres, Curve::Identity, Reduce::Mean, Note::Sharers);
        (means, counts.expect("a note was asked for"))
    }

    fn centred(
        &self,
        src: FloatTensor<B>,
        centres: Centres<B>,
        curve: Curve,
        reduce: Reduce,
        note: Note,
    ) -> (FloatTensor<B>, Option<IntTensor<B>>) {
        let op = Op::CentredSum { scatter: Scatter::new(self.span, self.size, reduce), curve, note };
        let [slots, order, offsets] = [&self.slots, &self.order, &self.offsets].map(|tensor| Int(tensor.clone()));
        let inputs = [Float(src), slots, order, offsets, Float(centres.rough)];
        let (out, notes) = Primitives::<B>::run(op, inputs, [centres.shifts.map(Float)]);
        (out.float(), notes)
    }
}

impl<B: Execute> Primitives<B> {
    /// The logarithm of values from 1 to 2³¹. Burn's gives nonsense for f64 on wgpu.
    pub fn logarithm(x: FloatTensor<B>) -> FloatTensor<B> {
        match x.dtype() {
            DType::F64 => Self::single(Op::Logarithm, [Float(x)]).float(),
            _ => B::float_log(x),
        }
    }
}
