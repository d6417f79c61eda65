//! The backward passes of `scatter_reduce`, `scatter_arg` and `index_select`.

use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{TensorMetadata, get_device_settings};

use super::node::{Parent, Rule};
use crate::executor::{Execute, Gate, Note, Primitives};
use crate::ops::Values::Float;
use crate::ops::{Grouping, Scatter, Span};
use crate::{Base, Reduce};

/// The parents are the source and, perhaps, the base.
#[derive(Clone, Debug)]
pub struct ReduceRule<B: Execute> {
    pub grouping: Grouping<B>,
    pub scatter: Scatter,
    /// The source's length along the dim.
    pub len: usize,
    pub notes: Option<IntTensor<B>>,
    /// The output of a minimum or maximum.
    pub extrema: Option<FloatTensor<B>>,
}

impl<B: Execute> Rule<B> for ReduceRule<B> {
    fn gradients(self, upstream: FloatTensor<B>, parents: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        let (src, base) = (&parents[0], parents.get(1));
        let shares = match self.scatter.reduce {
            Reduce::Mean | Reduce::Min | Reduce::Max => Primitives::<B>::share(upstream, self.notes()),
            Reduce::Sum | Reduce::Prod | Reduce::Assign => upstream,
        };
        vec![
            src.gradient(|| self.src_gradient(shares.clone(), src, base)),
            base.and_then(|base| base.gradient(|| self.base_gradient(shares, src, base))),
        ]
    }
}

impl<B: Execute> ReduceRule<B> {
    fn notes(&self) -> IntTensor<B> {
        self.notes.clone().expect("the forward pass keeps notes for this reduction")
    }

    fn extrema(&self) -> FloatTensor<B> {
        self.extrema.clone().expect("the forward pass keeps its extrema")
    }

    fn src_gradient(&self, shares: FloatTensor<B>, src: &Parent<B>, base: Option<&Parent<B>>) -> FloatTensor<B> {
        let Scatter { span, reduce, scale, .. } = self.scatter;
        let gate = match reduce {
            Reduce::Sum | Reduce::Mean => Gate::<B>::Scaled(scale),
            Reduce::Min | Reduce::Max => Gate::Equal { src: src.value(), extrema: self.extrema() },
            Reduce::Assign => Gate::Winner(self.notes()),
            Reduce::Prod => {
                let upstream = match base {
                    Some(base) if self.scatter.base == Base::Include => B::float_mul(shares, base.value()),
                    _ => shares,
                };
                return Primitives::product_gradient(src.value(), upstream, self.grouping.clone(), span);
            }
        };
        Primitives::spread(Float(shares), self.grouping.slots.clone(), span, self.len, gate).float()
    }

    /// A slot that got no element has at most one sharer, so its share is the whole gradient.
    fn base_gradient(&self, shares: FloatTensor<B>, src: &Parent<B>, base: &Parent<B>) -> FloatTensor<B> {
        let bool_dtype = get_device_settings::<B>(&shares.device()).bool_dtype;
        let notes_other_than = |value: usize| B::int_not_equal_elem(self.notes(), (value as i64).into(), bool_dtype);
        let lost = match (self.scatter.reduce, self.scatter.base) {
            (Reduce::Assign, _) => notes_other_than(self.len),
            (_, Base::Exclude) => notes_other_than(0),
            (Reduce::Min, _) => B::float_greater(base.value(), self.extrema(), bool_dtype),
            (Reduce::Max, _) => B::float_lower(base.value(), self.extrema(), bool_dtype),
            (Reduce::Sum | Reduce::Mean, _) => return shares,
            (Reduce::Prod, _) => {
                let (src, start) = (Float(src.value()), Some(Float(shares)));
                return Primitives::reduce(src, self.grouping.clone(), start, self.scatter, Note::None).0.float();
            }
        };
        B::float_mask_fill(shares, lost, 0.0.into())
    }
}

#[derive(Clone, Debug)]
pub struct ArgRule<B: Execute> {
    pub slots: IntTensor<B>,
    pub span: Span,
    pub len: usize,
    pub winners: IntTensor<B>,
}

impl<B: Execute> Rule<B> for ArgRule<B> {
    fn gradients(self, upstream: FloatTensor<B>, _: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        let gate = Gate::<B>::Winner(self.winners);
        vec![Some(Primitives::spread(Float(upstream), self.slots, self.span, self.len, gate).float())]
    }
}

#[derive(Clone, Debug)]
pub struct SelectRule<B: Execute> {
    pub grouping: Grouping<B>,
    pub scatter: Scatter,
}

impl<B: Execute> Rule<B> for SelectRule<B> {
    fn gradients(self, upstream: FloatTensor<B>, _: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>> {
        let (sums, _) = Primitives::reduce(Float(upstream), self.grouping, None, self.scatter, Note::None);
        vec![Some(sums.float())]
    }
}
