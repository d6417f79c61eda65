//! Sums rows that are measured from the centres of their slots.

use super::finish::Output;
use super::reducer::Sum;
use super::sorted::{self, Batch, PIECE};
use super::terms::{Place, Terms};
use super::{Geometry, Sorted, Spec};
use crate::Room;
use crate::blocks::{block, with_block};
use crate::centre::{Centring, Tables};
use crate::elementary::Real;
use crate::simd::{FAR_LOOKAHEAD, LOOKAHEAD, announce, prefetch, vectorized};
use crate::values::{Values, with_type};

/// The elements that are measured before any is summed, unless one slot has more.
const STAGED: usize = 4096;

/// The sum or mean, in each slot, of its rows of `src` as [`centre`](crate::centre) would give them.
pub fn centred_reduce(spec: Spec, src: Values, centring: Centring<Values>, sorted: Sorted, out: Room, notes: Room) {
    if out.len() == 0 {
        return;
    }
    with_type!(wide_float T = src.dtype => {
        let rows = CentredRows::<T> { src: src.cast(), geometry: spec.geometry, order: sorted.order, tables: centring.tables() };
        let fold = with_block!(N = spec.geometry.width => CentredRows::fold::<N>);
        let output = Output::new(spec, out, notes);
        sorted::reduce_with::<T, T, Sum>(&|batch, sums, _| fold(rows, batch, sums), sorted.offsets, output)
    })
}

#[derive(Clone, Copy)]
struct CentredRows<'a, T> {
    src: &'a [T],
    geometry: Geometry,
    order: &'a [u32],
    tables: Tables<'a, T>,
}

impl<T: Real> CentredRows<'_, T> {
    fn fold<const N: usize>(self, batch: Batch, sums: &mut [T]) {
        let Batch { offsets, width, .. } = batch;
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
            terms.resize(terms.len().max(len), T::ZERO);
            vectorized!(match width {
                1 if N == 1 => self.measure::<N>(run, 1, &mut terms[..len]),
                _ => self.measure::<N>(run, width, &mut terms[..len]),
            });
            self.tables.bend(&mut terms[..len]);
            let staged = Staged { terms: &terms, first_position: offsets[from] as usize, width };
            sorted::fold::<T, Sum, N>(&staged, run, &mut sums[from * width..], &mut []);
            from = to.max(from + 1);
        }
    }

    #[inline(always)]
    fn measure<const N: usize>(self, run: Batch, width: usize, terms: &mut [T]) {
        let Self { src, geometry, order, tables } = self;
        let start = |row: u32| (run.plane * geometry.rows + row as usize) * width;
        let mut terms = terms.chunks_exact_mut(width);
        for (slot, bounds) in (run.first_slot..).zip(run.offsets.windows(2)) {
            let in_tables = (run.plane * geometry.slots + slot) * width;
            for (position, terms) in (bounds[0] as usize..bounds[1] as usize).zip(&mut terms) {
                if let Some(&far) = order.get(position + FAR_LOOKAHEAD) {
                    announce(src, start(far));
                    prefetch(src, start(order[position + LOOKAHEAD]), width);
                }
                tables.measure::<N>(&src[start(order[position])..], in_tables, terms);
            }
        }
    }
}

/// The terms of consecutive sorted positions.
#[derive(Clone, Copy)]
struct Staged<'a, T> {
    terms: &'a [T],
    first_position: usize,
    width: usize,
}

impl<T: Real> Terms<T> for Staged<'_, T> {
    fn heads(&self) -> usize {
        1
    }

    fn is_distant(&self) -> bool {
        false
    }

    #[inline(always)]
    fn prefetch<const N: usize>(&self, _: Place, _: usize) {}

    #[inline(always)]
    fn get<const N: usize>(&self, place: Place, position: usize) -> ([T; N], u32) {
        (*block(self.terms, (position - self.first_position) * self.width + place.column), 0)
    }
}
