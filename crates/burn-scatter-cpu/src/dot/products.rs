//! The dot products of a run of edges.
//!
//! Their terms are written to a buffer in the first-level cache, and summed there many at a time. A head is summed
//! pairwise within each slab's columns, and those sums are added in turn, so that cutting it into slabs changes no bit.

use super::sums::{PAIRS, RUN, sum, sum_pairwise};
use crate::blocks::{cover, with_cover};
use crate::cache::Cache;
use crate::loader::{Loader, Plain};
use crate::number::{Element, Number};
use crate::pool::Block;
use crate::simd::{PREFETCHED_BYTES, is_distant, prefetch, vectorized};
use crate::slabs::{Rows, SLAB_BYTES};

/// The terms that exist at once, unless one edge has more.
const BUFFER: usize = 4096;

#[derive(Clone, Copy)]
pub struct Products<'a, T> {
    pub heads: usize,
    pub width: usize,
    /// The senders' rows, and the receivers'.
    pub rows: [Rows<'a, T>; 2],
    /// The ends from the first edge on. They may go on past the last, for prefetching.
    pub ends: [&'a [u32]; 2],
    /// Whether the receivers come in order, and need no prefetching.
    pub is_sorted: bool,
    /// The edges' weights and the receivers' extrema: only a column in which the message was the extremum counts.
    pub gate: Option<[&'a [T]; 2]>,
}

/// A block of a row.
struct Place<A, const N: usize> {
    head: usize,
    column: usize,
    /// Zero in the lanes that are past the head's end.
    keeps: [A; N],
}

impl<T: Element> Products<'_, T> {
    /// Adds to `sums`, which is `[edges, heads]`.
    pub fn add(self, sums: &mut [T::Number]) {
        let Self { heads, width, gate, .. } = self;
        if width == 0 {
            return;
        }
        let part = width.next_power_of_two().clamp(8, SLAB_BYTES / size_of::<T>());
        // Without padding or a gate, a block may hold several heads.
        let is_plain = width.is_multiple_of(part) && gate.is_none();
        let len = if is_plain { 1 << (heads * width).trailing_zeros() } else { part };
        match is_plain {
            true => with_cover!(N = len => self.add_in::<N, true>(part, sums), 32 32, 16 16, 0 8),
            false => with_cover!(N = len => self.add_in::<N, false>(part, sums), 16 16, 0 8),
        }
    }

    fn add_in<const N: usize, const PLAIN: bool>(self, part: usize, sums: &mut [T::Number]) {
        let (Self { heads, width, rows: [x, _], is_sorted, .. }, padded) = (self, self.width.next_multiple_of(part));
        let place = |at: usize| {
            let (head, within) = (at / padded, at % padded);
            let keeps = std::array::from_fn(|lane| if within + lane < width { Number::ONE } else { Number::ZERO });
            Place::<T::Number, N> { head, column: head * width + if within < width { within } else { 0 }, keeps }
        };
        let places: Vec<_> = (0..heads * padded).step_by(N).map(place).collect();
        let read = heads * width * size_of::<T>() * if is_sorted { 1 } else { 2 };
        let (batch, lookahead) =
            ((BUFFER / (heads * padded)).max(1), Cache::get().lookahead(size_of_val(x.values), read));
        let mut block = Block::stale((batch * heads * padded + 2 * PAIRS) * size_of::<T::Number>());
        let terms = bytemuck::cast_slice_mut::<_, T::Number>(&mut block);
        vectorized!(for (first, sums) in (0..).step_by(batch).zip(sums.chunks_mut(batch * heads)) {
            let (blocks, ahead) = (terms[..sums.len() * padded].as_chunks_mut().0, [first, lookahead]);
            // With one block to a row, as in a slab, nothing is left of the loop over them.
            match &places[..] {
                [place] => self.multiply::<N, PLAIN>(ahead, std::slice::from_ref(place), blocks),
                places => self.multiply::<N, PLAIN>(ahead, places, blocks),
            }
            add_parts(terms, [part, padded / part], width > RUN, sums)
        })
    }

    /// Writes the terms of the edges from `first` on.
    #[inline(always)]
    fn multiply<const N: usize, const PLAIN: bool>(
        self,
        [first, lookahead]: [usize; 2],
        places: &[Place<T::Number, N>],
        terms: &mut [[T::Number; N]],
    ) {
        let Self { heads, width, rows: [x, y], ends: [senders, receivers], is_sorted, gate, .. } = self;
        let later =
            |ends: &'_ [u32], is_fetched: bool| if is_fetched { ends.len().min(first + lookahead) } else { ends.len() };
        let later_senders = &senders[later(senders, is_distant(x.values))..];
        let later_receivers = &receivers[later(receivers, !is_sorted && is_distant(y.values))..];
        for (at, terms) in terms.chunks_exact_mut(places.len()).enumerate() {
            let starts = [senders[first + at] as usize * x.stride, receivers[first + at] as usize * y.stride];
            let fetch = |column: usize, len: usize| {
                if let Some(&row) = later_senders.get(at) {
                    prefetch(x.values, row as usize * x.stride + column, len)
                }
                if let Some(&row) = later_receivers.get(at) {
                    prefetch(y.values, row as usize * y.stride + column, len)
                }
            };
            // A long row is asked for a block at a time between the loads, which is twice as fast as all at once.
            let is_by_block = places.len() == 1 || heads * width * size_of::<T>() > PREFETCHED_BYTES;
            if !is_by_block {
                // The last block may reach past the row.
                fetch(0, (heads - 1) * width + if PLAIN { width } else { width.next_multiple_of(N) });
            }
            for (terms, Place { head, column, keeps }) in terms.iter_mut().zip(places) {
                if is_by_block {
                    fetch(*column, N);
                }
                let sent = cover::<T, N>(x.values, starts[0] + column);
                let mut products = times(&sent, &cover(y.values, starts[1] + column));
                if !PLAIN {
                    for lane in 0..N {
                        products[lane] = if keeps[lane] == Number::ZERO { Number::ZERO } else { products[lane] };
                    }
                }
                *terms = products;
                if !PLAIN && let Some([weights, extrema]) = gate {
                    let messages = times(&sent, &[weights[(first + at) * heads + head]; N]);
                    let extrema: [T::Number; N] = Plain.load(&cover(extrema, starts[1] + column));
                    for lane in 0..N {
                        products[lane] = if messages[lane] == extrema[lane] { products[lane] } else { Number::ZERO };
                    }
                    *terms = products;
                }
            }
        }
    }
}

#[inline(always)]
fn times<T: Element, const N: usize>(a: &[T; N], b: &[T; N]) -> [T::Number; N] {
    let [mut a, b]: [[T::Number; N]; 2] = [Plain.load(a), Plain.load(b)];
    for lane in 0..N {
        a[lane] = a[lane].times(b[lane]);
    }
    a
}

/// Adds to each sum its `parts` runs of `part` terms.
#[inline(never)]
fn add_parts<A: Number>(terms: &mut [A], [part, parts]: [usize; 2], are_many: bool, sums: &mut [A]) {
    vectorized!({
        sum_pairwise(terms, sums.len() * parts, part);
        if parts == 1 {
            return sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum = sum.plus(*term));
        }
        for (total, parts) in sums.iter_mut().zip(terms.chunks_exact(parts)) {
            *total = match are_many {
                true => total.plus(sum(parts)),
                false => parts.iter().fold(*total, |total, &part| total.plus(part)),
            };
        }
    })
}
