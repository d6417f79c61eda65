//! The one trait that a backend implements, and the primitives that it must run.

mod fused;
mod op;
mod primitives;
mod slots;
mod statistics;
mod sums;
mod updates;

use burn::backend::Backend;

use crate::ops::Values;
pub use fused::{Fused, Normalization};
pub use op::{GateKind, Note, Op, Spec};
pub use primitives::{Gate, Primitives};
pub use slots::{Centres, Slots};
pub use statistics::{Summary, statistic_of, summarize};
pub use sums::LONGEST_DENSE_DIM;

/// A backend that runs every [`Op`].
pub trait Execute: Backend {
    /// Returns tensors that match [`Op::outputs`].
    fn execute(op: &Op, inputs: Inputs<Values<Self>>) -> Vec<Values<Self>>;

    /// The kernels that stand for several steps, if it has them.
    fn fused() -> Option<&'static dyn Fused<Self>> {
        None
    }
}

/// The fused kernels of a backend that is known to have them.
pub fn fused<B: Execute>() -> &'static dyn Fused<B> {
    B::fused().expect("this backend has no fused kernels")
}

/// The inputs of an [`Op`], in the order that it documents, with `None` for an absent one.
#[derive(Clone, Debug)]
pub struct Inputs<T>(pub Vec<Option<T>>);

impl<T> Inputs<T> {
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Inputs<U> {
        Inputs(self.0.into_iter().map(|input| input.map(&mut convert)).collect())
    }

    pub fn as_ref(&self) -> Inputs<&T> {
        Inputs(self.0.iter().map(Option::as_ref).collect())
    }

    /// The first input, which is never optional.
    pub fn first(&self) -> &T {
        self.0[0].as_ref().expect("the first input is missing")
    }

    /// The required inputs, then the optional ones.
    pub fn unpack<const R: usize, const O: usize>(self) -> ([T; R], [Option<T>; O]) {
        assert_eq!(self.0.len(), R + O, "wrong number of inputs");
        let mut inputs = self.0.into_iter();
        let required = [(); R].map(|()| inputs.next().flatten().expect("an input is missing"));
        (required, [(); O].map(|()| inputs.next().flatten()))
    }

    /// The inputs of an operation that has no optional ones.
    pub fn required<const R: usize>(self) -> [T; R] {
        self.unpack::<R, 0>().0
    }
}
