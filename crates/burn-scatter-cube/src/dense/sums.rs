//! Sums of columns, in a fixed order. Burn's own gives each column to one thread, unless it is autotuned.
//!
//! A workgroup sums a run of 2,048 rows of a few columns. Where there are several runs, their sums are summed in turn.

use crate::prelude::*;

/// The neighbouring vectors of a row that a workgroup sums.
const COLUMNS: usize = 8;

/// The threads that share a column, and the most rows that each takes.
const THREADS: usize = UNITS / COLUMNS;
const TURNS: usize = 64;

const RUN: usize = THREADS * TURNS;

/// Writes the sum of each column of a matrix.
pub fn column_sums(x: &CubeTensor, out: &CubeTensor) {
    sum_columns(x, [out], |runs, grid, vector, [sums]| {
        kernel::launch(&x.client, grid, fixed_dim(), vector, runs, input(x, vector), sums, element(x));
    });
}

/// Fills each of `outs` with sums over the columns of a matrix like `x`. `launch` gets the runs, the grid, the vector
/// size, and for each output the buffer that its kernel must [`Runs::store`] into.
pub fn sum_columns<const K: usize>(
    x: &CubeTensor,
    outs: [&CubeTensor; K],
    launch: impl FnOnce(RunsLaunch, CubeCount, usize, [BufferArg; K]),
) {
    let [rows, columns] = x.meta.shape().dims();
    let (vector, count) = (vector_size(columns), rows.div_ceil(RUN));
    let (width, groups) = (columns / vector, (columns / vector).div_ceil(COLUMNS));
    let partial = outs.map(|out| if count == 1 { out.clone() } else { allocate(x, [count, columns], x.dtype) });
    let grid = fixed_count(x, count * groups);
    launch(RunsLaunch::new(rows, width, groups), grid, vector, partial.each_ref().map(buffer));
    if count > 1 {
        partial.iter().zip(outs).for_each(|(partial, out)| column_sums(partial, out));
    }
}

/// The width counts vectors.
#[derive(CubeLaunch, CubeType)]
pub struct Runs {
    rows: usize,
    width: usize,
    groups: usize,
}

#[cube]
impl Runs {
    /// This thread's column, or the last if it has none.
    pub fn column(&self) -> usize {
        self.own_column().min(self.width - 1)
    }

    /// How many rows this thread takes.
    pub fn turns(&self) -> usize {
        let first = self.first_row();
        let has_rows = first < self.rows && self.own_column() < self.width;
        select(has_rows, ((self.rows - first - 1) / THREADS + 1).min(TURNS), 0usize)
    }

    /// Where in the matrix the vector of a turn is.
    pub fn at(&self, turn: usize) -> usize {
        (self.first_row() + turn * THREADS) * self.width + self.own_column()
    }

    /// Adds up the threads' sums for each column. All must call it.
    pub fn store<T: Float, N: Size>(&self, own: Vector<T, N>, sums: &mut [Vector<T, N>]) {
        let unit = UNIT_POS as usize;
        let mut shared = Shared::<[Vector<T, N>]>::new_slice(UNITS);
        let mut sum = own;
        #[unroll]
        for step in 0..comptime!(THREADS.ilog2()) {
            let distance = comptime!(UNITS >> (step + 1));
            shared[unit] = sum;
            sync_cube();
            if unit < distance {
                sum += shared[unit + distance];
            }
            sync_cube();
        }
        if unit < COLUMNS && self.turns() > 0 {
            sums[CUBE_POS / self.groups * self.width + self.own_column()] = sum;
        }
    }

    fn own_column(&self) -> usize {
        CUBE_POS % self.groups * COLUMNS + UNIT_POS as usize % COLUMNS
    }

    fn first_row(&self) -> usize {
        CUBE_POS / self.groups * RUN + UNIT_POS as usize / COLUMNS
    }
}

#[cube(launch)]
fn kernel<T: Float, N: Size>(
    runs: &Runs,
    x: &Input<Vector<T, N>>,
    sums: &mut [Vector<T, N>],
    #[define(T)] _type: ElemType,
) {
    let mut sum = Vector::<T, N>::cast_from(0u32);
    for turn in 0..runs.turns() {
        sum += x.at(runs.at(turn));
    }
    runs.store::<T, N>(sum, sums);
}
