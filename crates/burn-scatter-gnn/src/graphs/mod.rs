//! Edges on a device, and the forms of them that convolutions prepare once.

mod block;
mod blocks;
mod changes;
mod edge_list;
mod edge_sets;
mod edits;
mod gat;
mod gcn;
mod loops;

pub(crate) use block::Norm;
pub(crate) use blocks::Sibling;
pub use edge_list::EdgeList;
pub(crate) use edge_list::Ends;
pub use edge_sets::{EdgeSets, Relation};
pub(crate) use edits::{from_csr, picking, read as read_pairs, stage_picking};
pub use gat::GatGraph;
pub use gcn::GcnGraph;
