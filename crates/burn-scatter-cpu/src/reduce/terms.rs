//! Where the elements of a sorted reduction come from.

use super::reducer::pick;
use super::{Adjacency, Geometry, Weights};
use crate::blocks::block;
use crate::loader::{Loader, Plain};
use crate::number::{Element, Holds, Number};
use crate::simd::{FAR_LOOKAHEAD, LOOKAHEAD, announce, is_distant, prefetch};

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

    /// The rows, if they have no weights and are near enough to need no prefetching.
    #[inline(always)]
    fn bare(&self) -> Option<Self> {
        None
    }

    /// Whether [`Self::prefetch`] is worth its instructions.
    fn is_distant(&self) -> bool;

    /// Prefetches what [`Self::get`] will read some positions later.
    fn prefetch<const N: usize>(&self, place: Place, position: usize);

    /// The `N` elements that a sorted position contributes, and the row that they come from.
    fn get<const N: usize>(&self, place: Place, position: usize) -> ([A; N], u32);
}

/// Typed [`Weights`], or none.
#[derive(Clone, Copy)]
pub struct WeightsOf<'a, T> {
    values: Option<&'a [T]>,
    heads: usize,
}

impl<'a, T: Element> WeightsOf<'a, T> {
    pub fn new(weights: Option<Weights<'a>>) -> Self {
        Self { values: weights.map(|weights| weights.values.cast()), heads: weights.map_or(1, |weights| weights.heads) }
    }

    #[inline(always)]
    fn get<A: Holds<T>>(&self, order: &[u32], position: usize, head: usize) -> A {
        match self.values {
            Some(values) if A::IS_FLOAT => A::load(values[order[position] as usize * self.heads + head]),
            _ => A::ONE,
        }
    }

    #[inline(always)]
    fn prefetch(&self, order: &[u32], position: usize) {
        if let (Some(values), Some(&edge)) = (self.values, order.get(position + LOOKAHEAD)) {
            prefetch(values, edge as usize * self.heads, 1);
        }
    }
}

/// Rows of a source, perhaps weighted.
#[derive(Clone, Copy)]
pub struct Rows<'a, T, L> {
    pub loader: L,
    pub src: &'a [T],
    pub geometry: Geometry,
    pub incoming: Adjacency<'a>,
    pub weights: WeightsOf<'a, T>,
}

impl<T, L> Rows<'_, T, L> {
    #[inline(always)]
    fn start(&self, place: Place, row: u32) -> usize {
        (place.plane * self.geometry.rows + row as usize) * self.geometry.width + place.column
    }
}

impl<T: Element, A: Holds<T>, L: Loader> Terms<A> for Rows<'_, T, L> {
    #[inline(always)]
    fn dispatch<R>(&self, body: impl FnOnce() -> R) -> R {
        self.loader.dispatch(body)
    }

    fn heads(&self) -> usize {
        self.weights.heads
    }

    #[inline(always)]
    fn bare(&self) -> Option<Self> {
        /// A bare loop is so short that the processor reads many rows ahead by itself.
        const NEAR_BYTES: usize = 2 << 20;
        let is_bare = self.weights.values.is_none() && size_of_val(self.src) <= NEAR_BYTES;
        is_bare.then_some(Self { weights: WeightsOf { values: None, heads: 1 }, ..*self })
    }

    fn is_distant(&self) -> bool {
        is_distant(self.src) || self.weights.values.is_some_and(is_distant)
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, place: Place, position: usize) {
        if let Some(&far) = self.incoming.peers.get(position + FAR_LOOKAHEAD) {
            announce(self.src, self.start(place, far));
            prefetch(self.src, self.start(place, self.incoming.peers[position + LOOKAHEAD]), N);
            self.weights.prefetch(self.incoming.sorted.order, position);
        }
    }

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize) -> ([A; N], u32) {
        let row = self.incoming.peers[position];
        let mut terms: [A; N] = self.loader.load(block(self.src, self.start(place, row)));
        let weight: A = self.weights.get(self.incoming.sorted.order, position, place.head);
        for term in &mut terms {
            *term = term.times(weight);
        }
        (terms, row)
    }
}

/// The receivers' shares of a gradient, where the sender's message was their extremum.
#[derive(Clone, Copy)]
pub struct GatedRows<'a, T> {
    pub x: &'a [T],
    pub extrema: &'a [T],
    pub shares: &'a [T],
    pub width: usize,
    pub outgoing: Adjacency<'a>,
    pub weights: WeightsOf<'a, T>,
}

impl<T: Element + Number + Holds<T>> Terms<T> for GatedRows<'_, T> {
    fn heads(&self) -> usize {
        self.weights.heads
    }

    fn is_distant(&self) -> bool {
        is_distant(self.shares)
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, place: Place, position: usize) {
        if let Some(&row) = self.outgoing.peers.get(position + LOOKAHEAD) {
            let start = row as usize * self.width + place.column;
            prefetch(self.extrema, start, N);
            prefetch(self.shares, start, N);
            self.weights.prefetch(self.outgoing.sorted.order, position);
        }
    }

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize) -> ([T; N], u32) {
        let row = self.outgoing.peers[position];
        let start = row as usize * self.width + place.column;
        let x = block::<T, N>(self.x, place.slot * self.width + place.column);
        let extrema = block::<T, N>(self.extrema, start);
        let shares = block::<T, N>(self.shares, start);
        let weight: T = self.weights.get(self.outgoing.sorted.order, position, place.head);
        let mut terms = [T::ZERO; N];
        for lane in 0..N {
            let won = x[lane].times(weight) == extrema[lane];
            terms[lane] = pick(won, shares[lane].times(weight), T::ZERO);
        }
        (terms, row)
    }
}
