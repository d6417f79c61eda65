use burn::backend::Backend;
use burn::backend::tensor::FloatTensor;
use burn_scatter_cpu::dense::Activation;

use super::sealed::Sealed;
use super::{MaybeValues, Values};
use crate::executor::{Execute, Normalization, fused};

super::extension! {
    /// The dense steps of graph layers, for f32 on the backends that have fused kernels.
    pub trait DenseOps: Backend + Sealed {
        /// `x · weight + bias`.
        fn fused_affine(
            x: FloatTensor<Self>,
            weight: FloatTensor<Self>,
            #[extension_type] bias: MaybeValues<Self>,
        ) -> FloatTensor<Self>;

        /// The activation of each element.
        fn fused_activation(x: FloatTensor<Self>, activation: Activation) -> FloatTensor<Self>;

        /// The means of the columns above their variances. No gradient passes.
        fn column_moments(x: FloatTensor<Self>) -> FloatTensor<Self>;

        /// A batch normalisation and a ReLU. The gradient takes `moments` to be those of `x`.
        fn fused_normalization(
            x: FloatTensor<Self>,
            moments: FloatTensor<Self>,
            gamma: FloatTensor<Self>,
            beta: FloatTensor<Self>,
            epsilon: f64,
        ) -> FloatTensor<Self>;
    }
}

impl<B: Execute> DenseOps for B {
    fn fused_affine(x: FloatTensor<B>, weight: FloatTensor<B>, bias: MaybeValues<B>) -> FloatTensor<B> {
        fused::<B>().affine(x, weight, bias.into_option().map(Values::float))
    }

    fn fused_activation(x: FloatTensor<B>, activation: Activation) -> FloatTensor<B> {
        fused::<B>().activate(activation, x)
    }

    fn column_moments(x: FloatTensor<B>) -> FloatTensor<B> {
        fused::<B>().column_moments(x)
    }

    fn fused_normalization(
        x: FloatTensor<B>,
        moments: FloatTensor<B>,
        gamma: FloatTensor<B>,
        beta: FloatTensor<B>,
        epsilon: f64,
    ) -> FloatTensor<B> {
        fused::<B>().normalize(Normalization { moments, gamma, beta, epsilon }, x)
    }
}
