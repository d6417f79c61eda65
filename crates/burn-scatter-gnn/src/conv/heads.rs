//! What the layers with several heads of attention have in common.

use burn::nn::Dropout;
use burn::tensor::{Shape, Tensor};
use burn_scatter::{DropoutModule, Result};

use crate::messages::masked;

/// From `[nodes, heads · d_head]` to `[nodes, heads, d_head]`.
pub fn split_heads(rows: Tensor<2>, heads: usize) -> Tensor<3> {
    let [nodes, width] = rows.dims();
    rows.reshape(Shape::new([nodes, heads, width / heads]))
}

/// Sets the heads side by side, or else takes their mean.
pub fn join_heads(by_head: Tensor<3>, concat: bool) -> Tensor<2> {
    let [nodes, heads, d_head] = by_head.dims();
    if concat || heads == 1 {
        return by_head.reshape(Shape::new([nodes, heads * d_head]));
    }
    // In f64, the gradient of Burn's mean has only the digits of an f32.
    (by_head * (1.0 / heads as f64)).sum_dim(1).reshape(Shape::new([nodes, d_head]))
}

/// What the messages are multiplied by, from the `attention` of `[edges, heads]`.
pub fn factors(attention: Tensor<2>, dropout: &Dropout, mask: Option<Tensor<1>>) -> Result<Tensor<2>> {
    let dropped = if attention.is_autodiff() { dropout.probability() } else { 0.0 };
    Ok(masked(burn_scatter::dropout(attention, dropped)?, mask))
}

#[track_caller]
pub fn check_heads(operation: &str, heads: usize, d_head: usize) {
    assert!(heads > 0 && d_head > 0, "{operation}: `heads` is {heads} and `d_head` is {d_head}; expected both above 0");
}
