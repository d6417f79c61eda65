use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, ExtensionType, TensorMetadata};
use burn_scatter_cpu::{Descent, Moments};

use super::sealed::Sealed;
use super::{MaybeValues, Values};
use crate::executor::{Execute, Primitives};

/// A parameter and its moments.
#[derive(Clone, Debug, ExtensionType)]
pub struct Stepped<B: Backend> {
    pub parameter: FloatTensor<B>,
    pub second: FloatTensor<B>,
    #[extension_type]
    pub first: MaybeValues<B>,
    #[extension_type]
    pub peak: MaybeValues<B>,
}

super::extension! {
    /// The step of the fused optimizers.
    pub trait DescentOps: Backend + Sealed {
        /// Steps the whole parameter, or with `slots` those of its rows, which may repeat.
        fn descend(
            #[extension_type] state: Stepped<Self>,
            gradient: FloatTensor<Self>,
            #[extension_type] slots: MaybeValues<Self>,
            descent: Descent,
        ) -> Stepped<Self>;
    }
}

impl<B: Execute> DescentOps for B {
    fn descend(state: Stepped<B>, gradient: FloatTensor<B>, slots: MaybeValues<B>, descent: Descent) -> Stepped<B> {
        let Stepped { parameter, second, first, peak } = state;
        let moments = Moments { second: Values::Float(second), first: first.into_option(), peak: peak.into_option() };
        let (parameter, Moments { second, first, peak }) = match (slots.into_option().map(Values::int), B::fused()) {
            (None, _) => Primitives::descend(descent, parameter, Values::Float(gradient), moments, None),
            (Some(slots), Some(fused)) => {
                fused.descend_rows(descent, (parameter, moments), Primitives::<B>::widen(gradient), slots)
            }
            (Some(slots), None) => {
                let (sums, touched) = Primitives::sum_touched(Values::Float(gradient), slots, 0, parameter.shape()[0]);
                Primitives::descend(descent, parameter, sums, moments, Some(touched))
            }
        };
        Stepped { parameter, second: second.float(), first: first.into(), peak: peak.into() }
    }
}
