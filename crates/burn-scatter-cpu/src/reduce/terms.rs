//! Where the elements of a sorted reduction come from.

use burn_scatter_core::Geometry;

use super::reducer::pick;
use super::{Csr, Weights};
use crate::blocks::cover;
use crate::loader::{Loader, Plain};
use crate::number::{Element, Holds, Number};
use crate::simd::{Distance, FAR_LOOKAHEAD, is_distant, prefetch, prefetch_far};

/// A run of columns, within one head, of one output row.
#[derive(Clone, Copy)]
pub struct Place {
    pub slot: usize,
    pub head: usize,
    pub column: usize,
}

pub trait Terms<A>: Copy + Sync {
    const READS_F32: bool = false;

    fn heads(&self) -> usize;

    /// Compiles and runs `body` for the instruction sets that suit these terms.
    #[inline(always)]
    fn dispatch<R>(&self, body: impl FnOnce() -> R) -> R {
        Plain.dispatch(body)
    }

    /// The row that each sorted position comes from.
    fn rows(&self) -> &[u32];

    /// The terms of one plane.
    fn of_plane(&self, _plane: usize) -> Self {
        *self
    }

    /// Far if [`Self::prefetch_far`] is worth its instructions.
    fn distance(&self) -> Distance;

    /// Starts what [`Self::get`] will read long after this position on its way from main memory.
    #[inline(always)]
    fn prefetch_far(&self, _: Place, _position: usize) {}

    /// Prefetches what [`Self::get`] will read of this row.
    fn prefetch<const N: usize>(&self, place: Place, row: u32);

    /// The `N` elements that a sorted position contributes. Those past its head mean nothing.
    fn get<const N: usize>(&self, place: Place, position: usize, row: u32) -> [A; N];
}

/// What multiplies the rows.
pub trait Weigh<A>: Copy + Sync {
    fn heads(&self) -> usize;
    fn is_distant(&self) -> bool;
    fn prefetch_far(&self, position: usize);
    /// The factors of a block.
    fn get<const N: usize>(&self, place: Place, position: usize) -> [A; N];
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
    fn prefetch_far(&self, _: usize) {}

    #[inline(always)]
    fn get<const N: usize>(&self, _: Place, _: usize) -> [A; N] {
        [A::ONE; N]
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
    pub fn new(weights: Weights<'a>, edges: Csr<'a>) -> Self {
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
    fn prefetch_far(&self, position: usize) {
        prefetch_far(self.values, self.order[position] as usize * self.heads);
    }

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize) -> [A; N] {
        [A::load(self.values[self.order[position] as usize * self.heads + place.head]); N]
    }
}

/// Weights for heads of `WIDTH` columns. A block holds several, so they count as one.
#[derive(Clone, Copy)]
pub struct NarrowHeads<'a, T, const WIDTH: usize>(pub Weighted<'a, T>);

impl<T: Element, A: Holds<T>, const WIDTH: usize> Weigh<A> for NarrowHeads<'_, T, WIDTH> {
    #[inline(always)]
    fn heads(&self) -> usize {
        1
    }

    fn is_distant(&self) -> bool {
        is_distant(self.0.values)
    }

    #[inline(always)]
    fn prefetch_far(&self, position: usize) {
        Weigh::<A>::prefetch_far(&self.0, position)
    }

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize) -> [A; N] {
        let Weighted { values, order, heads } = self.0;
        let weights = cover::<T, N>(values, order[position] as usize * heads + place.column / WIDTH);
        let mut factors = [A::ZERO; N];
        for lane in 0..N {
            factors[lane] = A::load(weights[lane / WIDTH]);
        }
        factors
    }
}

/// Rows of a source.
#[derive(Clone, Copy)]
pub struct Gathered<'a, T, L, W> {
    pub loader: L,
    pub src: &'a [T],
    pub geometry: Geometry,
    pub neighbors: &'a [u32],
    pub weights: W,
}

impl<T, L, W> Gathered<'_, T, L, W> {
    #[inline(always)]
    fn start(&self, place: Place, row: u32) -> usize {
        place.column + row as usize * self.geometry.width
    }
}

impl<T: Element, A: Holds<T>, L: Loader, W: Weigh<A>> Terms<A> for Gathered<'_, T, L, W> {
    const READS_F32: bool = T::Number::IS_FLOAT && size_of::<T>() == size_of::<f32>();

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
        self.neighbors
    }

    /// The last block of a row may reach into the next plane.
    fn of_plane(&self, plane: usize) -> Self {
        Self { src: &self.src[plane * self.geometry.rows * self.geometry.width..], ..*self }
    }

    #[inline(always)]
    fn distance(&self) -> Distance {
        let plane = &self.src[..self.geometry.rows * self.geometry.width];
        if self.weights.is_distant() { Distance::Far } else { Distance::of(plane) }
    }

    #[inline(always)]
    fn prefetch_far(&self, place: Place, position: usize) {
        if let Some(&far) = self.neighbors.get(position + FAR_LOOKAHEAD) {
            prefetch_far(self.src, self.start(place, far));
            self.weights.prefetch_far(position + FAR_LOOKAHEAD);
        }
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, place: Place, row: u32) {
        prefetch(self.src, self.start(place, row), N);
    }

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize, row: u32) -> [A; N] {
        let mut terms: [A; N] = self.loader.load(&cover(self.src, self.start(place, row)));
        let weights = self.weights.get::<N>(place, position);
        for lane in 0..N {
            terms[lane] = terms[lane].times(weights[lane]);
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
    pub neighbors: &'a [u32],
    pub weights: W,
}

impl<T: Element + Number, W: Weigh<T>> Terms<T> for GatedRows<'_, T, W> {
    #[inline(always)]
    fn heads(&self) -> usize {
        self.weights.heads()
    }

    #[inline(always)]
    fn rows(&self) -> &[u32] {
        self.neighbors
    }

    #[inline(always)]
    fn distance(&self) -> Distance {
        if self.weights.is_distant() { Distance::Far } else { Distance::of(self.shares) }
    }

    #[inline(always)]
    fn prefetch_far(&self, _: Place, position: usize) {
        if position + FAR_LOOKAHEAD < self.neighbors.len() {
            self.weights.prefetch_far(position + FAR_LOOKAHEAD);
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
        let weights = self.weights.get::<N>(place, position);
        let mut terms = [T::ZERO; N];
        for lane in 0..N {
            let won = x[lane].times(weights[lane]) == extrema[lane];
            terms[lane] = pick(won, shares[lane].times(weights[lane]), T::ZERO);
        }
        terms
    }
}
