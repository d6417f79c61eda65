//! Edge lists, batches of graphs, and the forms that convolutions prepare once.

mod batch;
mod block;
mod edge_list;
mod edits;
mod gat;
mod gcn;

pub use batch::{GraphBatch, HostGraph, OwnedGraph};
pub use block::FromBlock;
pub(crate) use block::picking;
pub use edge_list::EdgeList;
pub(crate) use edits::read as read_pairs;
pub use gat::GatGraph;
pub use gcn::GcnGraph;
