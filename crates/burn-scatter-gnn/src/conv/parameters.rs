//! What the layers' weights and biases have in common.

use burn::module::{Initializer, Param};
use burn::tensor::{Device, Tensor};

pub fn matrix(initializer: &Initializer, [rows, columns]: [usize; 2], device: &Device) -> Param<Tensor<2>> {
    initializer.init_with([rows, columns], Some(rows), Some(columns), device)
}
