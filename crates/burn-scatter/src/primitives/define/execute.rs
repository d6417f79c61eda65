//! The form in which any primitive is handed to a backend.

use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend};
use serde::{Deserialize, Serialize};

use super::fields::{Bare, Convert, Gap, Kinds};
use crate::arguments::Values;
use crate::primitives::list::{Basic, Composite};

/// Any primitive, with its inputs.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "K: Kinds<Float = Gap, Int = Gap, Any = Gap>")]
pub enum Op<K: Kinds> {
    Basic(Basic<K>),
    /// Boxed, since some have many tensors, and every call moves this enum a dozen times.
    Composite(Box<Composite<K>>),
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
            Self::Composite(op) => Op::Composite(Box::new(op.map(convert))),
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
