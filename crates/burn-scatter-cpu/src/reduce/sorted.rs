//! Reduces rows that are sorted by slot, so that each output row has one owner.

use super::finish::Output;
use super::reducer::{Partial, Reducer};
use super::terms::{Place, Terms};
use crate::number::{Element, Holds, Number};
use crate::parallel::{self, TASK_WORK};
use crate::simd::vectorized;

/// The most rows that are combined one after another. Longer slots are halved until they fit,
/// which shares a hub among threads and makes its sum pairwise.
const PIECE: usize = 256;

/// Consecutive slots of one plane.
#[derive(Clone, Copy)]
struct Batch<'a> {
    plane: usize,
    first_slot: usize,
    offsets: &'a [u32],
    width: usize,
}

/// Reduces the slots of a batch that have at most [`PIECE`] rows.
type Fold<'a, A> = &'a (dyn Fn(Batch) -> Partial<A> + Sync);

pub fn reduce<T: Element, A: Holds<T>, R: Reducer>(terms: &impl Terms<A>, offsets: &[u32], output: Output<T>) {
    let geometry = output.spec.geometry;
    let width = geometry.width;
    let fold = |batch: Batch| match width / terms.heads() {
        64.. => fold::<A, R, 64>(terms, batch),
        16.. => fold::<A, R, 16>(terms, batch),
        4.. => fold::<A, R, 4>(terms, batch),
        _ => fold::<A, R, 1>(terms, batch),
    };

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
        let mut partial = fold(batch);
        for (slot, bounds) in batch.offsets.windows(2).enumerate() {
            if (bounds[1] - bounds[0]) as usize > PIECE {
                let hub = Batch { first_slot: batch.first_slot + slot, offsets: bounds, ..batch };
                partial.merge::<R>(slot * width, &fold_hub::<A, R>(&fold, hub));
            }
        }
        part.finish::<A, R>(partial, |slot| batch.offsets[slot + 1] - batch.offsets[slot]);
    });
}

/// Reduces a batch of one slot, however long.
fn fold_hub<A: Number, R: Reducer>(fold: Fold<A>, hub: Batch) -> Partial<A> {
    let (start, end) = (hub.offsets[0], hub.offsets[1]);
    let len = (end - start) as usize;
    if len <= PIECE {
        return fold(hub);
    }
    let middle = start + (end - start) / 2;
    let half = |offsets: &[u32]| fold_hub::<A, R>(fold, Batch { offsets, ..hub });
    let (mut earlier, later) = parallel::join(len * hub.width, &|| half(&[start, middle]), &|| half(&[middle, end]));
    earlier.merge::<R>(0, &later);
    earlier
}

/// Works on `N` columns at a time, whose state stays in registers.
fn fold<A: Number, R: Reducer, const N: usize>(terms: &impl Terms<A>, batch: Batch) -> Partial<A> {
    let mut partial = Partial::new::<R>((batch.offsets.len() - 1) * batch.width);
    let heads = terms.heads();
    let head_width = batch.width / heads;
    vectorized!(for (slot, bounds) in batch.offsets.windows(2).enumerate() {
        let positions = bounds[0] as usize..bounds[1] as usize;
        if positions.is_empty() || positions.len() > PIECE {
            continue;
        }
        for head in 0..heads {
            for block in 0..head_width.div_ceil(N) {
                // The last block overlaps the one before, which spares a loop for the remainder.
                let column = head * head_width + (block * N).min(head_width - N);
                let place = Place { plane: batch.plane, slot: batch.first_slot + slot, head, column };
                let (identity, no_note) = R::identity::<A>();
                let (mut values, mut notes) = ([identity; N], [no_note; N]);
                for position in positions.clone() {
                    terms.prefetch::<N>(place, position);
                    let (next, row) = terms.get::<N>(place, position);
                    for lane in 0..N {
                        (values[lane], notes[lane]) =
                            R::combine((values[lane], notes[lane]), (next[lane], R::note(row)));
                    }
                }
                let start = slot * batch.width + column;
                partial.values[start..start + N].copy_from_slice(&values);
                if R::KEEPS_NOTES {
                    partial.notes[start..start + N].copy_from_slice(&notes);
                }
            }
        }
    });
    partial
}
