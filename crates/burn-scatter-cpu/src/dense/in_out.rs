//! An output that may take the place of an input.

use crate::parallel::{self, TASK_WORK};

/// Values that a kernel changes in place.
#[derive(Debug)]
pub struct InOut<'a> {
    /// What each task copies its part from, unless `values` hold that already.
    pub from: Option<&'a [f32]>,
    /// The output.
    pub values: &'a mut [f32],
}

impl<'a> InOut<'a> {
    pub(super) fn parts(&mut self, len: usize) -> impl ExactSizeIterator<Item = InOut<'_>> {
        let from = self.from;
        let part = move |(at, values): (usize, _)| InOut { from: from.map(|from| &from[at * len..]), values };
        self.values.chunks_mut(len).enumerate().map(part)
    }

    pub(super) fn take(self) -> &'a mut [f32] {
        if let Some(from) = self.from {
            self.values.copy_from_slice(&from[..self.values.len()]);
        }
        self.values
    }

    /// Runs `run(first_row, rows)` on runs of whole rows.
    pub(super) fn for_rows(self, width: usize, run: &(dyn Fn(usize, &mut [f32]) + Sync)) {
        let work = self.values.len();
        self.for_runs(width, TASK_WORK.div_ceil(width), work, run)
    }

    /// The same for runs of `rows` rows, which take `work` elements of work together.
    pub(super) fn for_runs(mut self, width: usize, rows: usize, work: usize, run: &(dyn Fn(usize, &mut [f32]) + Sync)) {
        parallel::for_each(self.parts(rows * width).enumerate(), work, &|(at, part)| run(at * rows, part.take()))
    }
}
