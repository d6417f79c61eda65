//! Reduces narrow rows straight into a table, where sorting them would cost more than it saves.

use super::finish::Output;
use super::reducer::{Partial, Reducer};
use super::{Base, Geometry, Note, Reduction};
use crate::number::{Element, Holds};
use crate::parallel::{self, TASK_WORK};

const WIDEST_ROW: usize = 3;

/// Half of the rows get a table of their own if they outnumber its slots this many times. Further
/// cuts, which only more threads gain from, need the square of it.
const ROWS_PER_SLOT: usize = 4;

const SHORTEST_RUN: usize = 1 << 16;

const MOST_RUNS: usize = 32;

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
    let reduce_plane = |part: Output<T>| {
        let run = Run {
            src: &src[part.plane * rows * width..][..rows * width],
            slots,
            first_row: 0,
            geometry: spec.geometry,
            counts: !is_plain_sum,
        };
        let Table { partial, counts } = run.reduce::<A, R>();
        part.finish::<A, R>(partial, |slot| counts.get(slot).copied().unwrap_or(1));
    };
    let mut parts = output.split(spec.geometry.slots);
    let task_planes = TASK_WORK.div_ceil((rows + spec.geometry.slots) * width);
    let tasks = (0..planes).step_by(task_planes).map(|_| parts.by_ref().take(task_planes).collect::<Vec<_>>());
    parallel::for_each(tasks, if planes > 1 { src.len() } else { 0 }, &|parts| {
        parts.into_iter().for_each(reduce_plane)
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
        let Geometry { rows, slots, width, .. } = self.geometry;
        let runs = |rows_per_slot: usize| rows / SHORTEST_RUN.max(slots * rows_per_slot);
        let runs = runs(ROWS_PER_SLOT).clamp(1, 2).max(runs(ROWS_PER_SLOT.pow(2)).clamp(1, MOST_RUNS));
        let fill = |run: Self| if width == 1 { run.fill::<A, R>(1) } else { run.fill::<A, R>(width) };
        if runs == 1 {
            return fill(self);
        }
        let len = rows.div_ceil(1 << runs.ilog2());
        let mut tables: Vec<_> = (0..rows).step_by(len).map(|first| (first, None)).collect();
        parallel::for_each(tables.iter_mut(), self.src.len(), &|(first, table)| {
            let slots = &self.slots[*first..rows.min(*first + len)];
            *table = Some(fill(Self { src: &self.src[*first * width..], slots, first_row: *first as u32, ..self }));
        });
        let merge = |mut table: Table<A>, later: Table<A>| {
            table.partial.merge::<R>(&later.partial);
            table.counts.iter_mut().zip(later.counts).for_each(|(count, later)| *count += later);
            table
        };
        tables.into_iter().filter_map(|(_, table)| table).reduce(merge).expect("there are runs")
    }

    #[inline(always)]
    fn fill<A: Holds<T>, R: Reducer>(self, width: usize) -> Table<A> {
        let mut partial = Partial::new::<R>(self.geometry.slots * width);
        let mut counts = vec![0; if self.counts { self.geometry.slots } else { 0 }];
        match self.counts {
            true => self.push_rows::<A, R, true>(width, &mut partial.values, &mut partial.notes, &mut counts),
            false => self.push_rows::<A, R, false>(width, &mut partial.values, &mut partial.notes, &mut []),
        }
        Table { partial, counts }
    }

    #[inline(always)]
    fn push_rows<A: Holds<T>, R: Reducer, const COUNTS: bool>(
        self,
        width: usize,
        values: &mut [A],
        notes: &mut [u32],
        counts: &mut [u32],
    ) {
        for (offset, (row, &slot)) in self.src.chunks_exact(width).zip(self.slots).enumerate() {
            let note = R::note(self.first_row.wrapping_add(offset as u32));
            for (at, &value) in (slot as usize * width..).zip(row) {
                let earlier = (values[at], if R::KEEPS_NOTES { notes[at] } else { 0 });
                let (value, note) = R::combine(earlier, (A::load(value), note));
                values[at] = value;
                if R::KEEPS_NOTES {
                    notes[at] = note;
                }
            }
            if COUNTS {
                counts[slot as usize] += 1;
            }
        }
    }
}
