//! A graph convolution whose only weight is the table of embeddings before it, as in LightGCN and SVD++.

use anyhow::Result;
use burn::module::Module;
use burn::tensor::Tensor;
use burn_scatter::Reduce;
use burn_scatter::elementary::inverse_sqrt;
use burn_scatter_gnn::{EdgeList, Features};

/// A node's row is the sum of its neighbours' rows over `√(1 + degree)`.
#[derive(Module, Debug)]
pub struct Light {}

impl Light {
    pub fn run(features: Features, list: &EdgeList, dropout: f64) -> Result<Tensor<2>> {
        let (rows, edges) = (features.dropout(dropout)?.into_dense()?, list.edges());
        let sums =
            match [list.mask(), list.weights(), edges.sampling_weights()].into_iter().flatten().reduce(Tensor::mul) {
                Some(factors) if !edges.is_empty() => edges.propagate_weighted(rows, factors, Reduce::Sum)?,
                _ => edges.propagate(rows, Reduce::Sum)?,
            };
        Ok(sums * inverse_sqrt(list.in_degrees()? + 1.0).unsqueeze_dim(1))
    }
}
