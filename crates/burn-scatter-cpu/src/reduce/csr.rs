//! A sorted index, as slices.

use crate::Values;

/// The result of [`sort`](crate::sort).
#[derive(Clone, Copy, Debug)]
pub struct Sorted<'a> {
    /// The rows, or edges, by slot.
    pub order: &'a [u32],
    /// Where each slot starts in `order`, and where the last ends.
    pub offsets: &'a [u32],
}

/// A graph in compressed sparse row form: its edges, sorted by one of their ends.
#[derive(Clone, Copy, Debug)]
pub struct Csr<'a> {
    /// The edges by that end.
    pub sorted: Sorted<'a>,
    /// Their other ends, in the same order.
    pub neighbors: &'a [u32],
}

/// A factor for each edge and head.
#[derive(Clone, Copy, Debug)]
pub struct Weights<'a> {
    /// `[edges, heads]`, in the edges' unsorted order.
    pub values: Values<'a>,
    /// How many equal parts a row has.
    pub heads: usize,
}
