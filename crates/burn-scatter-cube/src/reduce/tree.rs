//! Reduces any run of sorted positions in a bounded number of steps.
//!
//! Level `l` of the tree has a node for every aligned run of `64^l` positions. Only the nodes that
//! lie within one slot are computed. A run is then at most 126 nodes or rows of each level, taken
//! from left to right, so the order of combining is fixed.

use cubecl::prelude::*;

use super::reducer::{Reducer, combine, start};
use crate::centre::{Measure, centred};
use crate::index::count_below;

/// A node has 2 to this power children.
pub const FANOUT_BITS: usize = 6;

/// The number of nodes of each level.
pub fn level_lens(positions: usize) -> Vec<usize> {
    let lens = std::iter::successors(Some(positions), |len| Some(len >> FANOUT_BITS));
    lens.skip(1).take_while(|&len| len > 0).collect()
}

/// The sorted rows that are reduced. Widths count vectors.
#[derive(CubeLaunch, CubeType)]
pub struct Terms<T: Numeric, N: Size> {
    pub src: Box<[Vector<T, N>]>,
    pub neighbors: Box<[u32]>,
    pub order: Box<[u32]>,
    pub offsets: Box<[u32]>,
    pub weights: Box<[T]>,
    /// The two tensors of a [`Shaping`](super::Shaping).
    pub first_table: Box<[Vector<T, N>]>,
    pub second_table: Box<[Vector<T, N>]>,
    pub planes: usize,
    pub rows: usize,
    pub slots: usize,
    pub width: usize,
    pub positions: usize,
    /// The nodes of all levels, for one plane.
    pub nodes: usize,
    /// 0 without weights.
    pub heads: usize,
    /// 1 if a base joins every slot.
    pub included: usize,
    #[cube(comptime)]
    pub gated: bool,
    #[cube(comptime)]
    pub measure: Option<Measure>,
    #[cube(comptime)]
    pub reducer: Reducer,
}

#[cube]
impl<T: Numeric, N: Size> Terms<T, N> {
    pub fn slot_at(&self, position: usize) -> usize {
        count_below(&self.offsets, self.slots, position + 1) - 1
    }

    pub fn first(&self, slot: usize) -> usize {
        self.offsets[slot] as usize
    }

    /// The elements of a slot, with its base.
    pub fn count(&self, slot: usize) -> usize {
        self.first(slot + 1) - self.first(slot) + self.included
    }

    fn term<A: Numeric>(&self, plane: usize, slot: usize, column: usize, position: usize) -> Vector<A, N> {
        let at = (plane * self.rows + self.neighbors[position] as usize) * self.width + column;
        let mut value = Vector::<A, N>::cast_from(self.src[at]);
        let mut weight = Vector::<A, N>::cast_from(1u32);
        if self.heads > 0 {
            let head = column / (self.width / self.heads);
            weight = Vector::cast_from(self.weights[self.order[position] as usize * self.heads + head]);
            value *= weight;
        }
        if comptime!(self.gated) {
            let message = Vector::<A, N>::cast_from(self.first_table[slot * self.width + column]) * weight;
            let won = message.equal(&Vector::cast_from(self.second_table[at]));
            value = select_many(won, value, Vector::cast_from(0u32));
        }
        if comptime!(self.measure.is_some()) {
            let in_tables = (plane * self.slots + slot) * self.width + column;
            let measure = comptime!(self.measure.expect("the terms are centred"));
            value = Vector::cast_from(centred(self.src[at], &self.first_table, &self.second_table, in_tables, measure));
        }
        value
    }
}

/// Reduces the positions `from..to` of one slot, using the lowest `levels` levels of the tree. An
/// empty run gives 1 for a product and otherwise 0.
#[cube]
pub fn fold<T: Numeric, A: Numeric, N: Size>(
    terms: &Terms<T, N>,
    nodes: &[Vector<A, N>],
    node_aux: &[Vector<u32, N>],
    levels: usize,
    plane: usize,
    slot: usize,
    column: usize,
    from: usize,
    to: usize,
) -> (Vector<A, N>, Vector<u32, N>) {
    let reducer = comptime!(terms.reducer);
    let count = terms.count(slot);
    let mut value = Vector::<A, N>::cast_from(comptime!(u32::from(reducer == Reducer::Prod)).runtime());
    let mut aux = Vector::<u32, N>::new(0u32);
    let mut position = from;
    while position < to {
        let (bits, node) = longest_run(position, to, levels, terms.positions);
        let mut next_aux = aux;
        let next = if bits == 0 {
            let term = terms.term::<A>(plane, slot, column, position);
            let (started, started_aux) = start::<A, N>(term, terms.neighbors[position], count, reducer);
            next_aux = started_aux;
            started
        } else {
            let at = (plane * terms.nodes + node) * terms.width + column;
            if comptime!(reducer.keeps_aux()) {
                next_aux = node_aux[at];
            }
            nodes[at]
        };

        // Starting from the first element spares the identities, ±∞, which WGSL cannot write.
        let (combined, combined_aux) = combine::<A, N>(value, aux, next, next_aux, count, reducer);
        value = select(position == from, next, combined);
        aux = select(position == from, next_aux, combined_aux);
        position += 1usize << bits;
    }
    (value, aux)
}

/// The longest run from `position` that ends by `to` and has a node: the bits of its length, and that node. A
/// single position has no node.
#[cube]
pub fn longest_run(position: usize, to: usize, levels: usize, positions: usize) -> (usize, usize) {
    let mut bits = 0usize;
    let mut level_start = 0usize;
    let mut level_end = 0usize;
    while bits < levels * FANOUT_BITS && fits(position, to, bits + FANOUT_BITS) {
        bits += FANOUT_BITS;
        level_start = level_end;
        level_end += positions >> bits;
    }
    (bits, level_start + (position >> bits))
}

/// Whether an aligned run of `2^bits` positions starts at `position` and ends by `to`.
#[cube]
fn fits(position: usize, to: usize, bits: usize) -> bool {
    let len = 1usize << bits;
    position & (len - 1) == 0 && position + len <= to
}

/// Computes the nodes of `level`, which start at `level_start`, from the levels below.
#[cube(launch)]
pub fn build_level<T: Numeric, A: Numeric, N: Size>(
    terms: &Terms<T, N>,
    nodes: &mut [Vector<A, N>],
    node_aux: &mut [Vector<u32, N>],
    level: usize,
    level_start: usize,
    #[define(T, A)] _types: [ElemType; 2],
) {
    let bits = level * FANOUT_BITS;
    let level_len = terms.positions >> bits;
    let column = ABSOLUTE_POS % terms.width;
    let node = ABSOLUTE_POS / terms.width % level_len;
    let plane = ABSOLUTE_POS / terms.width / level_len;
    if plane < terms.planes {
        let from = node << bits;
        let to = (node + 1) << bits;
        let slot = terms.slot_at(from);
        if to <= terms.first(slot + 1) {
            let (value, aux) = fold::<T, A, N>(terms, &*nodes, &*node_aux, level - 1, plane, slot, column, from, to);
            let at = (plane * terms.nodes + level_start + node) * terms.width + column;
            nodes[at] = value;
            if comptime!(terms.reducer.keeps_aux()) {
                node_aux[at] = aux;
            }
        }
    }
}
