//! Training a table of which a step reads few rows. Stock Burn has no form: its gradients are dense.

use anyhow::{Context, Result};
use burn::module::Param;
use burn::tensor::{Int, Tensor};
use burn_scatter::optim::{SparseAdamConfig, SparseEmbeddingConfig};

use crate::Library::Ours;
use crate::{Form, Inputs, Output};

/// Some rows of a table that is too large to compare whole.
struct Watched {
    table: Tensor<2>,
    ids: Tensor<1, Int>,
}

impl Output for Watched {
    fn read(&self) -> Result<Vec<f32>> {
        self.table.clone().select(0, self.ids.clone()).read()
    }
}

/// Lookup, backward pass and sparse Adam, on the next row of `batches`. The table is `copies` times `block`, and the
/// loss is the sum of the vectors times `weights`.
pub fn sparse_adam(inputs: Inputs) -> Result<Vec<Form>> {
    let start = inputs.floats::<2>("block")?.repeat_dim(0, inputs.size("copies")?);
    let (inputs, [rows, width]) = (inputs.autodiff(), start.dims());
    let mut table = SparseEmbeddingConfig::new(rows, width).init(&inputs.device)?;
    table.weight = Param::initialized(table.weight.id, start.autodiff());
    let mut optimizer = SparseAdamConfig::new().init()?;
    let mut batches = inputs.index_rows("batches")?.into_iter().cycle();
    let (weights, watched, rate) = (inputs.floats::<2>("weights")?, inputs.index("watched")?, inputs.number("rate")?);
    Ok(vec![Form::new(Ours, "SparseEmbedding and SparseAdam", move || {
        let (vectors, lookup): (Tensor<2>, _) = table.lookup(batches.next().context("there are no batches")?)?;
        let gradients = (vectors.clone() * weights.clone()).sum().backward();
        optimizer.step(rate, &mut table, [lookup.gradient(&gradients)?])?;
        Ok(vec![Box::new(vectors), Box::new(Watched { table: table.weight.val(), ids: watched.clone() })])
    })])
}
