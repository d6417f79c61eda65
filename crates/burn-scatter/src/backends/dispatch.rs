//! Sends a primitive from `Dispatch` to the backend of its tensors.

use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::tensor::FloatTensor;
use burn::backend::{
    Autodiff, Backend, BackendTensor, Dispatch, DispatchAutodiffContext, DispatchTensor, DispatchTensorKind,
    ExtensionType, backend_extension,
};

use crate::arguments::Values;
use crate::autodiff::Node;
use crate::primitives::{Bare, Execute, Kernels, Op};

pub type Hook = Box<dyn FnOnce() + Send>;

impl Execute for Dispatch {
    fn execute(op: Op<Self>) -> Vec<Values<Self>> {
        let (op, inputs) = op.split();
        Self::route(List(inputs), op).0
    }
}

#[backend_extension(
    Flex,
    NdArray: cfg(feature = "ndarray"),
    Cube: cfg(feature = "_cube"),
    Remote: cfg(feature = "remote"),
    Autodiff,
)]
pub trait Route: Backend {
    fn route(#[extension_type] inputs: List<Self>, op: Op<Bare>) -> List<Self>;

    /// Gives `x` back, and calls `hook` if a backward pass goes through it.
    fn on_backward(x: FloatTensor<Self>, hook: Hook) -> FloatTensor<Self>;
}

impl<B: Kernels> Route for B {
    fn route(inputs: List<B>, op: Op<Bare>) -> List<B> {
        List(B::execute(op.fill(inputs.0)))
    }

    fn on_backward(x: FloatTensor<B>, _: Hook) -> FloatTensor<B> {
        x
    }
}

impl<B: Kernels, C: CheckpointStrategy> Route for Autodiff<B, C> {
    fn route(inputs: List<Self>, op: Op<Bare>) -> List<Self> {
        List(Self::execute(op.fill(inputs.0)))
    }

    fn on_backward(x: FloatTensor<Self>, hook: Hook) -> FloatTensor<Self> {
        let mut node = Node::<B, C>::new();
        let parent = node.parent(&x, false);
        node.finish(x.into_primitive(), move |upstream, pass| {
            hook();
            pass.give(parent, || upstream)
        })
    }
}

/// Burn's derive cannot route a `Vec`.
pub struct List<B: Backend>(Vec<Values<B>>);

impl List<Dispatch> {
    fn tensors(&self) -> impl Iterator<Item = &DispatchTensor> {
        self.0.iter().map(|(Values::Float(tensor) | Values::Int(tensor))| tensor)
    }
}

impl<B: Backend> ExtensionType<B> for List<B> {
    type Target = List<Dispatch>;

    fn map_to_dispatch<F>(self, wrap: F, autodiff: DispatchAutodiffContext) -> List<Dispatch>
    where
        F: Fn(BackendTensor<B>) -> DispatchTensorKind,
    {
        List(self.0.into_iter().map(|values| values.map_to_dispatch(&wrap, autodiff)).collect())
    }

    fn map_from_dispatch<F>(list: List<Dispatch>, unwrap: F) -> Self
    where
        F: Fn(DispatchTensor) -> BackendTensor<B>,
    {
        Self(list.0.into_iter().map(|values| Values::<B>::map_from_dispatch(values, &unwrap)).collect())
    }

    fn routing_tensor(list: &List<Dispatch>) -> Option<&DispatchTensor> {
        list.tensors().next()
    }

    fn routing_float_tensor(list: &List<Dispatch>) -> Option<&DispatchTensor> {
        list.0.iter().find_map(Values::as_float)
    }

    fn autodiff_context(list: &List<Dispatch>) -> DispatchAutodiffContext {
        list.tensors().fold(Default::default(), |context, tensor| context.merge(tensor.autodiff))
    }
}
