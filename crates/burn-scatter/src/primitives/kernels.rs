//! How a primitive reaches a kernel, its steps or its backward pass.

use burn::backend::Backend;

use super::define::prelude::*;
use super::list::Composite;
use super::scatter::to_i32;

/// The one trait that a backend implements.
pub trait Kernels: Backend {
    /// Whether to launch a primitive whole, in place of its steps.
    fn overrides(_: &Composite<Shapes>) -> bool {
        false
    }

    /// Returns tensors that match `outputs`. The inputs have the dtypes that their fields promise.
    fn launch(op: Op<Self>, outputs: &[Meta]) -> Vec<Values<Self>>;
}

impl<B: Kernels> Execute for B {
    fn execute(op: Op<B>) -> Vec<Values<B>> {
        let (name, mut tensors, mut dtype) = (op.name(), Vec::new(), None);
        let shapes = op.map::<Shapes>(&mut |tensor, role| {
            let tensor = match role {
                Role::Index => Values::Int(to_i32::<B>(tensor.int())),
                _ => tensor,
            };
            let meta = Meta { shape: tensor.shape(), dtype: tensor.dtype() };
            if role == Role::Value {
                let first = *dtype.get_or_insert(meta.dtype);
                assert!(first == meta.dtype, "{name}: got values of both {} and {}", first.name(), meta.dtype.name());
            }
            tensors.push(tensor);
            meta
        });
        let outputs = match &shapes {
            Op::Basic(op) => Some(op.outputs()),
            Op::Composite(op) => B::overrides(op).then(|| op.outputs()),
        };
        let mut tensors = tensors.into_iter();
        match (shapes.map(&mut |_, _| tensors.next().expect("each was kept")), outputs) {
            (Op::Composite(op), None) => op.steps(),
            (op, outputs) => B::launch(op, &outputs.unwrap_or_default()),
        }
    }
}

impl<B: Execute, C: CheckpointStrategy> Execute for Autodiff<B, C> {
    fn execute(op: Op<Self>) -> Vec<Values<Self>> {
        match op {
            Op::Basic(op) => op.record(),
            Op::Composite(op) => op.record(),
        }
    }
}
