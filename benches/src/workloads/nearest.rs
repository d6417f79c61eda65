//! The closest row of `y` for each row of `x`, with any index built inside the call.

use anyhow::Result;
use burn::tensor::{Int, Tensor};

use crate::Library::Ours;
use crate::{Form, Inputs, Output};

/// Rows of `y`. They are compared by their distances, since libraries may choose different rows
/// where two are within rounding of each other.
struct Found {
    x: Tensor<2>,
    y: Tensor<2>,
    rows: Tensor<1, Int>,
}

impl Output for Found {
    fn read(&self) -> Result<Vec<f32>> {
        (self.x.clone() - self.y.clone().select(0, self.rows.clone())).square().sum_dim(1).read()
    }
}

/// One call of `nearest`.
pub fn nearest(inputs: Inputs) -> Result<Vec<Form>> {
    let (x, y): (Tensor<2>, Tensor<2>) = (inputs.floats("x")?, inputs.floats("y")?);
    Ok(vec![Form::new(Ours, "nearest", move || {
        let rows = burn_scatter::nearest(x.clone(), y.clone())?;
        Ok(vec![Box::new(Found { x: x.clone(), y: y.clone(), rows })])
    })])
}
