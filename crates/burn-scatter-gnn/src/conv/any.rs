//! A convolution whose kind is chosen when the program runs.

use burn::module::Module;
use burn::tensor::Tensor;
use burn_scatter::Result;

use super::{Conv, GatConv, Gatv2Conv, GcnConv, GinConv, GineConv, PnaConv, SageConv, TransformerConv};
use crate::{EdgeList, Features, Mlp};

macro_rules! any_conv {
    ($($variant:ident($layer:ty)),*) => {
        /// One of the common convolutions, created with `into()`. A Burn module cannot contain a `dyn Conv`, so use
        /// this enum to put different layers in one list, as in a [`HeteroConv`](crate::HeteroConv).
        // The names of the variants are part of the format of the trainer's saved models.
        #[derive(Module, Debug)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "each variant is its layer")]
        #[expect(clippy::large_enum_variant, reason = "a network has a few layers")]
        pub enum AnyConv {
            $($variant($layer),)*
        }

        impl Conv for AnyConv {
            fn convolve(&self, senders: Features, receivers: Option<Features>, edges: &EdgeList) -> Result<Tensor<2>> {
                match self {
                    $(Self::$variant(layer) => layer.convolve(senders, receivers, edges),)*
                }
            }
        }

        $(impl From<$layer> for AnyConv {
            fn from(layer: $layer) -> Self {
                Self::$variant(layer)
            }
        })*
    };
}

any_conv!(
    Gcn(GcnConv),
    Sage(SageConv),
    Gat(GatConv),
    Gin(GinConv<Mlp>),
    Gatv2(Gatv2Conv),
    Transformer(TransformerConv),
    Gine(GineConv<Mlp>),
    Pna(PnaConv)
);
