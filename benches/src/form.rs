//! One way of doing a workload.

use anyhow::{Context, Result};
use burn::tensor::kind::Numeric;
use burn::tensor::{Device, Tensor};

/// Whose code a form runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    /// burn-scatter.
    Ours,
    /// Burn's own, wherever it has the operation.
    Burn,
}

/// A tensor of any rank and kind, left on its device until the clock has stopped.
pub trait Output {
    /// Reads the elements back.
    fn read(&self) -> Result<Vec<f32>>;
}

impl<const D: usize, K: Numeric> Output for Tensor<D, K> {
    fn read(&self) -> Result<Vec<f32>> {
        Ok(self.try_to_vec_as()?)
    }
}

/// What one call gives. Drop it before the next, or a state that it shares cannot change in place.
pub type Outputs = Vec<Box<dyn Output>>;

/// A call to time, whose inputs are on the device already.
pub struct Form {
    /// Whose code it runs.
    pub library: Library,
    /// The function that does the work.
    pub name: &'static str,
    call: Box<dyn FnMut() -> Result<Outputs>>,
}

impl Form {
    /// A form that gives `forward(x)`.
    pub fn forward<const D: usize>(
        library: Library,
        name: &'static str,
        x: &Tensor<D>,
        forward: impl Fn(Tensor<D>) -> Result<Tensor<D>> + 'static,
    ) -> Self {
        let x = x.clone();
        Self::new(library, name, move || Ok(vec![Box::new(forward(x.clone())?)]))
    }

    /// A form that gives `forward(x)` and the gradient of its sum. `x` must have autodiff.
    pub fn train<const D: usize>(
        library: Library,
        name: &'static str,
        x: &Tensor<D>,
        forward: impl Fn(Tensor<D>) -> Result<Tensor<D>> + 'static,
    ) -> Self {
        let x = x.clone();
        Self::new(library, name, move || {
            let leaf = x.clone().detach().require_grad();
            let out = forward(leaf.clone())?;
            let gradient = leaf.grad_remove(&mut out.clone().sum().backward()).context("the input got no gradient")?;
            Ok(vec![Box::new(out), Box::new(gradient)])
        })
    }

    /// A form that replaces `state` by `update(state)`, and gives it.
    pub fn in_place<const D: usize>(
        library: Library,
        name: &'static str,
        state: Tensor<D>,
        update: impl Fn(Tensor<D>) -> Result<Tensor<D>> + 'static,
    ) -> Self {
        let mut state = Some(state);
        Self::new(library, name, move || {
            let updated = update(state.take().context("an earlier call failed")?)?;
            Ok(vec![Box::new(state.insert(updated).clone())])
        })
    }

    /// A form that gives whatever `call` does.
    pub fn new(library: Library, name: &'static str, call: impl FnMut() -> Result<Outputs> + 'static) -> Self {
        Self { library, name, call: Box::new(call) }
    }

    /// Makes the call and waits for the device. The outputs outlive the wait, or fusion could skip the work.
    pub fn run(&mut self, device: &Device) -> Result<Outputs> {
        let outputs = (self.call)()?;
        device.sync()?;
        Ok(outputs)
    }
}

/// Trains once, and returns the loss.
pub type Step = Box<dyn FnMut() -> Result<f32>>;
