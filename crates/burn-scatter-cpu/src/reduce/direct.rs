//! Reduces narrow rows straight into a table, where sorting them would cost more than it saves.

use super::finish::Output;
use super::reducer::{Partial, Reducer};
use super::{Base, Geometry, Note, Reduction};
use crate::number::{Element, Holds};
use crate::parallel;

const WIDEST_ROW: usize = 3;

/// Half of the rows get a table of their own if they outnumber its slots this many times. Further
/// cuts, which only more threads gain from, need the square of it.
const ROWS_PER_SLOT: usize = 4;

const SHORTEST_RUN: usize = 1 << 16;

pub fn suits(geometry: Geometry) -> bool {
    geometry.width <= WIDEST_ROW && geometry.slots / 8 <= geometry.rows
}

struct Table<A> {
    partial: Partial<A>,
    /// Empty where the result does not depend on them.
    counts: Vec<u32>,
}

pub fn reduce<T: Element, A: Holds<T>, R: Reducer>(src: &[T], slots: &[u32], output: Output<T>) {
    let spec = output.spec;
    let Geometry { planes, rows, width, .. } = spec.geometry;
    let is_plain_sum = spec.reduction == Reduction::Sum
        && spec.base == Base::None
        && spec.scale == 1.0
        && matches!(spec.note, Note::None);
    let tasks = output.split(spec.geometry.slots);
    parallel::for_each(tasks, if planes > 1 { src.len() } else { 0 }, &|part| {
        let run = Run {
            src: &src[part.plane * rows * width..][..rows * width],
            slots,
            first_row: 0,
            geometry: spec.geometry,
            counts: !is_plain_sum,
        };
        let Table { partial, counts } = run.reduce::<A, R>();
        part.finish::<A, R>(partial, |slot| counts.get(slot).copied().unwrap_or(1));
    });
}

/// Consecutive rows of one plane.
#[derive(Clone, Copy)]
struct Run<'a, T> {
    src: &'a [T],
    slots: &'a [u32],
    first_row: u32,
    geometry: Geometry,
    counts: bool,
}

impl<T: Element> Run<'_, T> {
    /// The cuts follow from the shape alone, so the result is the same on any number of threads.
    fn reduce<A: Holds<T>, R: Reducer>(self) -> Table<A> {
        let half = self.slots.len() / 2;
        let rows_per_slot = if self.slots.len() == self.geometry.rows { ROWS_PER_SLOT } else { ROWS_PER_SLOT.pow(2) };
        if half < SHORTEST_RUN.max(self.geometry.slots * rows_per_slot) {
            return match self.geometry.width {
                1 => self.fill::<A, R>(1),
                width => self.fill::<A, R>(width),
            };
        }
        let (earlier_src, later_src) = self.src.split_at(half * self.geometry.width);
        let earlier = Self { src: earlier_src, slots: &self.slots[..half], ..self };
        let later =
            Self { src: later_src, slots: &self.slots[half..], first_row: self.first_row + half as u32, ..self };
        let (mut table, later) =
            parallel::join(self.src.len(), &|| earlier.reduce::<A, R>(), &|| later.reduce::<A, R>());
        table.partial.merge::<R>(&later.partial);
        for (count, later) in table.counts.iter_mut().zip(later.counts) {
            *count += later;
        }
        table
    }

    #[inline(always)]
    fn fill<A: Holds<T>, R: Reducer>(self, width: usize) -> Table<A> {
        let mut partial = Partial::new::<R>(self.geometry.slots * width);
        let mut counts = vec![0; if self.counts { self.geometry.slots } else { 0 }];
        let rows = self.src.chunks_exact(width).zip(self.slots).enumerate();
        for (offset, (values, &slot)) in rows {
            let note = R::note(self.first_row.wrapping_add(offset as u32));
            for (column, &value) in values.iter().enumerate() {
                partial.push::<R>(slot as usize * width + column, (A::load(value), note));
            }
            if self.counts {
                counts[slot as usize] += 1;
            }
        }
        Table { partial, counts }
    }
}
