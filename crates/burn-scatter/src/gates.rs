//! Which tensors in the autodiff graph came out of a ReLU.
//!
//! Its backward pass discards the gradient wherever its output is zero, so the steps after it need not compute that.
//! Burn has no place for such a note on a tensor, and so it is kept here, for as long as the backward pass is.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use burn::backend::autodiff::NodeId;

static GATED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

/// The note on one tensor.
pub struct Gate(NodeId);

impl Gate {
    pub fn new(output: NodeId) -> Self {
        gated().insert(output.value);
        Self(output)
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        gated().remove(&self.0.value);
    }
}

/// Whether this tensor's gradient is read only where the tensor is not zero.
pub fn is_gated(tensor: NodeId) -> bool {
    gated().contains(&tensor.value)
}

fn gated() -> MutexGuard<'static, BTreeSet<u64>> {
    GATED.lock().unwrap_or_else(PoisonError::into_inner)
}
