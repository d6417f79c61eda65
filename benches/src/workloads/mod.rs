//! The Rust side of each row. Only the forms are timed, not the preparation before them.

mod edges;
mod embedding;
mod forces;
mod nearest;
mod propagate;
mod real_size;
mod sampling;
mod scatter;
mod stock;
mod stock_gcn;
mod training;
mod updates;

use anyhow::Result;
pub use edges::*;
pub use embedding::*;
pub use forces::*;
pub use nearest::*;
pub use propagate::*;
pub use real_size::*;
pub use sampling::*;
pub use scatter::*;
pub use training::*;
pub use updates::*;

use crate::{Form, Inputs};

/// Prepares our form, and then stock Burn's where it has a right one.
pub type Workload = fn(Inputs) -> Result<Vec<Form>>;

/// The workload of a row in `comparison/rows.py`, or of a cell in `comparison/cells.py`, whose name starts with it.
pub fn for_row(name: &str) -> Option<Workload> {
    Some(match name.split('/').next()? {
        "scatter_sum" | "scatter_small" | "scatter_last_dim" => scatter_sum::<2>,
        "scatter_scalar" => scatter_sum::<1>,
        "scatter_max" => scatter_max,
        "scatter_max_train" => scatter_max_train,
        "add_in_place" => add_in_place,
        "segments_sum" | "segments_sum_one_hub" => segments_sum,
        "propagate_sum" | "propagate_wide" | "propagate_f16" | "propagate_hubs" | "propagate_sum_one_hub" => {
            propagate_sum
        }
        "propagate_sum_train" => propagate_sum_train,
        "propagate_max_train" => propagate_max_train,
        "edge_softmax" => edge_softmax,
        "nearest_3d" | "nearest_64d" => nearest,
        "moving_average_square" => moving_average_square,
        "adam" => adam,
        "sparse_adam" | "sparse_adam_10x" => sparse_adam,
        "gcn_cora" => gcn_cora,
        "gat_cora" => gat_cora,
        "gin_batch" => gin_batch,
        "sage_arxiv" | "sage_communities" => sage_arxiv,
        "gcn_arxiv" => gcn_arxiv,
        "gat_arxiv" => gat_arxiv,
        "sage_arxiv_infer" => sage_arxiv_infer,
        "gine_train" => gine_train,
        "gatv2_train" => gatv2_train,
        "transformer_train" => transformer_train,
        "pna_train" => pna_train,
        "rgcn_train" => rgcn_train,
        "edgeconv_train" => edgeconv_train,
        "radius_periodic" => radius_periodic,
        "graph_attention_train" => graph_attention_train,
        "painn_train" => painn_train,
        "sample_batch" => sample_batch,
        "typed_batch" => typed_batch,
        "sage_sampled" => sage_sampled,
        _ => return None,
    })
}
