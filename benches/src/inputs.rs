//! The named inputs of a workload.

use std::collections::HashMap;

use anyhow::{Context, Result};
use burn::tensor::{Device, Int, Tensor, TensorData};

/// Arrays and sizes on the host, and the device that they are meant for.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// Where the tensors are made.
    pub device: Device,
    /// Values and indices, by name.
    pub arrays: HashMap<String, TensorData>,
    /// Counts that no shape gives, by name.
    pub sizes: HashMap<String, usize>,
}

impl Inputs {
    /// No inputs yet.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), arrays: HashMap::new(), sizes: HashMap::new() }
    }

    /// The same inputs, for a workload with a backward pass.
    pub fn autodiff(self) -> Self {
        Self { device: self.device.autodiff(), ..self }
    }

    /// An array of values, in the dtype that it was given in.
    pub fn floats<const D: usize>(&self, name: &str) -> Result<Tensor<D>> {
        let data = self.array(name)?;
        let dtype = data.dtype();
        Ok(Tensor::from_data(data, (&self.device, dtype)))
    }

    /// A list of positions, in the device's default integer type.
    pub fn index(&self, name: &str) -> Result<Tensor<1, Int>> {
        Ok(Tensor::from_data(self.array(name)?, &self.device))
    }

    /// A count.
    pub fn size(&self, name: &str) -> Result<usize> {
        self.sizes.get(name).copied().with_context(|| format!("the inputs have no size `{name}`"))
    }

    fn array(&self, name: &str) -> Result<TensorData> {
        self.arrays.get(name).cloned().with_context(|| format!("the inputs have no array `{name}`"))
    }
}
