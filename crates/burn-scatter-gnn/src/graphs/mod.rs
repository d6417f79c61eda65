//! Edges on a device, and the forms of them that convolutions prepare once.

mod block;
mod changes;
mod edge_list;
mod edge_sets;
mod edits;
mod gat;
mod gcn;
mod loops;

pub(crate) use block::{HostBlock, Norm, drawn};
pub use edge_list::EdgeList;
pub(crate) use edge_list::Ends;
pub use edge_sets::{EdgeSets, Relation};
pub(crate) use edits::{from_csr, picking, read as read_pairs};
pub use gat::GatGraph;
pub use gcn::GcnGraph;
