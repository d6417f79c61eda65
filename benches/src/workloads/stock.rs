//! The operations as a user of stock Burn would write them.

use burn::tensor::{IndexingUpdateOp, Int, Tensor};

/// Burn's two ways to combine rows into slots. Which is faster depends on the backend.
#[derive(Clone, Copy)]
pub enum Assign {
    Select,
    Scatter,
}

pub const ASSIGNS: [(&str, Assign); 2] = [("select_assign", Assign::Select), ("scatter", Assign::Scatter)];

/// The slot of each row along `dim`, and the way to put the rows there.
pub struct Slots {
    pub assign: Assign,
    pub dim: usize,
    pub index: Tensor<1, Int>,
    pub count: usize,
}

impl Slots {
    pub fn combine<const D: usize>(&self, base: Tensor<D>, src: Tensor<D>, update: IndexingUpdateOp) -> Tensor<D> {
        let index = self.index.clone();
        match self.assign {
            Assign::Select => base.select_assign(self.dim, index, src, update),
            Assign::Scatter => {
                let along_dim = index.reshape(self.resized([1; D], src.dims()[self.dim]));
                base.scatter(self.dim, along_dim.expand(src.dims()), src, update)
            }
        }
    }

    pub fn sum<const D: usize>(&self, src: Tensor<D>) -> Tensor<D> {
        let base = Tensor::zeros(self.resized(src.dims(), self.count), (&src.device(), src.dtype()));
        self.combine(base, src, IndexingUpdateOp::Add)
    }

    /// Only the forward pass is right: Burn's gradient is wrong for repeated indices.
    pub fn max<const D: usize>(&self, src: Tensor<D>) -> Tensor<D> {
        let out = self.max_or_lowest(src);
        let is_empty = out.clone().equal_elem(f32::NEG_INFINITY);
        out.mask_fill(is_empty, 0.0)
    }

    pub fn softmax<const D: usize>(&self, src: Tensor<D>) -> Tensor<D> {
        let by_row = |by_slot: Tensor<D>| by_slot.select(self.dim, self.index.clone());
        let powers = (src.clone() - by_row(self.max_or_lowest(src))).exp();
        let sums = by_row(self.sum(powers.clone()));
        powers / sums
    }

    fn max_or_lowest<const D: usize>(&self, src: Tensor<D>) -> Tensor<D> {
        let base = Tensor::full(self.resized(src.dims(), self.count), f32::NEG_INFINITY, (&src.device(), src.dtype()));
        self.combine(base, src, IndexingUpdateOp::Max)
    }

    fn resized<const D: usize>(&self, mut shape: [usize; D], len: usize) -> [usize; D] {
        shape[self.dim] = len;
        shape
    }
}
