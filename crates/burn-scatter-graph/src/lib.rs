//! A graph in main memory, with no tensor library attached.
//!
//! Every reader of `burn-scatter-data` returns a [`Graph`], `burn-scatter-sample` samples one, and `burn-scatter-gnn`
//! puts one on a device. Each of those crates re-exports these types.
//!
//! ```
//! use burn_scatter_graph::{EdgeSet, Graph, NodeSet, Table};
//!
//! // A plain graph: the path 0 → 1 → 2, with two features a node.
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
