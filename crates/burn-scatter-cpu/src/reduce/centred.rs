//! Sums rows that are measured from the centres of their slots.

use burn_scatter_core::{Centring, Geometry, Spec};

use super::Sorted;
use super::finish::Output;
use super::reducer::Sum;
use super::sorted::{self, Batch, PIECE};
use super::terms::{Place, Terms};
use crate::OutBuffer;
use crate::blocks::{block_starts, cover, put_cover, with_cover};
use crate::centre::{STAGED, Tables};
use crate::elementary::Real;
use crate::loader::{Loader, Plain};
use crate::number::{Element, Holds};
use crate::simd::{LOOKAHEAD, prefetch, vectorized};
use crate::values::{Values, with_type};

/// The sum or mean, in each slot, of its rows of `src` as [`centre`](crate::centre) would give them.
pub fn centred_reduce(
    spec: Spec,
    src: Values,
    centring: Centring<Values>,
    sorted: Sorted,
    out: OutBuffer,
    aux_values: OutBuffer,
) {
    if out.len() == 0 {
        return;
    }
    with_type!(wide_float T = src.dtype => {
        let (geometry, order, tables) = (spec.geometry, sorted.order, Tables::new(centring));
        let rows = CentredRows::<T, T> { src: src.cast(), geometry, order, tables, first_centre: 0 };
        let output = Output::new(spec, out, aux_values);
        sorted::reduce_with::<T, T, Sum>(&|batch, sums, _| rows.fold(batch, sums), sorted.offsets, output)
    })
}

#[derive(Clone, Copy)]
pub struct CentredRows<'a, T, A> {
    pub src: &'a [T],
    pub geometry: Geometry,
    pub order: &'a [u32],
    pub tables: Tables<'a, A>,
    /// The elements of whole tables that come before `tables`.
    pub first_centre: usize,
}

impl<T: Element, A: Real + Holds<T>> CentredRows<'_, T, A> {
    /// Sums the slots of up to [`PIECE`] rows.
    pub fn fold(self, batch: Batch, sums: &mut [A]) {
        let Batch { offsets, width, .. } = batch;
        let measure = with_cover!(N = width => Self::measure::<N>);
        let rows = |from: usize, to: usize| (offsets[to] - offsets[from]) as usize;
        let (mut terms, mut from) = (Vec::new(), 0);
        while from + 1 < offsets.len() {
            // A long slot ends a run, and comes back in pieces.
            let joins = |&slot: &usize| {
                rows(slot, slot + 1) <= PIECE && (slot == from || rows(from, slot + 1) * width <= STAGED)
            };
            let to = from + (from..offsets.len() - 1).take_while(joins).count();
            let run = Batch { first_slot: batch.first_slot + from, offsets: &offsets[from..=to], ..batch };
            let len = rows(from, to) * width;
            terms.resize(terms.len().max(len), A::ZERO);
            measure(self, run, &mut terms);
            vectorized!(self.tables.bend(&mut terms[..len]));
            let staged = Staged { terms: &terms, order: self.order, first_position: offsets[from] as usize, width };
            sorted::folder::<A, Sum, _>(&staged, width)(run, &mut sums[from * width..], &mut []);
            from = to.max(from + 1);
        }
    }

    fn measure<const N: usize>(self, run: Batch, terms: &mut [A]) {
        vectorized!({
            let Self { src, geometry, order, tables, first_centre } = self;
            let (Batch { plane, width, .. }, terms, mut staged) = (run, &mut *terms, 0);
            let start = |row: u32| (plane * geometry.rows + row as usize) * width;
            for (slot, bounds) in (run.first_slot..).zip(run.offsets.windows(2)) {
                let in_tables = (plane * geometry.slots + slot) * width - first_centre;
                let positions = bounds[0] as usize..bounds[1] as usize;
                for (position, &row) in positions.clone().zip(&order[positions]) {
                    let ahead = order.get(position + 2 * LOOKAHEAD).copied().unwrap_or(row);
                    for column in block_starts::<N>(if N <= 16 { N } else { width }) {
                        prefetch(src, start(ahead) + column, N);
                        let x = Plain.load(&cover(src, start(row) + column));
                        put_cover(tables.measure::<N>(x, in_tables + column), terms, staged + column);
                    }
                    staged += width;
                }
            }
        })
    }
}

/// The terms of consecutive sorted positions.
#[derive(Clone, Copy)]
struct Staged<'a, T> {
    terms: &'a [T],
    order: &'a [u32],
    first_position: usize,
    width: usize,
}

impl<T: Real> Terms<T> for Staged<'_, T> {
    fn heads(&self) -> usize {
        1
    }

    fn rows(&self) -> &[u32] {
        self.order
    }

    fn bytes(&self) -> usize {
        0
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, _: Place, _: usize, _: u32) {}

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize, _: u32) -> [T; N] {
        cover(self.terms, (position - self.first_position) * self.width + place.column)
    }
}
