//! Shares a state out among threads, whole or by its touched rows.

use std::ops::Range;

use burn_scatter_core::{Geometry, NO_SLOT, Touched};

use crate::parallel::{self, TASK_WORK};
use crate::simd::{prefetch, prefetch_far};

/// Few, since a row is fetched from several tensors.
pub const ROWS_AHEAD: usize = 4;

/// The same run of elements of every tensor that is updated. Absent moments are empty.
pub struct State<'a, T, A> {
    pub target: &'a mut [T],
    pub moments: [&'a mut [A]; 3],
}

impl<T, A> State<'_, T, A> {
    fn split_off(&mut self, len: usize) -> Self {
        Self {
            target: self.target.split_off_mut(..len).expect("the run lies within the state"),
            moments: self.moments.each_mut().map(|moment| moment.split_off_mut(..len).unwrap_or_default()),
        }
    }

    #[inline(always)]
    fn part(&mut self, range: Range<usize>) -> State<'_, T, A> {
        let [second, first, peak] = &mut self.moments;
        let moments = [second.get_mut(range.clone()), first.get_mut(range.clone()), peak.get_mut(range.clone())];
        State { target: &mut self.target[range], moments: moments.map(Option::unwrap_or_default) }
    }

    #[inline(always)]
    fn prefetch_far(&self, start: usize) {
        prefetch_far(self.target, start);
        for moment in self.moments.iter().filter(|moment| !moment.is_empty()) {
            prefetch_far(moment, start);
        }
    }

    #[inline(always)]
    fn prefetch(&self, start: usize, len: usize) {
        prefetch(self.target, start, len);
        for moment in self.moments.iter().filter(|moment| !moment.is_empty()) {
            prefetch(moment, start, len);
        }
    }
}

/// Updates a run of the state from the run of the update that starts at the given element.
pub type Apply<'a, T, A> = &'a (dyn Fn(State<T, A>, usize) + Sync);

pub fn walk<T: Send, A: Send>(mut state: State<T, A>, touched: Option<Touched<&[u32]>>, apply: Apply<T, A>) {
    let len = state.target.len();
    match touched {
        Some(touched) => {
            let width = touched.geometry.width;
            walk_rows(state, touched, &|rows| rows.visit(|row, number| apply(row, number * width)))
        }
        None => {
            let tasks = (0..len).step_by(TASK_WORK).map(|first| (state.split_off(TASK_WORK.min(len - first)), first));
            parallel::for_each(tasks, len, &|(part, first)| apply(part, first));
        }
    }
}

/// Some touched rows, and the part of the state from the first to the last.
pub struct TouchedRun<'a, T, A> {
    part: State<'a, T, A>,
    slots: &'a [u32],
    first_row: usize,
    width: usize,
}

impl<T, A> TouchedRun<'_, T, A> {
    /// Calls `apply` on each row of the state, with the number of its row of the update.
    #[inline(always)]
    pub fn visit(self, apply: impl Fn(State<T, A>, usize)) {
        let Self { mut part, slots, first_row, width } = self;
        let start = |slot: u32| (slot - slots[0]) as usize * width;
        for (at, &slot) in slots.iter().enumerate() {
            if let Some(&far) = slots.get(at + 4 * ROWS_AHEAD) {
                part.prefetch_far(start(far));
            }
            if let Some(&ahead) = slots.get(at + ROWS_AHEAD) {
                part.prefetch(start(ahead), width);
            }
            apply(part.part(start(slot)..start(slot) + width), first_row + at);
        }
    }
}

pub fn walk_rows<T: Send, A: Send>(
    mut state: State<T, A>,
    touched: Touched<&[u32]>,
    apply: &(dyn Fn(TouchedRun<T, A>) + Sync),
) {
    if state.target.is_empty() {
        return;
    }
    let Geometry { planes, rows, slots, width } = touched.geometry;
    let listed = &touched.slots[..touched.slots.partition_point(|&slot| slot != NO_SLOT)];
    let task_rows = TASK_WORK.div_ceil(width);
    let runs = (0..planes)
        .flat_map(|plane| (0..).step_by(task_rows).zip(listed.chunks(task_rows)).map(move |run| (plane, run)));

    // Ascending slots cut the state into parts that no two tasks share.
    let mut taken = 0;
    let tasks = runs.map(|(plane, (first_row, run))| {
        let span = run[0] as usize..run[run.len() - 1] as usize + 1;
        let start = (plane * slots + span.start) * width;
        state.split_off(start - taken);
        taken = start + span.len() * width;
        TouchedRun { part: state.split_off(taken - start), slots: run, first_row: plane * rows + first_row, width }
    });
    parallel::for_each(tasks, planes * listed.len() * width, apply);
}
