//! Lists of positions that need no check, as i32 tensors on the device that computes.

use burn::backend::Dispatch;
use burn::tensor::kind::Numeric;
use burn::tensor::{DType, Int, Tensor, TensorData};

use crate::backends::portable::Site;
use crate::ops::{Grouping, ScatterOps, Values};
use crate::primitives::Sort;

#[derive(Clone, Debug)]
pub struct Sorted {
    pub order: Tensor<1, Int>,
    pub offsets: Tensor<1, Int>,
}

/// The rows in the stable order of their slots, which are below `count`.
pub fn sort(slots: Tensor<1, Int>, count: usize) -> Sorted {
    let sorted = Sort::<Dispatch> { count, slots: slots.into_dispatch() }.run();
    Sorted { order: Tensor::from_dispatch(sorted.order), offsets: Tensor::from_dispatch(sorted.offsets) }
}

/// The rows of `table` at these places.
pub fn gather<const D: usize, K: Numeric>(table: Tensor<D, K>, places: Tensor<1, Int>) -> Tensor<D, K> {
    let wrap = if table.dtype().is_float() { Values::Float } else { Values::Int };
    let (Values::Float(rows) | Values::Int(rows)) =
        Dispatch::index_select(wrap(table.into_dispatch()), Grouping::unsorted(places.into_dispatch()), 0);
    Tensor::from_dispatch(rows)
}

/// Positions that are known to fit, as an i32 tensor on the site's worker.
pub fn upload(positions: impl Iterator<Item = usize>, site: &Site) -> Tensor<1, Int> {
    let positions: Vec<_> = positions.map(|position| position as i32).collect();
    let len = positions.len();
    Tensor::from_data(TensorData::new(positions, [len]), (&site.worker, DType::I32))
}
