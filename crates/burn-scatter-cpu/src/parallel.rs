//! Shares work among threads, and leaves rayon untouched when there is too little of it.
//!
//! Rayon sets the number of threads. A call from inside a rayon pool runs on that pool, and other calls use the threads
//! of `helpers.rs`.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use burn_scatter_core::Geometry;

use crate::helpers;

/// Elements of work below which waking other threads costs more than it saves.
const PARALLEL_WORK: usize = 1 << 17;

/// Elements of work in one task.
pub const TASK_WORK: usize = 1 << 14;

/// Finding a row takes as long as this many of its elements do.
pub const NARROWEST_WORK: usize = 8;

pub fn is_worthwhile(work: usize) -> bool {
    work >= PARALLEL_WORK
}

/// Runs every task. `work` counts the elements that all of them touch together.
pub fn for_each<T: Send>(tasks: impl Iterator<Item = T>, work: usize, run: &(dyn Fn(T) + Sync)) {
    if !is_worthwhile(work) {
        return tasks.for_each(run);
    }
    let tasks: Vec<_> = tasks.map(|task| Mutex::new(Some(task))).collect();
    share_out(tasks.len(), &|number| {
        let task = tasks[number].lock().unwrap_or_else(PoisonError::into_inner).take();
        run(task.expect("each number is drawn once"))
    });
}

/// [`for_each`] for tasks that may [`join`] the given work. That keeps all of rayon's threads busy,
/// so the caller would be one too many.
pub fn for_each_joining<T: Send>(tasks: impl Iterator<Item = T>, [work, joined]: [usize; 2], run: &(dyn Fn(T) + Sync)) {
    if !is_worthwhile(joined) {
        return for_each(tasks, work, run);
    }
    let tasks: Vec<_> = tasks.collect();
    rayon::scope(|_| for_each(tasks.into_iter(), work, run))
}

/// Runs the numbers below `count`. The caller takes part, where rayon's iterators would put it to
/// sleep. Each thread starts on a run of its own, which an earlier kernel may have left in its cache.
fn share_out(count: usize, run: &(dyn Fn(usize) + Sync)) {
    /// Alone in its pair of cache lines, which would otherwise move between cores at each draw.
    #[repr(align(128))]
    struct Run(Mutex<Range<usize>>);

    let threads = rayon::current_num_threads().min(count).max(1);
    let runs: Vec<_> =
        (0..threads).map(|thread| Run(Mutex::new(thread * count / threads..(thread + 1) * count / threads))).collect();
    helpers::run(threads, &|thread| {
        for owner in (thread..threads).chain(0..thread) {
            let draw = || {
                let mut numbers = runs[owner].0.lock().unwrap_or_else(PoisonError::into_inner);
                if owner == thread { numbers.next() } else { numbers.next_back() }
            };
            std::iter::from_fn(draw).for_each(run);
        }
    })
}

/// Runs `run(first_row, rows)` over runs of whole rows of `out`. A row has `width` elements and
/// takes `row_work` elements of work.
pub fn for_rows<T: Send>(out: &mut [T], width: usize, row_work: usize, run: &(dyn Fn(usize, &mut [T]) + Sync)) {
    if out.is_empty() {
        return;
    }
    let rows = TASK_WORK.div_ceil(row_work.max(1));
    let work = (out.len() / width).saturating_mul(row_work);
    let tasks = out.chunks_mut(rows * width).enumerate();
    for_each(tasks, work, &|(task, chunk)| run(task * rows, chunk));
}

/// Cuts each plane's slots into runs of at most `len`.
pub fn slot_runs(geometry: Geometry, len: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let Geometry { planes, slots, .. } = geometry;
    let in_plane = move |plane| (0..slots).step_by(len).map(move |first| (plane, first..slots.min(first + len)));
    (0..planes).flat_map(in_plane)
}

/// Runs both closures, which touch `work` elements together.
pub fn join<R: Send>(work: usize, left: &(dyn Fn() -> R + Sync), right: &(dyn Fn() -> R + Sync)) -> (R, R) {
    if is_worthwhile(work) { rayon::join(left, right) } else { (left(), right()) }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[test]
    fn each_task_has_run_once_on_return_for_nested_and_concurrent_callers() {
        let call = || {
            for _ in 0..200 {
                let counts: Vec<_> = (0..64).map(|_| AtomicU32::new(0)).collect();
                for_each(counts.chunks(8), PARALLEL_WORK, &|counts| {
                    for_each(counts.iter(), PARALLEL_WORK, &|count| _ = count.fetch_add(1, Ordering::Relaxed))
                });
                assert!(counts.into_iter().all(|count| count.into_inner() == 1));
            }
        };
        std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(call)));
    }

    #[test]
    fn a_panic_in_any_task_reaches_the_caller_and_later_work_is_done() {
        for failing in 0..8 {
            let task = |task| {
                std::thread::sleep(std::time::Duration::from_millis(1));
                assert!(task != failing, "a bad task")
            };
            let panic = std::panic::catch_unwind(|| for_each(0..8, PARALLEL_WORK, &task)).unwrap_err();
            assert_eq!(panic.downcast_ref(), Some(&"a bad task"));
            let mut values = vec![0; PARALLEL_WORK];
            for_rows(&mut values, 1, 1, &|_, values| values.fill(1));
            assert!(values.iter().all(|&value| value == 1));
        }
    }
}
