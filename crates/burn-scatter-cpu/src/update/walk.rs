//! Shares a state out among threads, whole or by its touched rows.

use std::ops::Range;

use crate::parallel::{self, TASK_WORK};
use crate::simd::{LOOKAHEAD, prefetch};
use crate::{Geometry, NO_SLOT};

/// The slots of a state `[planes, slots, width]` that the rows of an update `[planes, rows, width]` go to.
#[derive(Clone, Copy, Debug)]
pub struct Touched<P> {
    /// The two shapes.
    pub geometry: Geometry,
    /// One for each row, strictly ascending, and then [`NO_SLOT`] for the rows to ignore.
    pub slots: P,
}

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

    fn part(&mut self, range: Range<usize>) -> State<'_, T, A> {
        let moments = self.moments.each_mut().map(|moment| moment.get_mut(range.clone()).unwrap_or_default());
        State { target: &mut self.target[range], moments }
    }

    fn prefetch(&self, start: usize, len: usize) {
        prefetch(self.target, start, len);
        self.moments.iter().filter(|moment| !moment.is_empty()).for_each(|moment| prefetch(moment, start, len));
    }
}

/// Updates a run of the state from the run of the update that starts at the given element.
pub type Apply<'a, T, A> = &'a (dyn Fn(State<T, A>, usize) + Sync);

pub fn walk<T: Send, A: Send>(mut state: State<T, A>, touched: Option<Touched<&[u32]>>, apply: Apply<T, A>) {
    let len = state.target.len();
    match touched {
        _ if len == 0 => {}
        Some(touched) => walk_rows(state, touched, apply),
        None => {
            let tasks = (0..len).step_by(TASK_WORK).map(|first| (state.split_off(TASK_WORK.min(len - first)), first));
            parallel::for_each(tasks, len, &|(part, first)| apply(part, first));
        }
    }
}

fn walk_rows<T: Send, A: Send>(mut state: State<T, A>, touched: Touched<&[u32]>, apply: Apply<T, A>) {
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
        (state.split_off(taken - start), plane * rows + first_row, run)
    });
    parallel::for_each(tasks, planes * listed.len() * width, &|(mut part, first_row, run)| {
        let start = |slot: u32| (slot - run[0]) as usize * width;
        for (at, &slot) in run.iter().enumerate() {
            if let Some(&ahead) = run.get(at + LOOKAHEAD) {
                part.prefetch(start(ahead), width);
            }
            apply(part.part(start(slot)..start(slot) + width), (first_row + at) * width);
        }
    });
}
