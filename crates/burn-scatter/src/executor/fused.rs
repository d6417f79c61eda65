//! Kernels that only the CPU backends have. Each stands for several primitives, or for several of
//! Burn's operations, which is what the other backends run.

use burn::backend::Backend;
use burn::backend::tensor::{FloatTensor, IntTensor};
use burn_scatter_cpu::dense::Activation;
use burn_scatter_cpu::{Descent, Moments};

use crate::ops::{Span, Values};

/// The tensors of a batch normalisation.
#[derive(Clone, Debug)]
pub struct Normalization<B: Backend> {
    /// What [`Fused::column_moments`] gives.
    pub moments: FloatTensor<B>,
    pub gamma: FloatTensor<B>,
    pub beta: FloatTensor<B>,
    pub epsilon: f64,
}

/// From [`Self::affine`] on, all tensors are f32 and none is empty.
pub trait Fused<B: Backend>: Sync {
    /// The softmax of any float type, from the slots, their order and their offsets.
    fn softmax(&self, src: FloatTensor<B>, index: [IntTensor<B>; 3], span: Span, size: usize) -> FloatTensor<B>;

    /// Steps row `slots[r]` of a parameter by row `r` of `gradient`, which is f32 or f64.
    fn descend_rows(
        &self,
        descent: Descent,
        state: (FloatTensor<B>, Moments<Values<B>>),
        gradient: FloatTensor<B>,
        slots: IntTensor<B>,
    ) -> (FloatTensor<B>, Moments<Values<B>>);

    /// `x · weight + bias`.
    fn affine(&self, x: FloatTensor<B>, weight: FloatTensor<B>, bias: Option<FloatTensor<B>>) -> FloatTensor<B>;

    /// The gradients for the weight and the bias.
    fn affine_gradient(&self, x: FloatTensor<B>, upstream: FloatTensor<B>) -> [FloatTensor<B>; 2];

    fn activate(&self, activation: Activation, x: FloatTensor<B>) -> FloatTensor<B>;

    fn activation_gradient(
        &self,
        activation: Activation,
        x: FloatTensor<B>,
        upstream: FloatTensor<B>,
    ) -> FloatTensor<B>;

    /// The means above the variances, as `[2, columns]`.
    fn column_moments(&self, x: FloatTensor<B>) -> FloatTensor<B>;

    /// A batch normalisation and a ReLU.
    fn normalize(&self, normalization: Normalization<B>, x: FloatTensor<B>) -> FloatTensor<B>;

    /// The gradients for `x`, gamma and beta.
    fn normalize_gradient(
        &self,
        normalization: Normalization<B>,
        x: FloatTensor<B>,
        upstream: FloatTensor<B>,
    ) -> [FloatTensor<B>; 3];
}
