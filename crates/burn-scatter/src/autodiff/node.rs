//! Registers a backward pass with burn-autodiff, for up to three float inputs.

use std::fmt::Debug;
use std::marker::PhantomData;

use burn::backend::autodiff::NodeId;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, NodeGuard, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend};

/// What a backward pass knows of one float input.
pub struct Parent<B: Backend> {
    pub needs_gradient: bool,
    saved: Option<FloatTensor<B>>,
}

impl<B: Backend> Parent<B> {
    /// The input's value, which the forward pass must have saved.
    pub fn value(&self) -> FloatTensor<B> {
        self.saved.clone().expect("the forward pass saves this input")
    }

    /// Runs `gradient` only if it is needed.
    pub fn gradient(&self, gradient: impl FnOnce() -> FloatTensor<B>) -> Option<FloatTensor<B>> {
        self.needs_gradient.then(gradient)
    }
}

/// A backward pass, holding what it kept of the forward pass.
pub trait Rule<B: Backend>: Clone + Debug + Send + 'static {
    /// The gradients of the inputs that need one, in the order of `parents`.
    fn gradients(self, upstream: FloatTensor<B>, parents: &[Parent<B>]) -> Vec<Option<FloatTensor<B>>>;
}

/// An operation on its way into the graph.
pub struct Node<B: Backend, C: CheckpointStrategy> {
    guards: Vec<NodeGuard>,
    saved: Vec<Option<FloatTensor<Autodiff<B, C>>>>,
}

impl<B: Backend, C: CheckpointStrategy> Node<B, C> {
    pub fn new() -> Self {
        Self { guards: Vec::new(), saved: Vec::new() }
    }

    /// Adds a parent and unwraps it. One that is saved cannot be updated in place.
    pub fn input(&mut self, tensor: FloatTensor<Autodiff<B, C>>, save: bool) -> FloatTensor<B> {
        self.guards.push(tensor.node());
        self.saved.push(save.then(|| tensor.clone()));
        tensor.into_primitive()
    }

    pub fn finish(self, output: FloatTensor<B>, rule: impl Rule<B>) -> FloatTensor<Autodiff<B, C>> {
        match self.guards.len() {
            1 => self.register::<_, 1>(output, rule),
            2 => self.register::<_, 2>(output, rule),
            _ => self.register::<_, 3>(output, rule),
        }
    }

    fn register<R: Rule<B>, const N: usize>(self, output: FloatTensor<B>, rule: R) -> FloatTensor<Autodiff<B, C>> {
        let guards: [NodeGuard; N] = self.guards.try_into().expect("a node has from one to three parents");
        match Step::<R>(PhantomData).prepare::<C>(guards).compute_bound().stateful() {
            OpsKind::UnTracked(prep) => prep.finish(output),
            OpsKind::Tracked(mut prep) => {
                let saved = self.saved.iter().map(|tensor| Some(prep.checkpoint(tensor.as_ref()?))).collect();
                prep.finish(State { rule, saved }, output)
            }
        }
    }
}

#[derive(Debug)]
struct Step<R>(PhantomData<R>);

#[derive(Clone, Debug)]
struct State<R> {
    rule: R,
    saved: Vec<Option<NodeId>>,
}

impl<B: Backend, R: Rule<B>, const N: usize> Backward<B, N> for Step<R> {
    type State = State<R>;

    fn backward(self, ops: Ops<State<R>, N>, grads: &mut Gradients, checkpointer: &mut Checkpointer) {
        let upstream = grads.consume::<B>(&ops.node);
        let parents: Vec<_> = (ops.parents.iter().zip(ops.state.saved))
            .map(|(node, saved)| Parent {
                needs_gradient: node.is_some(),
                saved: saved.map(|id| checkpointer.retrieve_node_output(id)),
            })
            .collect();
        let gradients = ops.state.rule.gradients(upstream, &parents);
        for (node, gradient) in ops.parents.into_iter().zip(gradients) {
            if let (Some(node), Some(gradient)) = (node, gradient) {
                grads.register::<B>(node.id, gradient);
            }
        }
    }
}
