//! A softmax of narrow rows, which reads them twice in their own order and subtracts no maximum.
//!
//! A value other than −∞ that lies outside `BOUNDS` sends the whole call to the centred kernel, which may round
//! differently.

use std::ops::Range;

use burn_scatter_core::Geometry;

use super::direct;
use crate::blocks::{block, cover, put_cover, with_cover};
use crate::cache::Cache;
use crate::centre::STAGED;
use crate::elementary::normal_exp;
use crate::loader::{load_all, store_all};
use crate::number::{Element, Holds};
use crate::parallel::{self, NARROWEST_WORK};
use crate::simd::{is_distant, prefetch, vectorized};
use crate::{OutBuffer, zeros};

const WIDEST_ROW: usize = 16;

/// Between these, every exponential is a normal f32, and so is the sum of 2³² of them.
const BOUNDS: [f32; 2] = [-80.0, 60.0];

pub fn suits(geometry: Geometry) -> bool {
    geometry.planes == 1 && geometry.width <= WIDEST_ROW && geometry.slots <= geometry.rows
}

/// Fills `out` and returns true, or leaves it untouched if a value other than −∞ is out of [`BOUNDS`].
pub fn softmax<T: Element>(geometry: Geometry, src: &[T], slots: &[u32], out: &mut [u8]) -> bool
where
    f32: Holds<T>,
{
    let rows = Logits { geometry, src, slots };
    with_cover!(N = geometry.width => {
        rows.totals::<N>().map(|totals| rows.divide::<N>(&totals, out.into())).is_some()
    }, 9 16, 5 8, 2 4, 0 1)
}

/// Tables have `N` columns for each slot. Those past the width mean nothing.
#[derive(Clone, Copy)]
struct Logits<'a, T> {
    geometry: Geometry,
    src: &'a [T],
    slots: &'a [u32],
}

impl<T: Element> Logits<'_, T>
where
    f32: Holds<T>,
{
    /// Each slot's sum of exponentials, or 1 where that is 0.
    fn totals<const N: usize>(self) -> Option<Vec<f32>> {
        let mut runs: Vec<_> = direct::runs(self.geometry).map(|rows| (rows, None)).collect();
        let work = self.geometry.rows * self.geometry.width.max(NARROWEST_WORK);
        parallel::for_each(runs.iter_mut(), work, &|(rows, table)| *table = self.sum::<N>(rows.clone()));
        let tables = runs.into_iter().map(|(_, table)| table).collect::<Option<Vec<_>>>()?;

        let mut totals = zeros(0.0, self.geometry.slots * N);
        parallel::for_rows(&mut totals, 1, tables.len(), &|first, totals| {
            let mut sums = vec![0.0; totals.len()];
            vectorized!({
                for table in &tables {
                    for (sum, &part) in sums.iter_mut().zip(&table[first..]) {
                        *sum += part;
                    }
                }
                for (total, &sum) in totals.iter_mut().zip(&sums) {
                    *total = if sum == 0.0 { 1.0 } else { sum as f32 };
                }
            })
        });
        Some(totals)
    }

    /// In f64, since the sums cannot be taken pairwise.
    fn sum<const N: usize>(self, rows: Range<usize>) -> Option<Vec<f64>> {
        let width = self.geometry.width;
        let (mut table, mut terms) = (zeros(0.0, self.geometry.slots * N), vec![0.0; STAGED + N]);
        for first in rows.clone().step_by(STAGED / width) {
            let staged = first..rows.end.min(first + STAGED / width);
            if !self.exponentials(first, &mut terms[..staged.len() * width]) {
                return None;
            }
            vectorized!({
                let (table, terms) = (&mut table[..], &terms[..]);
                for (offset, (&slot, &ahead)) in self.slots_and_later(staged).enumerate() {
                    if is_distant(table) {
                        prefetch(table, ahead as usize * N, N);
                    }
                    let mut sums = cover::<f64, N>(table, slot as usize * N);
                    let terms = block::<f32, N>(terms, offset * width);
                    for lane in 0..N {
                        sums[lane] += f64::from(terms[lane]);
                    }
                    put_cover(sums, table, slot as usize * N);
                }
            })
        }
        Some(table)
    }

    /// A true division, so that a slot's only element gives exactly 1.
    fn divide<const N: usize>(self, totals: &[f32], out: OutBuffer) {
        let width = self.geometry.width;
        parallel::for_rows(out.take::<T>(), width, width.max(NARROWEST_WORK), &|first, out| {
            let (mut terms, mut divisors) = ([0.0; STAGED], [0.0; STAGED + WIDEST_ROW]);
            for (first, out) in (first..).step_by(STAGED / width).zip(out.chunks_mut(STAGED / width * width)) {
                let terms = &mut terms[..out.len()];
                self.exponentials(first, terms);
                vectorized!({
                    let staged = first..first + terms.len() / width;
                    for (offset, (&slot, &ahead)) in self.slots_and_later(staged).enumerate() {
                        if is_distant(totals) {
                            prefetch(totals, ahead as usize * N, N);
                        }
                        put_cover(cover::<f32, N>(totals, slot as usize * N), &mut divisors, offset * width);
                    }
                    for ((term, &divisor), out) in terms.iter_mut().zip(&divisors).zip(out.iter_mut()) {
                        if T::IS_F16 { *term /= divisor } else { *out = (*term / divisor).store() }
                    }
                });
                if T::IS_F16 {
                    store_all(terms, out);
                }
            }
        });
    }

    /// Fills `terms` from row `first` on, and tells whether they can be used.
    #[inline(never)]
    fn exponentials(self, first: usize, terms: &mut [f32]) -> bool {
        /// The exponentials between two requests for the next rows, which then come while these are computed.
        const STEP: usize = 128;
        let src = &self.src[first * self.geometry.width..];
        // Only f16 needs a pass of its own to be converted, here and for the output.
        if T::IS_F16 {
            load_all(src, terms);
        }
        vectorized!({
            let mut is_bounded = true;
            let steps = (terms.len()..).step_by(STEP).zip(terms.chunks_mut(STEP));
            for ((next, terms), values) in steps.zip(src.chunks(STEP)) {
                prefetch(src, next, STEP);
                for (term, &value) in terms.iter_mut().zip(values) {
                    let value = if T::IS_F16 { *term } else { f32::load(value) };
                    let is_low = value < BOUNDS[0];
                    is_bounded &= (value <= BOUNDS[1]) & (!is_low | (value == f32::NEG_INFINITY));
                    *term = if is_low { 0.0 } else { normal_exp(value) };
                }
            }
            is_bounded
        })
    }

    /// The slot of each row, and one to prefetch.
    #[inline(always)]
    fn slots_and_later(&self, rows: Range<usize>) -> impl Iterator<Item = (&u32, &u32)> {
        let lookahead = Cache::get().lookahead(usize::MAX, 0);
        let later = self.slots.get(rows.start + lookahead..rows.end + lookahead);
        let slots = &self.slots[rows];
        slots.iter().zip(later.unwrap_or(slots))
    }
}
