//! The named inputs of a workload.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use burn::tensor::{Device, Element, Int, Tensor, TensorData};
use serde_json::Value;

/// Arrays and settings on the host, and the device that they are meant for.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// Where the tensors are made.
    pub device: Device,
    /// Values and indices, by name.
    pub arrays: HashMap<String, TensorData>,
    /// Counts that no shape gives, factors and paths, by name.
    pub settings: HashMap<String, Value>,
}

impl Inputs {
    /// No inputs yet.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), arrays: HashMap::new(), settings: HashMap::new() }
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

    /// The rows of a matrix of values, each in a buffer of its own.
    pub fn float_rows(&self, name: &str) -> Result<Vec<Tensor<1>>> {
        let place = (&self.device, self.array(name)?.dtype());
        Ok(self.rows::<f32>(name)?.iter().map(|row| Tensor::from_data(row.as_slice(), place)).collect())
    }

    /// The rows of a matrix of positions, each in a buffer of its own.
    pub fn index_rows(&self, name: &str) -> Result<Vec<Tensor<1, Int>>> {
        Ok(self.rows::<i32>(name)?.iter().map(|row| Tensor::from_data(row.as_slice(), &self.device)).collect())
    }

    /// The rows of a matrix, on the host.
    pub fn rows<E: Element>(&self, name: &str) -> Result<Vec<Vec<E>>> {
        Ok(self.list(name)?.chunks(self.array(name)?.shape()[1]).map(<[E]>::to_vec).collect())
    }

    /// All elements of an array, on the host.
    pub fn list<E: Element>(&self, name: &str) -> Result<Vec<E>> {
        Ok(self.array(name)?.iter().collect())
    }

    /// A count.
    pub fn size(&self, name: &str) -> Result<usize> {
        Ok(self.setting(name, Value::as_u64)?.try_into()?)
    }

    /// A factor.
    pub fn number(&self, name: &str) -> Result<f64> {
        self.setting(name, Value::as_f64)
    }

    /// Where real data is.
    pub fn path(&self, name: &str) -> Result<&Path> {
        self.setting(name, Value::as_str).map(Path::new)
    }

    fn setting<'a, T>(&'a self, name: &str, read: fn(&'a Value) -> Option<T>) -> Result<T> {
        self.settings.get(name).and_then(read).with_context(|| format!("the inputs have no fitting setting `{name}`"))
    }

    fn array(&self, name: &str) -> Result<TensorData> {
        self.arrays.get(name).cloned().with_context(|| format!("the inputs have no array `{name}`"))
    }
}
