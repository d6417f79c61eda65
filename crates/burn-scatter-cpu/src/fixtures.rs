//! Inputs that the tests of several kernels share.

use crate::cache::Cache;
use crate::slabs::SLAB_BYTES;
use crate::{Csr, Sorted, sort};

pub const NODES: usize = 200;
pub const EDGES: usize = 3000;

/// Heads and their widths: within a slab, across several, and with columns or heads left over.
pub const SHAPES: [[usize; 2]; 10] =
    [[1, 65], [1, 100], [1, 256], [2, 72], [3, 32], [4, 64], [5, 16], [7, 10], [9, 8], [70, 1]];

/// One that holds any of the tables whole, and one that holds a slab of each.
pub fn caches(tables: usize) -> [Cache; 2] {
    [usize::MAX, tables * NODES * SLAB_BYTES].map(|last| Cache { last, first: 32 << 10 })
}

/// Between −1 and 1, with all their digits, so that another order of a sum shows.
pub fn numbers(seed: usize, len: usize) -> Vec<f32> {
    (0..len).map(|at| ((at * at + seed) as f64 * seed as f64).sin() as f32).collect()
}

/// It has a hub, and nodes without edges.
pub struct Graph {
    pub senders: Vec<u32>,
    pub receivers: Vec<u32>,
    sorted: [Vec<u32>; 3],
}

impl Graph {
    pub fn new() -> Self {
        let senders: Vec<_> = (0..EDGES).map(|edge| (edge * 7 % NODES) as u32).collect();
        let receivers = (0..EDGES).map(|edge| if edge % 4 == 0 { 5 } else { (edge * edge / 3 % 197) as u32 });
        let receivers: Vec<_> = receivers.collect();
        let (order, offsets) = sort(&receivers, NODES);
        let neighbors = order.iter().map(|&edge| senders[edge as usize]).collect();
        Self { senders, receivers, sorted: [order, offsets, neighbors] }
    }

    pub fn incoming(&self) -> Csr<'_> {
        let [order, offsets, neighbors] = &self.sorted;
        Csr { sorted: Sorted { order, offsets }, neighbors }
    }
}
