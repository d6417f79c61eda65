//! One graph layer of any kind.

use burn::tensor::Device;
use burn_scatter::dense::Epilogue;
use burn_scatter_gnn::{
    AnyConv, GatConvConfig, Gatv2ConvConfig, GcnConvConfig, GinConvConfig, GineConvConfig, MlpConfig, PnaConvConfig,
    SageConvConfig, TransformerConvConfig,
};

use super::{Architecture, Model};

/// A layer with `heads · d_head` outputs. Only GAT has dropout of its own, and only PNA uses the histogram of
/// `degrees`.
pub fn layer(
    architecture: &Architecture,
    [d_input, heads, d_head]: [usize; 3],
    degrees: &[usize],
    dropout: f64,
    device: &Device,
) -> AnyConv {
    let Architecture { model, edge_features, edge_embedding, hidden, batch_norm, .. } = *architecture;
    let d_edge = edge_embedding.or(edge_features);
    let network = || MlpConfig::new(vec![d_input, hidden, d_head]).with_batch_norm(batch_norm).init(device);
    match model {
        Model::Gcn => AnyConv::Gcn(GcnConvConfig::new(d_input, d_head).init(device)),
        Model::Sage => AnyConv::Sage(SageConvConfig::new(d_input, d_head).init(device)),
        Model::Gat => {
            AnyConv::Gat(GatConvConfig::new(d_input, d_head).with_heads(heads).with_dropout(dropout).init(device))
        }
        Model::Gine if d_edge.is_some() => {
            AnyConv::Gine(GineConvConfig::new(d_input).with_d_edge(d_edge).init(network(), device))
        }
        Model::Gin | Model::Gine => AnyConv::Gin(GinConvConfig::new().init(network(), device)),
        Model::Gatv2 => {
            AnyConv::Gatv2(Gatv2ConvConfig::new(d_input, d_head).with_heads(heads).with_d_edge(d_edge).init(device))
        }
        Model::Transformer => AnyConv::Transformer(
            TransformerConvConfig::new(d_input, d_head).with_heads(heads).with_d_edge(d_edge).init(device),
        ),
        Model::Pna => {
            // Without edges there is nothing to scale. A saved layer has its mean degree among its weights.
            let degrees = if degrees.len() > 1 { degrees } else { &[0, 1] };
            AnyConv::Pna(PnaConvConfig::new(d_input, d_head, degrees.to_vec()).with_d_edge(d_edge).init(device))
        }
    }
}

/// The activation that follows a layer.
pub fn epilogue(layer: &AnyConv) -> Epilogue {
    if matches!(layer, AnyConv::Gat(_)) { Epilogue::ELU } else { Epilogue::RELU }
}
