//! Reduces rows that are sorted by slot, so that each output row has one owner.

use std::ops::Range;

use super::finish::Output;
use super::reducer::{Partial, Reducer};
use super::terms::{Place, Terms};
use crate::blocks::{block_starts, with_block};
use crate::number::{Element, Holds, Number};
use crate::parallel::{self, TASK_WORK};

/// The most rows that are combined one after another. Longer slots are halved until they fit,
/// which shares a hub among threads and makes its sum pairwise.
pub const PIECE: usize = 256;

/// Consecutive slots of one plane.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub plane: usize,
    pub first_slot: usize,
    pub offsets: &'a [u32],
    pub width: usize,
}

/// Reduces the slots of a batch that have from 1 to [`PIECE`] rows, into values and notes.
type Fold<'a, A> = &'a (dyn Fn(Batch, &mut [A], &mut [u32]) + Sync);

pub fn reduce<T: Element, A: Holds<T>, R: Reducer>(terms: &impl Terms<A>, offsets: &[u32], output: Output<T>) {
    let fold = with_block!(N = output.spec.geometry.width / terms.heads() => fold::<A, R, N>);
    reduce_with::<T, A, R>(&|batch, values, notes| fold(terms, batch, values, notes), offsets, output)
}

/// Shares the slots out among threads, and halves the long ones.
pub fn reduce_with<T: Element, A: Holds<T>, R: Reducer>(fold: Fold<A>, offsets: &[u32], output: Output<T>) {
    let geometry = output.spec.geometry;
    let width = geometry.width;
    let plane_work = (offsets[geometry.slots] as usize + geometry.slots) * width;
    let batch_slots = TASK_WORK.div_ceil(plane_work / geometry.slots);
    let tasks = output.split(batch_slots);
    parallel::for_each(tasks, plane_work * geometry.planes, &|part| {
        let batch = Batch {
            plane: part.plane,
            first_slot: part.first_slot,
            offsets: &offsets[part.first_slot..=part.first_slot + part.slots()],
            width,
        };
        let count = |slot: usize| batch.offsets[slot + 1] - batch.offsets[slot];
        let reduce = |values: &mut [A], notes: &mut [u32]| {
            fold(batch, values, notes);
            for slot in (0..batch.offsets.len() - 1).filter(|&slot| count(slot) as usize > PIECE) {
                let hub =
                    Batch { first_slot: batch.first_slot + slot, offsets: &batch.offsets[slot..slot + 2], ..batch };
                let partial = fold_hub::<A, R>(fold, hub);
                values[slot * width..][..width].copy_from_slice(&partial.values);
                if R::KEEPS_NOTES {
                    notes[slot * width..][..width].copy_from_slice(&partial.notes);
                }
            }
        };
        part.fill::<A, R>(reduce, count);
    });
}

/// Reduces a batch of one slot, however long.
fn fold_hub<A: Number, R: Reducer>(fold: Fold<A>, hub: Batch) -> Partial<A> {
    let (start, end) = (hub.offsets[0], hub.offsets[1]);
    let len = (end - start) as usize;
    if len <= PIECE {
        let mut partial = Partial::new::<R>(hub.width);
        fold(hub, &mut partial.values, &mut partial.notes);
        return partial;
    }
    let middle = start + (end - start) / 2;
    let half = |offsets: &[u32]| fold_hub::<A, R>(fold, Batch { offsets, ..hub });
    let (mut earlier, later) = parallel::join(len * hub.width, &|| half(&[start, middle]), &|| half(&[middle, end]));
    earlier.merge::<R>(&later);
    earlier
}

/// Works on `N` columns at a time, whose state stays in registers.
pub fn fold<A: Number, R: Reducer, const N: usize>(
    terms: &impl Terms<A>,
    batch: Batch,
    out: &mut [A],
    out_notes: &mut [u32],
) {
    terms.dispatch(
        #[inline(always)]
        || match terms.bare().filter(|_| const { N <= 16 }) {
            // In narrow rows, the tests for weights and prefetching would be most of the loop.
            Some(bare) => fold_slots::<A, R, N>(bare, batch, false, out, out_notes),
            None => fold_slots::<A, R, N>(*terms, batch, terms.is_distant(), out, out_notes),
        },
    )
}

/// The terms and the batch are copies, which cannot alias the output and so stay in registers too.
#[inline(always)]
fn fold_slots<A: Number, R: Reducer, const N: usize>(
    terms: impl Terms<A>,
    batch: Batch,
    prefetches: bool,
    out: &mut [A],
    out_notes: &mut [u32],
) {
    let heads = terms.heads();
    let head_width = batch.width / heads;
    for (slot, bounds) in batch.offsets.windows(2).enumerate() {
        let positions = bounds[0] as usize..bounds[1] as usize;
        if positions.is_empty() || positions.len() > PIECE {
            continue;
        }
        for head in 0..heads {
            for start in block_starts::<N>(head_width) {
                let column = head * head_width + start;
                let place = Place { plane: batch.plane, slot: batch.first_slot + slot, head, column };
                let (values, notes) = fold_block::<A, R, N>(&terms, place, positions.clone(), prefetches);
                let start = slot * batch.width + column;
                out[start..start + N].copy_from_slice(&values);
                if R::KEEPS_NOTES {
                    out_notes[start..start + N].copy_from_slice(&notes);
                }
            }
        }
    }
}

#[inline(always)]
fn fold_block<A: Number, R: Reducer, const N: usize>(
    terms: &impl Terms<A>,
    place: Place,
    positions: Range<usize>,
    prefetches: bool,
) -> ([A; N], [u32; N]) {
    let (identity, no_note) = R::identity::<A>();
    let (mut values, mut notes) = ([identity; N], [no_note; N]);
    for position in positions {
        if prefetches {
            terms.prefetch::<N>(place, position);
        }
        let (next, row) = terms.get::<N>(place, position);
        for lane in 0..N {
            (values[lane], notes[lane]) = R::combine((values[lane], notes[lane]), (next[lane], R::note(row)));
        }
    }
    (values, notes)
}
