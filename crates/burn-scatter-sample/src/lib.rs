//! Neighbour sampling for graphs that are too large for one step, with no tensor library attached.
//!
//! The [`Graph`] and the [`Table`]s of its features stay in main memory. A [`Sampler`] draws a [`Block`] for each layer
//! around some seeds, and a [`Loader`] does so for batch after batch. `burn-scatter-gnn` moves those to a device.
//!
//! ```
//! use burn_scatter_sample::{Graph, Loader, Sampler, Table};
//!
//! // A ring of 100 nodes, with two features each.
//! let receivers: Vec<_> = (0..100).map(|node| (node + 1) % 100).collect();
//! let graph = Graph::new((0..100).collect(), &receivers, 100)?;
//! let features = Table::dense(vec![1.0; 200], 2)?;
//!
//! let loader = Loader::nodes(Sampler::new(graph, &[15, 10]), features, (0..60).collect())?.with_batch_size(32)?;
//! for batch in loader.shuffled().epoch(0) {
//!     assert_eq!(batch.features.rows(), batch.sample.nodes().len());
//!     assert_eq!(batch.sample.blocks().last().unwrap().num_receivers(), batch.items.len());
//! }
//! # Ok::<(), burn_scatter_sample::Error>(())
//! ```
//!
//! A [`Walker`] draws random walks, and [`random_walk_encoding`] makes features of how often such walks return.

mod batch;
mod draw;
mod exits;
mod growing;
mod items;
mod loader;
mod negatives;
mod prefetch;
mod sample;
mod sampler;
mod seeds;
mod view;
mod walk_encoding;
mod walker;
mod zeros;

pub use batch::{HostBatch, TypedBatch};
pub use burn_scatter_graph::{Csr, Degree, EdgeSet, Error, Graph, NodeSet, SparseRows, Subgraph, Table};
pub use loader::Loader;
pub use prefetch::Batches;
pub use sample::{Block, Sample};
pub use sampler::Sampler;
pub use seeds::Seeds;
pub use view::Degrees;
pub use walk_encoding::random_walk_encoding;
pub use walker::Walker;
