//! Reduces rows that are sorted by slot, so that each output row has one owner.
//!
//! The loop keeps up to 128 columns in registers, and prefetches the rows ahead. A narrow row is read as one block that
//! may reach into the next row, and the extra lanes are discarded.

use std::ops::Range;

use burn_scatter_core::Geometry;

use super::finish::{Counts, Output};
use super::reducer::{Partial, Reducer};
use super::terms::{Place, Terms};
use crate::blocks::{block_starts, put_cover, with_cover};
use crate::cache::Cache;
use crate::number::{Element, Holds, Number};
use crate::parallel::{self, NARROWEST_WORK, TASK_WORK};
use crate::simd::{Distance, FAR_LOOKAHEAD, LOOKAHEAD, has_wide_vectors, vectorized};

/// The most rows that are combined one after another. Longer slots are halved until they fit,
/// which shares a hub among threads and makes its sum pairwise. The cuts never depend on the number of threads.
pub const PIECE: usize = 256;

/// A row in registers takes less time than other work of its size.
const BATCH_TASKS: usize = 4;

/// Consecutive slots of one plane.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub plane: usize,
    pub first_slot: usize,
    pub offsets: &'a [u32],
    pub width: usize,
}

/// Reduces the slots of a batch that have up to [`PIECE`] rows, into values and aux values.
type Fold<'a, A> = &'a (dyn Fn(Batch, &mut [A], &mut [u32]) + Sync);

/// The [`Fold`] of these terms.
///
/// Each block width is another copy of the loop for each instruction set, and those copies are most of
/// this crate's build. So only what models spend their time in gets every width: all reductions of f32,
/// and the sums and extrema of the other floats. The other reductions get two widths, and x86's baseline gets one.
/// No result depends on the width.
pub fn folder<A: Number, R: Reducer, T: Terms<A>>(
    terms: &T,
    width: usize,
) -> impl Fn(Batch, &mut [A], &mut [u32]) + Sync {
    let width = terms.reach(width);
    let fold = if !has_wide_vectors() {
        fold_plainly::<A, R>
    } else if const { A::IS_FLOAT && (T::READS_F32 || R::IS_COMMON) } {
        with_cover!(N = width => fold::<A, R, N>, 256 128, 129 64, 113 128, 97 112, 64 64, 17 32, 9 16, 5 8, 2 4, 0 1)
    } else {
        with_cover!(N = width => fold::<A, R, N>, 9 16, 0 4)
    };
    move |batch, values, aux_values| fold(terms, batch, values, aux_values)
}

/// The slots of a task, and the elements of work of all tasks and of the longest slot.
pub fn task_slots(geometry: Geometry, offsets: &[u32]) -> (usize, [usize; 2]) {
    let plane_work = (offsets[geometry.slots] as usize + geometry.slots) * geometry.width.max(NARROWEST_WORK);
    let slots = (BATCH_TASKS * TASK_WORK).div_ceil(plane_work / geometry.slots);
    (slots, [plane_work * geometry.planes, longest_slot(offsets) * geometry.width])
}

#[inline(never)]
fn longest_slot(offsets: &[u32]) -> usize {
    let lens = offsets[1..].iter().zip(offsets);
    vectorized!(lens.fold(0, |longest, (end, first)| end.wrapping_sub(*first).max(longest))) as usize
}

/// Shares the slots out among threads.
pub fn reduce<T: Element, A: Holds<T>, R: Reducer>(terms: &impl Terms<A>, offsets: &[u32], output: Output<T>) {
    reduce_with::<T, A, R>(&folder::<A, R, _>(terms, output.spec.geometry.width), offsets, output)
}

/// The same for any way to fold a batch.
pub fn reduce_with<T: Element, A: Holds<T>, R: Reducer>(fold: Fold<A>, offsets: &[u32], output: Output<T>) {
    let geometry = output.spec.geometry;
    let (slots, work) = task_slots(geometry, offsets);
    parallel::for_each_joining(output.split(slots), work, &|part| {
        let offsets = &offsets[part.first_slot..=part.first_slot + part.slots()];
        let batch = Batch { plane: part.plane, first_slot: part.first_slot, offsets, width: geometry.width };
        part.fill::<A, R>(
            |values, aux_values| fold_batch::<A, R>(fold, batch, values, aux_values),
            Counts::Offsets(offsets),
        );
    });
}

/// Reduces every slot of a batch, and halves the long ones.
pub fn fold_batch<A: Number, R: Reducer>(fold: Fold<A>, batch: Batch, values: &mut [A], aux_values: &mut [u32]) {
    fold(batch, values, aux_values);
    let Batch { offsets, width, .. } = batch;
    if longest_slot(offsets) <= PIECE {
        return;
    }
    for slot in (0..offsets.len() - 1).filter(|&slot| (offsets[slot + 1] - offsets[slot]) as usize > PIECE) {
        let hub = Batch { first_slot: batch.first_slot + slot, offsets: &offsets[slot..slot + 2], ..batch };
        let partial = fold_hub::<A, R>(fold, hub);
        values[slot * width..][..width].copy_from_slice(&partial.values);
        if R::KEEPS_AUX {
            aux_values[slot * width..][..width].copy_from_slice(&partial.aux_values);
        }
    }
}

/// Reduces a batch of one slot, however long.
fn fold_hub<A: Number, R: Reducer>(fold: Fold<A>, hub: Batch) -> Partial<A> {
    let (start, end) = (hub.offsets[0], hub.offsets[1]);
    let len = (end - start) as usize;
    if len <= PIECE {
        let mut partial = Partial::new::<R>(hub.width);
        fold(hub, &mut partial.values, &mut partial.aux_values);
        return partial;
    }
    let middle = start + (end - start) / 2;
    let half = |offsets: &[u32]| fold_hub::<A, R>(fold, Batch { offsets, ..hub });
    let (mut earlier, later) = parallel::join(len * hub.width, &|| half(&[start, middle]), &|| half(&[middle, end]));
    earlier.merge::<R>(&later);
    earlier
}

/// Works on `N` columns at a time, whose state stays in registers. Where a head is narrower, what
/// is written past its end is overwritten by the next.
fn fold<A: Number, R: Reducer, const N: usize>(
    terms: &impl Terms<A>,
    batch: Batch,
    out: &mut [A],
    out_aux: &mut [u32],
) {
    let terms = terms.of_plane(batch.plane);
    // In a narrow row that is near, the loops over heads and blocks would be most of the work.
    let reach = if N <= 8 { Distance::Near } else { Distance::Shared };
    let lookahead = Cache::get().lookahead(terms.bytes(), batch.width * size_of::<A>());
    // Rows that are prefetched this far ahead need nothing earlier.
    let distance =
        Distance::of(terms.bytes()).min(if lookahead < FAR_LOOKAHEAD { Distance::Far } else { Distance::Shared });
    let is_simple = terms.heads() == 1 && batch.width <= N && distance <= reach;
    terms.dispatch(
        #[inline(always)]
        || match is_simple {
            true if const { N <= 64 } => fold_slots::<A, R, N, true>(terms, batch, (distance, lookahead), out, out_aux),
            _ => fold_slots::<A, R, N, false>(terms, batch, (distance, lookahead), out, out_aux),
        },
    )
}

/// [`fold`] for a processor that has no wide vectors.
pub fn fold_plainly<A: Number, R: Reducer>(terms: &impl Terms<A>, batch: Batch, out: &mut [A], out_aux: &mut [u32]) {
    fold_slots::<A, R, 4, false>(terms.of_plane(batch.plane), batch, (Distance::Shared, LOOKAHEAD), out, out_aux)
}

/// The terms and the batch are copies, which cannot alias the output and so stay in registers too.
#[inline(always)]
fn fold_slots<A: Number, R: Reducer, const N: usize, const SIMPLE: bool>(
    terms: impl Terms<A>,
    batch: Batch,
    (distance, lookahead): (Distance, usize),
    out: &mut [A],
    out_aux: &mut [u32],
) {
    let (heads, distance) = match SIMPLE {
        true => (1, if N <= 8 { Distance::Near } else { Distance::Shared }),
        false => (terms.heads(), distance.max(Distance::Shared)),
    };
    let head_width = batch.width / heads;
    let ahead = Ahead { distance, len: lookahead, rows: terms.rows().get(lookahead..).unwrap_or_default() };
    for (slot, bounds) in batch.offsets.windows(2).enumerate() {
        let positions = bounds[0] as usize..bounds[1] as usize;
        if positions.end.wrapping_sub(positions.start) > PIECE {
            std::hint::cold_path();
            continue;
        }
        for head in 0..heads {
            for start in block_starts::<N>(if SIMPLE { N } else { head_width }) {
                let column = head * head_width + start;
                let place = Place { slot: batch.first_slot + slot, head, column };
                let (values, aux_values) = fold_block::<A, R, N>(&terms, place, positions.clone(), ahead);
                put_cover(values, out, slot * batch.width + column);
                if R::KEEPS_AUX {
                    put_cover(aux_values, out_aux, slot * batch.width + column);
                }
            }
        }
    }
}

/// What to prefetch.
#[derive(Clone, Copy)]
struct Ahead<'a> {
    distance: Distance,
    len: usize,
    /// The row that comes `len` after each position.
    rows: &'a [u32],
}

#[inline(always)]
fn fold_block<A: Number, R: Reducer, const N: usize>(
    terms: &impl Terms<A>,
    place: Place,
    positions: Range<usize>,
    Ahead { distance, len: lookahead, rows: later }: Ahead,
) -> ([A; N], [u32; N]) {
    let (identity, no_aux) = R::identity::<A>();
    let (mut values, mut aux_values) = ([identity; N], [no_aux; N]);
    let rows = &terms.rows()[positions.clone()];
    let ahead = later.get(positions.clone()).unwrap_or(rows);
    for (position, (&row, &ahead)) in (positions.start..).zip(rows.iter().zip(ahead)) {
        if distance == Distance::Far {
            terms.prefetch_far(place, position);
        }
        // Even from the second-level cache, a load that straddles two lines is slow without this.
        if distance != Distance::Near {
            terms.prefetch::<N>(place, position + lookahead, ahead);
        }
        let next = terms.get::<N>(place, position, row);
        for lane in 0..N {
            (values[lane], aux_values[lane]) = R::combine((values[lane], aux_values[lane]), (next[lane], R::aux(row)));
        }
    }
    (values, aux_values)
}
