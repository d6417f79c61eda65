//! Edge lists, batches of graphs, and the forms that convolutions prepare once.

mod batch;
mod edge_list;
mod edits;
mod gat;
mod gcn;

pub use batch::{GraphBatch, HostGraph};
pub use edge_list::EdgeList;
pub use gat::GatGraph;
pub use gcn::GcnGraph;
