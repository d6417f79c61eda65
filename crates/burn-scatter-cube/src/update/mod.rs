//! Updates state in place, with one thread for each vector of the update.

mod blend;
mod descent;

use burn_scatter_core::{Geometry, Touched};

use crate::prelude::*;
pub use blend::accumulate;
pub use descent::descend;

/// Which vector of the state each thread updates. Widths count vectors.
#[derive(CubeLaunch, CubeType)]
struct Targets {
    touched: Box<[u32]>,
    threads: usize,
    /// 0 if the whole state is updated.
    rows: usize,
    slots: usize,
    width: usize,
}

#[cube]
impl Targets {
    /// Whether this thread has a vector, and where.
    fn find(&self) -> (bool, usize) {
        let mut is_live = ABSOLUTE_POS < self.threads;
        let mut at = ABSOLUTE_POS;
        if self.rows > 0 {
            let slot = self.touched[ABSOLUTE_POS / self.width % self.rows] as usize;
            is_live = is_live && slot < self.slots;
            at = (ABSOLUTE_POS / self.width / self.rows * self.slots + slot) * self.width + ABSOLUTE_POS % self.width;
        }
        (is_live, at)
    }
}

/// The size of a vector, the number of threads, and their targets.
fn targets(state: &CubeTensor, touched: Option<Touched<&CubeTensor>>) -> (usize, usize, TargetsLaunch) {
    let whole = Geometry { planes: 1, rows: 1, slots: 1, width: len(state) };
    let Geometry { planes, rows, slots, width } = touched.map_or(whole, |touched| touched.geometry);
    let vector = vector_size(width);
    let threads = planes * rows * width / vector;
    let list = optional(touched.map(|touched| touched.slots), state);
    (vector, threads, TargetsLaunch::new(list, threads, touched.map_or(0, |_| rows), slots, width / vector))
}
