//! One graph layer of any kind.

use burn::module::Module;
use burn::tensor::Device;
use burn_scatter::dense::Epilogue;
use burn_scatter_gnn::{
    Conv, GatConv, GatConvConfig, Gatv2Conv, Gatv2ConvConfig, GcnConv, GcnConvConfig, GinConv, GinConvConfig, GineConv,
    GineConvConfig, Mlp, MlpConfig, PnaConv, PnaConvConfig, SageConv, SageConvConfig, TransformerConv,
    TransformerConvConfig,
};

use super::{Architecture, Model};

/// The names of the variants are part of the format of saved models.
#[derive(Module, Debug)]
#[expect(clippy::large_enum_variant, reason = "a network has a few layers, all of one kind")]
pub enum Layer {
    Gcn(GcnConv),
    Sage(SageConv),
    Gat(GatConv),
    Gin(GinConv<Mlp>),
    Gatv2(Gatv2Conv),
    Transformer(TransformerConv),
    Gine(GineConv<Mlp>),
    Pna(PnaConv),
}

impl Layer {
    /// A layer with `heads · d_head` outputs. Only GAT has dropout of its own, and only PNA uses the histogram of
    /// `degrees`.
    pub fn new(
        architecture: &Architecture,
        [d_input, heads, d_head]: [usize; 3],
        degrees: &[usize],
        dropout: f64,
        device: &Device,
    ) -> Self {
        let Architecture { model, edge_features: d_edge, hidden, batch_norm, .. } = *architecture;
        let network = || MlpConfig::new(vec![d_input, hidden, d_head]).with_batch_norm(batch_norm).init(device);
        match model {
            Model::Gcn => Self::Gcn(GcnConvConfig::new(d_input, d_head).init(device)),
            Model::Sage => Self::Sage(SageConvConfig::new(d_input, d_head).init(device)),
            Model::Gat => {
                Self::Gat(GatConvConfig::new(d_input, d_head).with_heads(heads).with_dropout(dropout).init(device))
            }
            Model::Gine if d_edge.is_some() => {
                Self::Gine(GineConvConfig::new(d_input).with_d_edge(d_edge).init(network(), device))
            }
            Model::Gin | Model::Gine => Self::Gin(GinConvConfig::new().init(network(), device)),
            Model::Gatv2 => {
                Self::Gatv2(Gatv2ConvConfig::new(d_input, d_head).with_heads(heads).with_d_edge(d_edge).init(device))
            }
            Model::Transformer => Self::Transformer(
                TransformerConvConfig::new(d_input, d_head).with_heads(heads).with_d_edge(d_edge).init(device),
            ),
            Model::Pna => {
                // Without edges there is nothing to scale. A saved layer has its mean degree among its weights.
                let degrees = if degrees.len() > 1 { degrees } else { &[0, 1] };
                Self::Pna(PnaConvConfig::new(d_input, d_head, degrees.to_vec()).with_d_edge(d_edge).init(device))
            }
        }
    }

    /// A module cannot hold a trait object, so the kinds are listed.
    pub fn conv(&self) -> &dyn Conv {
        match self {
            Self::Gcn(layer) => layer,
            Self::Sage(layer) => layer,
            Self::Gat(layer) => layer,
            Self::Gin(layer) => layer,
            Self::Gatv2(layer) => layer,
            Self::Transformer(layer) => layer,
            Self::Gine(layer) => layer,
            Self::Pna(layer) => layer,
        }
    }

    /// The activation that follows it.
    pub fn epilogue(&self) -> Epilogue {
        if matches!(self, Self::Gat(_)) { Epilogue::ELU } else { Epilogue::RELU }
    }
}
