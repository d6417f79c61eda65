//! Registers a backward pass with burn-autodiff, for any number of float inputs.

use std::cell::RefCell;
use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, OnceLock};

use burn::backend::autodiff::NodeId;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, NodeGuard, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend};

use crate::gates::Gate;

/// Names a float input of a [`Node`].
#[derive(Clone, Copy, Debug)]
pub struct Parent(usize);

/// An operation on its way into the graph.
pub struct Node<B: Backend, C: CheckpointStrategy> {
    guards: Vec<NodeGuard>,
    tracked: Vec<Option<NodeId>>,
    saved: Vec<Option<FloatTensor<Autodiff<B, C>>>>,
    is_gate: bool,
}

impl<B: Backend, C: CheckpointStrategy> Node<B, C> {
    pub fn new() -> Self {
        Self { guards: Vec::new(), tracked: Vec::new(), saved: Vec::new(), is_gate: false }
    }

    /// Says whether the backward pass discards the gradient wherever the output is zero.
    pub fn gates(&mut self, is_gate: bool) {
        self.is_gate = is_gate;
    }

    /// Adds an input. One that is saved for the backward pass cannot be updated in place.
    pub fn parent(&mut self, tensor: &FloatTensor<Autodiff<B, C>>, save: bool) -> Parent {
        self.guards.push(tensor.node());
        self.tracked.push(tensor.is_tracked().then(|| tensor.id()));
        self.saved.push(save.then(|| tensor.clone()));
        Parent(self.guards.len() - 1)
    }

    /// `backward` gets the gradient of `output`, and runs only if a parent needs one.
    pub fn finish(
        self,
        output: FloatTensor<B>,
        backward: impl FnOnce(FloatTensor<B>, &Backprop<B>) + Send + 'static,
    ) -> FloatTensor<Autodiff<B, C>> {
        self.finish_boxed(output, Box::new(backward))
    }

    fn finish_boxed(mut self, output: FloatTensor<B>, backward: Rule<B>) -> FloatTensor<Autodiff<B, C>> {
        // Burn counts a node's parents at compile time, so further ones hang from nodes that do nothing.
        while self.guards.len() > 2 {
            let pair = self.guards.split_off(self.guards.len() - 2).try_into().expect("there are two");
            let link = Backward::<B, 2>::prepare::<C>(Link, pair).compute_bound().stateless(output.clone());
            self.guards.push(link.node());
        }
        match self.guards.len() {
            1 => self.register::<1>(output, backward),
            _ => self.register::<2>(output, backward),
        }
    }

    fn register<const N: usize>(self, output: FloatTensor<B>, backward: Rule<B>) -> FloatTensor<Autodiff<B, C>> {
        let guards: [NodeGuard; N] = self.guards.try_into().expect("a node has a parent");
        match Step::<B>(PhantomData).prepare::<C>(guards).compute_bound().stateful() {
            OpsKind::UnTracked(prep) => prep.finish(output),
            OpsKind::Tracked(mut prep) => {
                let saved = self.saved.iter().map(|tensor| Some(prep.checkpoint(tensor.as_ref()?))).collect();
                let backward = Arc::new(Mutex::new(Some(backward)));
                let gate = self.is_gate.then(Arc::<OnceLock<_>>::default);
                let output = prep.finish(State { backward, tracked: self.tracked, saved, _gate: gate.clone() }, output);
                if let Some(gate) = gate {
                    gate.get_or_init(|| Gate::new(output.id()));
                }
                output
            }
        }
    }
}

/// What a backward pass knows of its parents, and where it leaves their gradients.
pub struct Backprop<'a, B: Backend> {
    tracked: Vec<Option<NodeId>>,
    saved: RefCell<Vec<Option<FloatTensor<B>>>>,
    gradients: RefCell<&'a mut Gradients>,
}

impl<B: Backend> Backprop<'_, B> {
    /// The value of a parent that the forward pass saved.
    pub fn saved(&self, parent: Parent) -> FloatTensor<B> {
        self.saved.borrow()[parent.0].clone().expect("the forward pass saves this input")
    }

    /// The same for its last use, after which its memory can serve a gradient.
    pub fn take(&self, parent: Parent) -> FloatTensor<B> {
        self.saved.borrow_mut()[parent.0].take().expect("the forward pass saves this input")
    }

    pub fn needs(&self, parent: Parent) -> bool {
        self.tracked[parent.0].is_some()
    }

    /// Runs `gradient` only if the parent needs it.
    pub fn give(&self, parent: Parent, gradient: impl FnOnce() -> FloatTensor<B>) {
        if let Some(id) = self.tracked[parent.0] {
            let gradient = gradient();
            self.gradients.borrow_mut().register::<B>(id, gradient);
        }
    }
}

type Rule<B> = Box<dyn FnOnce(FloatTensor<B>, &Backprop<B>) + Send>;

#[derive(Clone)]
struct State<B: Backend> {
    /// Burn wants a state that can be cloned, though it runs each once.
    backward: Arc<Mutex<Option<Rule<B>>>>,
    tracked: Vec<Option<NodeId>>,
    saved: Vec<Option<NodeId>>,
    /// It is set once the output has its id.
    _gate: Option<Arc<OnceLock<Gate>>>,
}

impl<B: Backend> Debug for State<B> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("State").field("tracked", &self.tracked).finish_non_exhaustive()
    }
}

#[derive(Debug)]
struct Step<B>(PhantomData<B>);

impl<B: Backend, const N: usize> Backward<B, N> for Step<B> {
    type State = State<B>;

    fn backward(self, ops: Ops<State<B>, N>, gradients: &mut Gradients, checkpointer: &mut Checkpointer) {
        let State { backward, tracked, saved, .. } = ops.state;
        let upstream = gradients.consume::<B>(&ops.node);
        let saved = saved.into_iter().map(|id| id.map(|id| checkpointer.retrieve_node_output(id))).collect();
        let backward = backward.lock().ok().and_then(|mut rule| rule.take()).expect("a backward pass runs once");
        backward(upstream, &Backprop { tracked, saved: RefCell::new(saved), gradients: RefCell::new(gradients) })
    }
}

#[derive(Debug)]
struct Link;

impl<B: Backend> Backward<B, 2> for Link {
    type State = ();

    fn backward(self, _: Ops<(), 2>, _: &mut Gradients, _: &mut Checkpointer) {}
}

#[cfg(test)]
mod tests {
    use burn::backend::autodiff::checkpoint::strategy::{BalancedCheckpointing, NoCheckpointing};
    use burn::backend::ops::FloatTensorOps;
    use burn::backend::{AutodiffBackend, Flex, TensorData, read_sync};

    use super::*;

    /// `Σ xᵢ²` over seven inputs. Each is recomputable, and the fourth is a constant.
    fn sum_of_squares<C: CheckpointStrategy>() {
        type Tracked<C> = Autodiff<Flex, C>;
        let leaves: Vec<_> = (0..7)
            .map(|at| {
                let leaf = Tracked::<C>::float_from_data(TensorData::from([at as f32]), &Default::default());
                Tracked::<C>::float_set_require_grad(leaf, at != 3)
            })
            .collect();
        let inputs: Vec<_> =
            leaves.iter().map(|leaf| Tracked::<C>::float_add_scalar(leaf.clone(), 1.0.into())).collect();
        let mut node = Node::<Flex, C>::new();
        let parents: Vec<_> = inputs.iter().map(|input| node.parent(input, true)).collect();
        let squares =
            inputs.into_iter().map(|input| Flex::float_mul(input.primitive().clone(), input.into_primitive()));
        let out = node.finish(squares.reduce(Flex::float_add).unwrap(), move |upstream, pass| {
            for parent in parents {
                let twice = || Flex::float_mul_scalar(pass.saved(parent), 2.0.into());
                pass.give(parent, || Flex::float_mul(twice(), upstream.clone()));
            }
        });
        let gradients = Tracked::<C>::backward(out);
        for (at, leaf) in leaves.iter().enumerate() {
            let gradient = Tracked::<C>::grad(leaf, &gradients);
            let gradient = gradient.map(|gradient| read_sync(Flex::float_into_data(gradient)).unwrap());
            assert_eq!(gradient, (at != 3).then(|| TensorData::from([2.0 * (at + 1) as f32])));
        }
    }

    #[test]
    fn a_node_takes_any_number_of_parents() {
        sum_of_squares::<NoCheckpointing>();
        sum_of_squares::<BalancedCheckpointing>();
    }
}
