//! Reduces rows of up to three elements straight into a table, because sorting them would cost more than it saves. Sums
//! are accumulated in f64.

use std::ops::Range;

use burn_scatter_core::{Aux, Base, Geometry, Reduction};

use super::finish::{Counts, Output};
use super::reducer::{Partial, Reducer};
use crate::loader::load_all;
use crate::number::{Element, Holds};
use crate::parallel::{self, TASK_WORK};

const WIDEST_ROW: usize = 3;

/// Half of the rows get a table of their own if they outnumber its slots this many times. Further
/// cuts, which only more threads gain from, need the square of it.
const ROWS_PER_SLOT: usize = 4;

const SHORTEST_RUN: usize = 1 << 16;

const MOST_RUNS: usize = 32;

/// The rows of f16 that are widened together.
const WIDENED_ROWS: usize = 256;

pub fn suits(geometry: Geometry) -> bool {
    geometry.width <= WIDEST_ROW && geometry.slots / 8 <= geometry.rows
}

/// The rows that each get a table. The cuts follow from the shape alone, so the result is the same
/// on any number of threads.
pub fn runs(Geometry { rows, slots, .. }: Geometry) -> impl ExactSizeIterator<Item = Range<usize>> {
    let runs = |rows_per_slot: usize| rows / SHORTEST_RUN.max(slots * rows_per_slot);
    let runs = runs(ROWS_PER_SLOT).clamp(1, 2).max(runs(ROWS_PER_SLOT.pow(2)).clamp(1, MOST_RUNS));
    let len = rows.div_ceil(1 << runs.ilog2()).max(1);
    (0..rows).step_by(len).map(move |first| first..rows.min(first + len))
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
        && matches!(spec.aux, Aux::None);
    let reduce_plane = |part: Output<T>| {
        let run = Run {
            src: &src[part.plane * rows * width..][..rows * width],
            slots,
            first_row: 0,
            geometry: spec.geometry,
            counts: !is_plain_sum,
        };
        let Table { partial, counts } = run.reduce::<A, R>();
        part.finish::<A, R>(partial, Counts::Listed(&counts));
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
    fn reduce<A: Holds<T>, R: Reducer>(self) -> Table<A> {
        let (width, runs) = (self.geometry.width, runs(self.geometry));
        let fill = Self::fill::<A, R>;
        if runs.len() <= 1 {
            return fill(self);
        }
        let mut tables: Vec<_> = runs.map(|rows| (rows, None)).collect();
        parallel::for_each(tables.iter_mut(), self.src.len(), &|(rows, table)| {
            let (src, slots) = (&self.src[rows.start * width..], &self.slots[rows.clone()]);
            *table = Some(fill(Self { src, slots, first_row: rows.start as u32, ..self }));
        });
        let merge = |mut table: Table<A>, later: Table<A>| {
            table.partial.merge::<R>(&later.partial);
            table.counts.iter_mut().zip(later.counts).for_each(|(count, later)| *count += later);
            table
        };
        tables.into_iter().filter_map(|(_, table)| table).reduce(merge).expect("there are runs")
    }

    #[inline(never)]
    fn fill<A: Holds<T>, R: Reducer>(self) -> Table<A> {
        let width = self.geometry.width;
        let mut partial = Partial::new::<R>(self.geometry.slots * width);
        let mut counts = vec![0; if self.counts { self.geometry.slots } else { 0 }];
        let (values, aux) = (&mut partial.values[..], &mut partial.aux_values[..]);
        // A width that is known to be 1 leaves no loop within a row.
        match (self.counts, width) {
            (false, 1) if const { R::IS_COMMON } => self.push_rows::<A, R, false>(1, values, aux, &mut []),
            (false, _) if const { R::IS_COMMON } => self.push_rows::<A, R, false>(width, values, aux, &mut []),
            (_, 1) => self.push_rows::<A, R, true>(1, values, aux, &mut counts),
            _ => self.push_rows::<A, R, true>(width, values, aux, &mut counts),
        }
        Table { partial, counts }
    }

    #[inline(always)]
    fn push_rows<A: Holds<T>, R: Reducer, const COUNTS: bool>(
        self,
        width: usize,
        values: &mut [A],
        aux_values: &mut [u32],
        counts: &mut [u32],
    ) {
        let mut push = |row: usize, slot: u32, column: usize, value: A| {
            let (at, aux) = (slot as usize * width + column, R::aux(self.first_row.wrapping_add(row as u32)));
            let earlier = (values[at], if R::KEEPS_AUX { aux_values[at] } else { 0 });
            let (value, aux) = R::combine(earlier, (value, aux));
            values[at] = value;
            if R::KEEPS_AUX {
                aux_values[at] = aux;
            }
            if COUNTS && column == 0 {
                counts[slot as usize] += 1;
            }
        };
        if const { !T::IS_F16 } {
            for (row, (src, &slot)) in self.src.chunks_exact(width).zip(self.slots).enumerate() {
                src.iter().enumerate().for_each(|(column, &value)| push(row, slot, column, A::load(value)));
            }
            return;
        }
        let mut widened = [A::ZERO; WIDENED_ROWS * WIDEST_ROW];
        for (first, slots) in (0..).step_by(WIDENED_ROWS).zip(self.slots.chunks(WIDENED_ROWS)) {
            load_all(&self.src[first * width..], &mut widened[..slots.len() * width]);
            for (row, (src, &slot)) in (first..).zip(widened.chunks_exact(width).zip(slots)) {
                src.iter().enumerate().for_each(|(column, &value)| push(row, slot, column, value));
            }
        }
    }
}
