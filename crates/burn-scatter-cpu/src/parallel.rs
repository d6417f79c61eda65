//! Shares work among threads, and leaves rayon untouched when there is too little of it.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use burn_scatter_core::Geometry;

/// Elements of work below which waking other threads costs more than it saves.
const PARALLEL_WORK: usize = 1 << 17;

/// Elements of work in one task.
pub const TASK_WORK: usize = 1 << 14;

/// Finding a row takes as long as this many of its elements do.
pub const NARROWEST_WORK: usize = 8;

pub fn is_worthwhile(work: usize) -> bool {
    work >= PARALLEL_WORK
}

/// How long the caller waits for the last tasks before it sleeps. Waking takes as long as a task.
const PATIENCE: Duration = Duration::from_micros(100);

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
    let threads = rayon::current_num_threads().min(count).max(1);
    let runs: Vec<_> =
        (0..threads).map(|thread| Mutex::new(thread * count / threads..(thread + 1) * count / threads)).collect();
    let helping = AtomicUsize::new(threads - 1);
    let work = |thread: usize| {
        for owner in (thread..threads).chain(0..thread) {
            let draw = || {
                let mut numbers = runs[owner].lock().unwrap_or_else(PoisonError::into_inner);
                if owner == thread { numbers.next() } else { numbers.next_back() }
            };
            std::iter::from_fn(draw).for_each(run);
        }
    };
    rayon::in_place_scope(|scope| {
        for thread in 1..threads {
            let (work, helping) = (&work, &helping);
            scope.spawn(move |_| {
                work(thread);
                helping.fetch_sub(1, Ordering::Relaxed);
            });
        }
        work(0);
        // One of rayon's own threads does not sleep at the end of the scope, but finds other work.
        let start = Instant::now();
        while helping.load(Ordering::Relaxed) > 0
            && rayon::current_thread_index().is_none()
            && start.elapsed() < PATIENCE
        {
            std::thread::yield_now();
        }
    });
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
