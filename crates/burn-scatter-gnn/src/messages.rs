//! Aggregates messages, with a mask and, in a sample, with the weights that make up for the edges that are left out.

use burn::tensor::{FloatDType, Tensor};
use burn_scatter::{Edges, Reduce, Result};

use crate::precision::working;

/// Each edge's row times its factor.
pub fn masked(rows: Tensor<2>, mask: Option<Tensor<1>>) -> Tensor<2> {
    mask.into_iter().fold(rows, |rows, mask| mask.cast(rows.dtype()).unsqueeze_dim(1) * rows)
}

/// The factor of each message in this reduction: that of the mask, and in a sum its sampling weight.
pub fn message_factors(edges: &Edges, mask: Option<Tensor<1>>, reduce: Reduce) -> Option<Tensor<1>> {
    match (mask, edges.sampling_weights().filter(|_| reduce == Reduce::Sum)) {
        (Some(mask), Some(_)) => Some(standing_for(edges, mask)),
        (mask, weights) => mask.or(weights),
    }
}

/// A number for each edge, times the edges that it stands for in a sample.
pub fn standing_for(edges: &Edges, numbers: Tensor<1>) -> Tensor<1> {
    let dtype = working(numbers.dtype());
    edges.sampling_weights().into_iter().fold(numbers, |numbers, weights| numbers.cast(dtype) * weights.cast(dtype))
}

/// Reduces the senders' rows.
pub fn propagate(edges: &Edges, rows: Tensor<2>, mask: Option<Tensor<1>>, reduce: Reduce) -> Result<Tensor<2>> {
    match message_factors(edges, mask, reduce).map(|factors| factors.cast(rows.dtype())) {
        Some(factors) => edges.propagate_weighted(rows, factors, reduce),
        None => edges.propagate(rows, reduce),
    }
}

/// Reduces a row for each edge.
pub fn aggregate(edges: &Edges, rows: Tensor<2>, mask: Option<Tensor<1>>, reduce: Reduce) -> Result<Tensor<2>> {
    edges.receivers().reduce(masked(rows, message_factors(edges, mask, reduce)), 0, reduce)
}

/// How many edges reach each receiver, or in a sample how many they stand for, as `[receivers, 1]`.
pub fn degrees(edges: &Edges, dtype: FloatDType) -> Result<Tensor<2>> {
    let degrees = match edges.sampling_weights() {
        Some(weights) => edges.receivers().reduce(weights, 0, Reduce::Sum)?.cast(dtype),
        None => edges.receivers().counts().cast(dtype),
    };
    Ok(degrees.unsqueeze_dim(1))
}
