//! Starts a backward pass from a given gradient.
//!
//! `(out * upstream).sum().backward()` would do, but on a GPU it compiles shaders of its own for each rank, layout and
//! dtype, and the gradient that it passes on has lost the layout of `upstream`.

#![allow(deprecated, reason = "Burn deprecates NdArray")]

use burn::backend::autodiff::NodeId;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Cube, Dispatch, Flex, TensorMetadata, backend_extension};
use burn::tensor::{Gradients, Tensor};

/// The gradients of `sum(out · upstream)`.
pub fn backward<const D: usize>(out: Tensor<D>, upstream: Tensor<D>) -> Gradients {
    Tensor::<1>::from_dispatch(Dispatch::root(out.into_dispatch(), upstream.into_dispatch())).backward()
}

#[backend_extension(Flex, NdArray: cfg(feature = "targets"), Cube, Remote: cfg(feature = "targets"), Autodiff)]
trait Root: Backend {
    /// One element of no meaning, whose backward pass gives `upstream` to `out`.
    fn root(out: FloatTensor<Self>, upstream: FloatTensor<Self>) -> FloatTensor<Self>;
}

macro_rules! without_autodiff {
    ($($backend:ty),*) => {$(
        impl Root for $backend {
            fn root(_: FloatTensor<Self>, _: FloatTensor<Self>) -> FloatTensor<Self> {
                panic!("a backward pass needs autodiff")
            }
        }
    )*};
}
without_autodiff!(Flex, Cube);
#[cfg(feature = "targets")]
without_autodiff!(burn::backend::NdArray, burn::backend::Remote);

impl<B: Backend, C: CheckpointStrategy> Root for Autodiff<B, C> {
    fn root(out: FloatTensor<Self>, upstream: FloatTensor<Self>) -> FloatTensor<Self> {
        let root = B::float_from_data([0f32].into(), &out.device());
        match Backward::<B, 1>::prepare::<C>(Give, [out.node()]).compute_bound().stateful() {
            OpsKind::Tracked(node) => node.finish((out.id(), upstream.into_primitive()), root),
            OpsKind::UnTracked(node) => node.finish(root),
        }
    }
}

#[derive(Debug)]
struct Give;

impl<B: Backend> Backward<B, 1> for Give {
    type State = (NodeId, FloatTensor<B>);

    fn backward(self, ops: Ops<Self::State, 1>, gradients: &mut grads::Gradients, _: &mut Checkpointer) {
        let (out, upstream) = ops.state;
        gradients.register::<B>(out, upstream);
    }
}
