//! The [`Graph`] type, which stores a graph and its features in main memory. This crate does not depend on Burn.
//!
//! The readers in `burn-scatter-data` return a [`Graph`], `burn-scatter-sample` samples from one, and
//! `burn-scatter-gnn` copies one to a device. Those crates re-export these types, so depend on this crate directly only
//! if you need none of them.
//!
//! ```
//! use burn_scatter_graph::{EdgeSet, Graph, NodeSet, Table};
//!
//! // A plain graph: the path 0 → 1 → 2, with two features per node.
//! let path = Graph::new(vec![0, 1], &[1, 2], 3)?.with_features(Table::dense(vec![0.5; 6], 2)?)?;
//! assert_eq!(path.edges().neighbors(2), [1]);
//!
//! // Two kinds of node, and edges with times between them.
//! let (users, films) = (NodeSet::new("user", 2), NodeSet::new("film", 3));
//! let rated = EdgeSet::new("rated", (&users, vec![0, 1]), (&films, &[2, 2]))?.with_times(&[1990, 2005])?;
//! let ratings = Graph::from_sets(vec![users, films], vec![rated])?;
//! assert_eq!(ratings.edge_set("rated")?.neighbors(2), [0, 1]);
//! # Ok::<(), burn_scatter_graph::Error>(())
//! ```
//!
//! # Cargo features
//!
//! - `npy` (off by default) adds `Table::map_npy`, which memory-maps features from a NumPy `.npy` file.

mod csr;
mod edge_set;
mod error;
mod graph;
mod join;
#[cfg(feature = "npy")]
mod mapped;
mod node_set;
mod random;
mod subgraph;
mod table;

pub use csr::{Csr, Degree};
pub use edge_set::EdgeSet;
pub use error::Error;
pub use graph::Graph;
pub use node_set::NodeSet;
pub use subgraph::Subgraph;
pub use table::{SparseRows, Table};

/// For this project's other crates. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::csr::picked;
    pub use crate::error::Operation;
    pub use crate::random::{Random, part, permuted};
}
