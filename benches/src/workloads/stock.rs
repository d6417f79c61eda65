//! The reductions as a user of stock Burn would write them.

use burn::tensor::{IndexingUpdateOp, Int, Tensor};

/// Combines the rows of `src` into the slots of `base` that `index` names.
pub type Assign<const D: usize> = fn(Tensor<D>, Tensor<1, Int>, Tensor<D>, IndexingUpdateOp) -> Tensor<D>;

/// Burn's two ways to do so. Which is faster depends on the backend.
pub fn assigns<const D: usize>() -> [(&'static str, Assign<D>); 2] {
    [
        ("select_assign", |base, index, src, update| base.select_assign(0, index, src, update)),
        ("scatter", |base, index, src, update| {
            base.scatter(0, index.reshape(with_rows([1; D], src.dims()[0])).expand(src.dims()), src, update)
        }),
    ]
}

pub fn sum<const D: usize>(assign: Assign<D>, src: Tensor<D>, index: Tensor<1, Int>, slots: usize) -> Tensor<D> {
    let base = Tensor::zeros(with_rows(src.dims(), slots), (&src.device(), src.dtype()));
    assign(base, index, src, IndexingUpdateOp::Add)
}

/// Only the forward pass is right: Burn's gradient is wrong for repeated indices.
pub fn max<const D: usize>(assign: Assign<D>, src: Tensor<D>, index: Tensor<1, Int>, slots: usize) -> Tensor<D> {
    let base = Tensor::full(with_rows(src.dims(), slots), f32::NEG_INFINITY, (&src.device(), src.dtype()));
    let out = assign(base, index, src, IndexingUpdateOp::Max);
    let is_empty = out.clone().equal_elem(f32::NEG_INFINITY);
    out.mask_fill(is_empty, 0.0)
}

fn with_rows<const D: usize>(mut shape: [usize; D], rows: usize) -> [usize; D] {
    shape[0] = rows;
    shape
}
