//! Cuts a dim into runs of rows, for folds and scans.

use std::ops::Range;

use burn_scatter_core::Dtype;

use crate::buffer::{is_float, working_dtype};
use crate::region::{Interval, Region};
use crate::{MachineSpec, Mapping, Tensor};

/// The fewest rows in a run. Fewer would take more syncs, and more a longer exchange.
const FAN_IN: usize = 32;

/// The runs of a tensor of `[outer, len, inner]`. Rows and runs are numbered through all of `outer`.
#[derive(Clone, Copy)]
pub struct Runs {
    pub len: usize,
    run: usize,
    inner: usize,
}

impl Runs {
    /// They do not depend on the mapping of `x`, so neither does the rounding of sums.
    pub fn new(machine: &MachineSpec, x: &Tensor, len: usize, inner: usize) -> Self {
        // Runs are short beside a tile's share, so that few of them reach into the next tile's.
        let run = FAN_IN.max(Mapping::linear_share(x.len(), x.dtype(), machine) / inner / 4);
        Self { len, run: if len <= 2 * run { len } else { run }, inner }
    }

    /// How many the dim has.
    pub fn count(self) -> usize {
        self.len.div_ceil(self.run)
    }

    pub fn first_row(self, run: usize) -> usize {
        run / self.count() * self.len + run % self.count() * self.run
    }

    pub fn run_of(self, row: usize) -> usize {
        row / self.len * self.count() + row % self.len / self.run
    }

    /// Cuts the parts of rows at its ends from each piece, so that each is whole rows or lies within one.
    pub fn cut(self, mapping: &Mapping) -> Mapping {
        let parts = mapping.pieces().iter().flat_map(|piece| {
            let head = (piece.start.next_multiple_of(self.inner) - piece.start).min(piece.len);
            let tail = (piece.len - head) % self.inner;
            [head, piece.len - head - tail, tail].map(|len| (piece.tile, len))
        });
        Mapping::of_runs(parts.filter(|&(_, len)| len > 0))
    }

    /// The rows of such a piece, and its width.
    pub fn rows(self, piece: Interval) -> (Range<usize>, usize) {
        (piece.start / self.inner..piece.end().div_ceil(self.inner), piece.len.min(self.inner))
    }

    /// Its columns in other rows.
    pub fn region(self, piece: Interval, rows: Range<usize>) -> Region {
        let first = Interval { start: rows.start * self.inner + piece.start % self.inner, len: self.rows(piece).1 };
        Region::of(first).repeated(rows.len(), self.inner)
    }

    /// For one row in the place of each run of `x`.
    pub fn folded(self, x: &Tensor) -> Mapping {
        self.cut(&x.mapping().scaled(x.len() / self.len * self.count()))
    }
}

/// The type of what the runs of such elements come to.
pub fn partial_dtype(dtype: Dtype) -> Dtype {
    if is_float(dtype) || dtype == Dtype::U64 { working_dtype(dtype) } else { Dtype::I64 }
}
