//! Sorted rows, for the several passes that a statistic makes over them.

use burn_scatter_core::Curve;

use super::{Centre, CentredSum, Centres};
use crate::primitives::define::prelude::*;
use crate::primitives::scatter::{Aux, Groups, Reduced, SegmentReduce, Sorted, Spread};

pub struct Slots<B: Execute> {
    pub slots: IntTensor<B>,
    pub sorted: Sorted<B>,
    pub span: Span,
    pub size: usize,
    /// The source's length along the dim.
    pub len: usize,
}

impl<B: Execute> Slots<B> {
    /// The rows of a source of shape `src`.
    pub fn new(src: &[usize], groups: Groups<B>, span: Span, size: usize) -> Self {
        let lens = (span.first..=span.last).map(|dim| if dim == span.dim { size } else { src[dim] });
        Self { slots: groups.slots.clone(), sorted: groups.into_sorted(lens.product()), span, size, len: src[span.dim] }
    }

    /// A slot that has no rows gets `empty`, or 0.
    pub fn reduce(&self, src: FloatTensor<B>, reduce: Reduce, empty: Option<f64>) -> FloatTensor<B> {
        let base = empty.map(|value| {
            let mut shape = src.shape();
            shape[self.span.dim] = self.size;
            Values::Float(B::float_full(shape, value.into(), &src.device(), src.dtype().into()))
        });
        let scatter = Scatter { base: Base::Exclude, ..Scatter::new(self.span, self.size, reduce) };
        let groups = Groups::<B> { slots: self.slots.clone(), sorted: Some(self.sorted.clone()) };
        SegmentReduce { base, ..SegmentReduce::new(Values::Float(src), groups, scatter) }.run().values.float()
    }

    pub fn spread(&self, table: FloatTensor<B>) -> FloatTensor<B> {
        Spread::<B>::new(Values::Float(table), self.slots.clone(), self.span, self.len).run().float()
    }

    /// `curve(src − centre) · factor` for each element.
    pub fn centre(
        &self,
        src: FloatTensor<B>,
        centres: Centres<B>,
        curve: Curve,
        factors: Option<FloatTensor<B>>,
    ) -> FloatTensor<B> {
        Centre { span: self.span, curve, src, slots: self.slots.clone(), centres, factors }.run()
    }

    /// The sum of `curve(src − centre)` in each slot.
    pub fn centred_sum(&self, src: FloatTensor<B>, centres: Centres<B>, curve: Curve) -> FloatTensor<B> {
        self.centred(src, centres, curve, Reduce::Sum, Aux::None).values.float()
    }

    /// The mean of `src − centre` in each slot, and beside each mean the number of rows.
    pub fn centred_mean(&self, src: FloatTensor<B>, centres: Centres<B>) -> (FloatTensor<B>, IntTensor<B>) {
        let Reduced { values, aux } = self.centred(src, centres, Curve::Identity, Reduce::Mean, Aux::Count);
        (values.float(), aux.expect("counts were asked for"))
    }

    fn centred(&self, src: FloatTensor<B>, centres: Centres<B>, curve: Curve, reduce: Reduce, aux: Aux) -> Reduced<B> {
        let (slots, sorted) = (self.slots.clone(), self.sorted.clone());
        CentredSum { scatter: Scatter::new(self.span, self.size, reduce), curve, aux, src, slots, sorted, centres }
            .run()
    }
}
