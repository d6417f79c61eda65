//! Where the elements of a sorted reduction come from.

use super::reducer::pick;
use crate::blocks::cover;
use crate::loader::{Loader, Plain};
use crate::number::{Element, Holds, Number};
use crate::simd::{FAR_LOOKAHEAD, is_distant, prefetch, prefetch_far};
use crate::slabs::Rows;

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

    /// The widest block that reads nothing of another head or row, in rows of this width.
    fn reach(&self, width: usize) -> usize {
        width / self.heads()
    }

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

    /// The size of what is read at random.
    fn bytes(&self) -> usize;

    /// Starts what [`Self::get`] will read long after this position on its way from main memory.
    #[inline(always)]
    fn prefetch_far(&self, _: Place, _position: usize) {}

    /// Prefetches what [`Self::get`] will read for a later position.
    fn prefetch<const N: usize>(&self, place: Place, position: usize, row: u32);

    /// The `N` elements that a sorted position contributes. Those past its head mean nothing.
    fn get<const N: usize>(&self, place: Place, position: usize, row: u32) -> [A; N];
}

/// What multiplies the rows.
pub trait Weigh<A>: Copy + Sync {
    fn heads(&self) -> usize;

    /// The size of what is read at random.
    fn bytes(&self) -> usize {
        0
    }

    #[inline(always)]
    fn prefetch(&self, _position: usize) {}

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

    #[inline(always)]
    fn get<const N: usize>(&self, _: Place, _: usize) -> [A; N] {
        [A::ONE; N]
    }
}

/// A factor for each edge and head.
#[derive(Clone, Copy)]
pub struct Weighted<'a, T> {
    pub values: &'a [T],
    /// The edge at each sorted position, or nothing if the values are in that order.
    pub order: &'a [u32],
    pub heads: usize,
}

impl<T> Weighted<'_, T> {
    #[inline(always)]
    fn start(&self, position: usize) -> usize {
        self.order.get(position).map_or(position, |&edge| edge as usize) * self.heads
    }
}

impl<T: Element, A: Holds<T>> Weigh<A> for Weighted<'_, T> {
    #[inline(always)]
    fn heads(&self) -> usize {
        self.heads
    }

    fn bytes(&self) -> usize {
        self.order.len() * self.heads * size_of::<T>()
    }

    #[inline(always)]
    fn prefetch(&self, position: usize) {
        if is_distant(self.values)
            && let Some(&edge) = self.order.get(position)
        {
            prefetch(self.values, edge as usize * self.heads, 1)
        }
    }

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize) -> [A; N] {
        [A::load(self.values[self.start(position) + place.head]); N]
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

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize) -> [A; N] {
        let weights = cover::<T, N>(self.0.values, self.0.start(position) + place.column / WIDTH);
        let mut factors = [A::ZERO; N];
        for lane in 0..N {
            factors[lane] = A::load(weights[lane / WIDTH]);
        }
        factors
    }
}

/// The rows as a reduction reads them.
impl<T: Element> Rows<'_, T> {
    #[inline(always)]
    fn start(self, place: Place, row: usize) -> usize {
        place.column + row * self.stride
    }

    #[inline(always)]
    fn prefetch<const N: usize>(self, place: Place, row: u32) {
        prefetch(self.values, self.start(place, row as usize), N);
    }

    #[inline(always)]
    fn get<const N: usize>(self, place: Place, row: usize) -> [T; N] {
        cover(self.values, self.start(place, row))
    }
}

/// Rows of a source.
#[derive(Clone, Copy)]
pub struct Gathered<'a, T, L, W> {
    pub loader: L,
    pub src: Rows<'a, T>,
    /// The rows of a plane.
    pub rows: usize,
    pub neighbors: &'a [u32],
    pub weights: W,
}

impl<T: Element, A: Holds<T>, L: Loader, W: Weigh<A>> Terms<A> for Gathered<'_, T, L, W> {
    const READS_F32: bool = T::Number::IS_FLOAT && size_of::<T>() == size_of::<f32>();

    #[inline(always)]
    fn heads(&self) -> usize {
        self.weights.heads()
    }

    fn reach(&self, width: usize) -> usize {
        if self.heads() == 1 { self.src.stride } else { width / self.heads() }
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
        Self { src: Rows { values: &self.src.values[plane * self.rows * self.src.stride..], ..self.src }, ..*self }
    }

    #[inline(always)]
    fn bytes(&self) -> usize {
        self.rows * self.src.stride * size_of::<T>() + self.weights.bytes()
    }

    #[inline(always)]
    fn prefetch_far(&self, place: Place, position: usize) {
        if let Some(&far) = self.neighbors.get(position + FAR_LOOKAHEAD) {
            prefetch_far(self.src.values, self.src.start(place, far as usize));
        }
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, place: Place, position: usize, row: u32) {
        self.weights.prefetch(position);
        self.src.prefetch::<N>(place, row);
    }

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize, row: u32) -> [A; N] {
        let mut terms: [A; N] = self.loader.load(&self.src.get(place, row as usize));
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
    pub x: Rows<'a, T>,
    pub extrema: Rows<'a, T>,
    pub shares: Rows<'a, T>,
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
    fn bytes(&self) -> usize {
        2 * size_of_val(self.shares.values) + self.weights.bytes()
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, place: Place, position: usize, row: u32) {
        self.weights.prefetch(position);
        self.extrema.prefetch::<N>(place, row);
        self.shares.prefetch::<N>(place, row);
    }

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize, row: u32) -> [T; N] {
        let x = self.x.get::<N>(place, place.slot);
        let (extrema, shares) = (self.extrema.get::<N>(place, row as usize), self.shares.get::<N>(place, row as usize));
        let weights = self.weights.get::<N>(place, position);
        let mut terms = [T::ZERO; N];
        for lane in 0..N {
            let won = x[lane].times(weights[lane]) == extrema[lane];
            terms[lane] = pick(won, shares[lane].times(weights[lane]), T::ZERO);
        }
        terms
    }
}
