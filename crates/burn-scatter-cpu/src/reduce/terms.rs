//! Where the elements of a sorted reduction come from.

use super::reducer::pick;
use super::{Adjacency, Geometry, Weights};
use crate::blocks::cover;
use crate::loader::{Loader, Plain};
use crate::number::{Element, Holds, Number};
use crate::simd::{FAR_LOOKAHEAD, announce, is_distant, is_far, prefetch};

/// A run of columns, within one head, of one output row.
#[derive(Clone, Copy)]
pub struct Place {
    pub plane: usize,
    pub slot: usize,
    pub head: usize,
    pub column: usize,
}

pub trait Terms<A>: Copy + Sync {
    fn heads(&self) -> usize;

    /// Compiles and runs `body` for the instruction sets that suit these terms.
    #[inline(always)]
    fn dispatch<R>(&self, body: impl FnOnce() -> R) -> R {
        Plain.dispatch(body)
    }

    /// The row that each sorted position comes from.
    fn rows(&self) -> &[u32];

    /// Whether [`Self::announce`] is worth its instructions.
    fn is_far(&self) -> bool {
        false
    }

    /// Starts what [`Self::get`] will read long after this position on its way from main memory.
    #[inline(always)]
    fn announce(&self, _: Place, _position: usize) {}

    /// Prefetches what [`Self::get`] will read of this row.
    fn prefetch<const N: usize>(&self, place: Place, row: u32);

    /// The `N` elements that a sorted position contributes. Those past its head mean nothing.
    fn get<const N: usize>(&self, place: Place, position: usize, row: u32) -> [A; N];
}

/// What multiplies the rows.
pub trait Weigh<A>: Copy + Sync {
    fn heads(&self) -> usize;
    fn is_distant(&self) -> bool;
    fn announce(&self, position: usize);
    fn get(&self, position: usize, head: usize) -> A;
}

#[derive(Clone, Copy)]
pub struct Unweighted;

impl<A: Number> Weigh<A> for Unweighted {
    #[inline(always)]
    fn heads(&self) -> usize {
        1
    }

    fn is_distant(&self) -> bool {
        false
    }

    #[inline(always)]
    fn announce(&self, _: usize) {}

    #[inline(always)]
    fn get(&self, _: usize, _: usize) -> A {
        A::ONE
    }
}

/// Typed [`Weights`].
#[derive(Clone, Copy)]
pub struct Weighted<'a, T> {
    values: &'a [T],
    order: &'a [u32],
    heads: usize,
}

impl<'a, T: Element> Weighted<'a, T> {
    pub fn new(weights: Weights<'a>, edges: Adjacency<'a>) -> Self {
        Self { values: weights.values.cast(), order: edges.sorted.order, heads: weights.heads }
    }
}

impl<T: Element, A: Holds<T>> Weigh<A> for Weighted<'_, T> {
    #[inline(always)]
    fn heads(&self) -> usize {
        self.heads
    }

    fn is_distant(&self) -> bool {
        is_distant(self.values)
    }

    #[inline(always)]
    fn announce(&self, position: usize) {
        announce(self.values, self.order[position] as usize * self.heads);
    }

    #[inline(always)]
    fn get(&self, position: usize, head: usize) -> A {
        A::load(self.values[self.order[position] as usize * self.heads + head])
    }
}

/// Rows of a source.
#[derive(Clone, Copy)]
pub struct Rows<'a, T, L, W> {
    pub loader: L,
    pub src: &'a [T],
    pub geometry: Geometry,
    pub peers: &'a [u32],
    pub weights: W,
}

impl<T, L, W> Rows<'_, T, L, W> {
    #[inline(always)]
    fn start(&self, place: Place, row: u32) -> usize {
        place.plane * self.geometry.rows * self.geometry.width + place.column + row as usize * self.geometry.width
    }
}

impl<T: Element, A: Holds<T>, L: Loader, W: Weigh<A>> Terms<A> for Rows<'_, T, L, W> {
    #[inline(always)]
    fn heads(&self) -> usize {
        self.weights.heads()
    }

    #[inline(always)]
    fn dispatch<R>(&self, body: impl FnOnce() -> R) -> R {
        self.loader.dispatch(body)
    }

    #[inline(always)]
    fn rows(&self) -> &[u32] {
        self.peers
    }

    #[inline(always)]
    fn is_far(&self) -> bool {
        is_far(self.src) || self.weights.is_distant()
    }

    #[inline(always)]
    fn announce(&self, place: Place, position: usize) {
        if let Some(&far) = self.peers.get(position + FAR_LOOKAHEAD) {
            announce(self.src, self.start(place, far));
            self.weights.announce(position + FAR_LOOKAHEAD);
        }
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, place: Place, row: u32) {
        prefetch(self.src, self.start(place, row), N);
    }

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize, row: u32) -> [A; N] {
        let mut terms: [A; N] = self.loader.load(&cover(self.src, self.start(place, row)));
        let weight = self.weights.get(position, place.head);
        for term in &mut terms {
            *term = term.times(weight);
        }
        terms
    }
}

/// The receivers' shares of a gradient, where the sender's message was their extremum.
#[derive(Clone, Copy)]
pub struct GatedRows<'a, T, W> {
    pub x: &'a [T],
    pub extrema: &'a [T],
    pub shares: &'a [T],
    pub width: usize,
    pub peers: &'a [u32],
    pub weights: W,
}

impl<T: Element + Number, W: Weigh<T>> Terms<T> for GatedRows<'_, T, W> {
    #[inline(always)]
    fn heads(&self) -> usize {
        self.weights.heads()
    }

    #[inline(always)]
    fn rows(&self) -> &[u32] {
        self.peers
    }

    #[inline(always)]
    fn is_far(&self) -> bool {
        self.weights.is_distant()
    }

    #[inline(always)]
    fn announce(&self, _: Place, position: usize) {
        if position + FAR_LOOKAHEAD < self.peers.len() {
            self.weights.announce(position + FAR_LOOKAHEAD);
        }
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, place: Place, row: u32) {
        let start = row as usize * self.width + place.column;
        prefetch(self.extrema, start, N);
        prefetch(self.shares, start, N);
    }

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize, row: u32) -> [T; N] {
        let start = row as usize * self.width + place.column;
        let x = cover::<T, N>(self.x, place.slot * self.width + place.column);
        let (extrema, shares) = (cover::<T, N>(self.extrema, start), cover::<T, N>(self.shares, start));
        let weight = self.weights.get(position, place.head);
        let mut terms = [T::ZERO; N];
        for lane in 0..N {
            let won = x[lane].times(weight) == extrema[lane];
            terms[lane] = pick(won, shares[lane].times(weight), T::ZERO);
        }
        terms
    }
}
