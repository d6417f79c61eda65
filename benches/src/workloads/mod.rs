//! The Rust side of each row. Only the forms are timed, not the preparation before them.

mod nearest;
mod propagate;
mod scatter;
mod stock;

use anyhow::Result;
pub use nearest::*;
pub use propagate::*;
pub use scatter::*;

use crate::{Form, Inputs};

/// Prepares our form, and then stock Burn's where it has a right one.
pub type Workload = fn(Inputs) -> Result<Vec<Form>>;

/// The workload of a row in `comparison/rows.py`.
pub fn for_row(name: &str) -> Option<Workload> {
    Some(match name {
        "scatter_sum" | "scatter_small" => scatter_sum::<2>,
        "scatter_scalar" => scatter_sum::<1>,
        "scatter_max" => scatter_max,
        "scatter_max_train" => scatter_max_train,
        "segments_sum" | "segments_sum_one_hub" => segments_sum,
        "propagate_sum" | "propagate_hubs" | "propagate_sum_one_hub" => propagate_sum,
        "propagate_sum_train" => propagate_sum_train,
        "propagate_max_train" => propagate_max_train,
        "nearest_3d" | "nearest_64d" => nearest,
        _ => return None,
    })
}
