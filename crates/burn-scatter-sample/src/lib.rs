//! Neighbour sampling and random walks, for training on graphs that are too large to process at once.
//!
//! Depend on this crate to write a training loop over sampled batches. It does not depend on Burn or any other tensor
//! library. `burn-scatter-gnn` moves its batches to a Burn device.
//!
//! The [`Graph`] and its feature [`Table`]s stay in main memory. A [`Sampler`] draws the neighbourhoods of some *seed*
//! nodes, as one [`Block`] of edges for each layer of the model. A *fan-out* is the largest number of neighbours to
//! draw for one node. A [`Loader`] splits your training nodes or edges into batches, and samples each batch.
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
//! # Overview
//!
//! | Purpose | Items |
//! |---|---|
//! | Batches of nodes | [`Loader::nodes`] |
//! | Batches of edges with negatives, for link prediction | [`Loader::edges`] |
//! | Inference layer by layer | [`Loader::sweep`] |
//! | Several kinds of node and edge | [`Loader::nodes_of`], [`Loader::edges_of`], [`Loader::sweep_of`] |
//! | Sampling by weight or by time | [`Sampler::by_weight`], [`Sampler::most_recent`], [`Loader::with_times`] |
//! | A single sample, without a loader | [`Sampler::sample`], [`Seeds`], [`Sample`] |
//! | Random walks, as for DeepWalk and node2vec | [`Walker`] |
//! | Random-walk positional encodings | [`random_walk_encoding`] |
//!
//! The repository's `docs/large-graphs.md` shows how these work together with the layers.
//!
//! # Cargo features
//!
//! - `npy` lets a [`Table`] of features be a memory-mapped NumPy `.npy` file. It is off by default.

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
