//! The convolutions.

mod any;
mod convolve;
mod edge;
mod gat;
mod gatv2;
mod gcn;
mod gin;
mod gine;
mod heads;
mod light_gcn;
mod parameters;
mod pna;
mod rgcn;
mod sage;
mod schnet;
mod transformer;
mod typed;

pub use any::AnyConv;
pub use convolve::Conv;
pub use edge::{EdgeConv, EdgeConvConfig};
pub use gat::{GatConv, GatConvConfig};
pub use gatv2::{Gatv2Conv, Gatv2ConvConfig};
pub use gcn::{GcnConv, GcnConvConfig};
pub use gin::{GinConv, GinConvConfig};
pub use gine::{GineConv, GineConvConfig};
pub use light_gcn::{LightGcn, LightGcnConfig};
pub use pna::{PnaAggregator, PnaConv, PnaConvConfig, PnaScaler};
pub use rgcn::{RgcnConv, RgcnConvConfig};
pub use sage::{SageConv, SageConvConfig};
pub use schnet::{SchNetBlock, SchNetBlockConfig};
pub use transformer::{TransformerConv, TransformerConvConfig};
pub use typed::{HeteroConv, HgtConv, HgtConvConfig, Named};
