//! How a primitive reaches a kernel, its steps or its backward pass.

use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Autodiff, Backend, DType, Shape, TensorMetadata};
use serde::{Deserialize, Serialize};

use super::fields::{Bare, Convert, Gap, Kinds, Meta, Role, Shapes};
use super::{Basic, Composite, IndexToSlots};
use crate::arguments::Values;

/// Any primitive, with its inputs.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "K: Kinds<Float = Gap, Int = Gap, Any = Gap>")]
pub enum Op<K: Kinds> {
    Basic(Basic<K>),
    Composite(Composite<K>),
}

impl<K: Kinds> Op<K> {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Basic(op) => op.name(),
            Self::Composite(op) => op.name(),
        }
    }

    pub fn map<L: Kinds>(self, convert: Convert<K, L>) -> Op<L> {
        match self {
            Self::Basic(op) => Op::Basic(op.map(convert)),
            Self::Composite(op) => Op::Composite(op.map(convert)),
        }
    }

    /// Takes the tensors out, in the order of declaration.
    pub fn split(self) -> (Op<Bare>, Vec<K::Any>) {
        let mut tensors = Vec::new();
        let bare = self.map(&mut |tensor, _| {
            tensors.push(tensor);
            Gap {}
        });
        (bare, tensors)
    }
}

impl Op<Bare> {
    /// The inverse of [`Op::split`].
    pub fn fill<K: Kinds>(self, tensors: impl IntoIterator<Item = K::Any>) -> Op<K> {
        let mut tensors = tensors.into_iter();
        self.map(&mut |_, _| tensors.next().expect("an input is missing"))
    }
}

/// A backend that runs every primitive.
pub trait Execute: Backend {
    /// Returns the primitive's outputs, in the order of declaration.
    #[doc(hidden)]
    fn execute(op: Op<Self>) -> Vec<Values<Self>>;
}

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

/// Burn's own cast between integer types ends the connection to a remote server.
pub fn to_i32<B: Execute>(positions: IntTensor<B>) -> IntTensor<B> {
    if positions.dtype() == DType::I32 {
        return positions;
    }
    let shape = positions.shape();
    let flat = B::int_reshape(positions, Shape::new([shape.num_elements()]));
    B::int_reshape(IndexToSlots::<B>::along_one_dim(flat, 0).run(), shape)
}

impl<B: Execute, C: CheckpointStrategy> Execute for Autodiff<B, C> {
    fn execute(op: Op<Self>) -> Vec<Values<Self>> {
        match op {
            Op::Basic(op) => op.record(),
            Op::Composite(op) => op.record(),
        }
    }
}

pub fn untracked<B: Execute, C: CheckpointStrategy>(values: Values<Autodiff<B, C>>) -> Values<B> {
    match values {
        Values::Float(tensor) => Values::Float(tensor.into_primitive()),
        Values::Int(tensor) => Values::Int(tensor),
    }
}

/// Runs a primitive that has no backward pass, and panics where a gradient would be lost.
pub fn without_gradient<B: Execute, C: CheckpointStrategy>(op: Op<Autodiff<B, C>>) -> Vec<Values<Autodiff<B, C>>> {
    let (name, mut is_tracked) = (op.name(), false);
    let op = op.map::<B>(&mut |values, _| {
        is_tracked |= values.as_float().is_some_and(|tensor| tensor.is_tracked());
        untracked(values)
    });
    let constant = |values| match values {
        Values::Int(tensor) => Values::Int(tensor),
        Values::Float(_) if is_tracked => panic!("{name} has no gradient"),
        Values::Float(tensor) => Values::Float(FloatTensor::<Autodiff<B, C>>::new(tensor)),
    };
    B::execute(op).into_iter().map(constant).collect()
}
