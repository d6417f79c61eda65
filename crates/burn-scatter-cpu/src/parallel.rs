//! Shares work among threads, and leaves rayon untouched when there is too little of it.

use rayon::prelude::*;

/// Elements of work below which waking other threads costs more than it saves.
const PARALLEL_WORK: usize = 1 << 17;

/// Elements of work in one task.
pub const TASK_WORK: usize = 1 << 14;

pub fn is_worthwhile(work: usize) -> bool {
    work >= PARALLEL_WORK
}

/// Runs every task. `work` counts the elements that all of them touch together.
pub fn for_each<T: Send>(tasks: impl Iterator<Item = T>, work: usize, run: &(dyn Fn(T) + Sync)) {
    if is_worthwhile(work) {
        tasks.collect::<Vec<_>>().into_par_iter().for_each(run);
    } else {
        tasks.for_each(run);
    }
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

/// Runs both closures, which touch `work` elements together.
pub fn join<R: Send>(work: usize, left: &(dyn Fn() -> R + Sync), right: &(dyn Fn() -> R + Sync)) -> (R, R) {
    if is_worthwhile(work) { rayon::join(left, right) } else { (left(), right()) }
}
