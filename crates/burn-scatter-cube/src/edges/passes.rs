//! The launches of a kernel that reduces edges: one for each level of the [tree](crate::reduce::tree), and the last
//! for the slots.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::index::count_below;
use crate::launch::{buffer, len};
use crate::reduce::tree::{FANOUT_BITS, level_lens};

/// Edges, sorted by one end.
#[derive(Clone, Copy, Debug)]
pub struct Csr<'a> {
    /// The edges by that end.
    pub order: &'a CubeTensor,
    /// Where each node starts in `order`, and where the last ends.
    pub offsets: &'a CubeTensor,
    /// Their other ends, in the same order.
    pub neighbors: &'a CubeTensor,
}

impl Csr<'_> {
    pub(super) fn nodes(self) -> usize {
        level_lens(len(self.order)).iter().sum()
    }

    /// Each pass, with the number of its nodes or slots.
    pub(super) fn passes(self) -> impl Iterator<Item = (PassLaunch, usize)> {
        let (slots, positions) = (len(self.offsets) - 1, len(self.order));
        let lens = level_lens(positions);
        (0..=lens.len()).map(move |levels| {
            let (count, is_last) = (lens.get(levels).copied().unwrap_or(slots), levels == lens.len());
            let [order, offsets, neighbors] = [self.order, self.offsets, self.neighbors].map(buffer);
            let first = lens[..levels].iter().sum();
            (PassLaunch::new(order, offsets, neighbors, slots, positions, levels, first, count, is_last.into()), count)
        })
    }
}

#[derive(CubeLaunch, CubeType)]
pub struct Pass {
    pub order: Box<[u32]>,
    pub offsets: Box<[u32]>,
    pub neighbors: Box<[u32]>,
    pub slots: usize,
    pub positions: usize,
    /// The levels that earlier passes built.
    pub levels: usize,
    /// The first node that this pass builds.
    pub first: usize,
    pub count: usize,
    pub is_last: u32,
}

#[cube]
impl Pass {
    /// The slot and the positions of a node or slot of this pass. A node that spans several slots has no positions.
    pub fn share(&self, number: usize) -> (usize, usize, usize) {
        let bits = (self.levels + 1) * FANOUT_BITS;
        let mut slot = number;
        if self.is_last == 0 {
            slot = count_below(&self.offsets, self.slots, (number << bits) + 1) - 1;
        }
        let mut from = self.offsets[slot] as usize;
        let mut to = self.offsets[slot + 1] as usize;
        if self.is_last == 0 {
            from = number << bits;
            to = select((number + 1) << bits <= to, (number + 1) << bits, from);
        }
        (slot, from, to)
    }
}
