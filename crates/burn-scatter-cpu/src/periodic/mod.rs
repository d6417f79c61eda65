//! Pairs of points within a radius, in cells that repeat.

mod grid;
mod images;
mod lattice;
mod search;
#[cfg(test)]
mod tests;

use crate::memory;
use crate::parallel::{self, TASK_WORK};
use crate::simd::vectorized;
use lattice::step;
use search::{Run, Search};

/// A place, or a way from one to another.
pub type Vector = [f64; 3];

/// The most copies of points within reach of their cells.
pub const MAX_IMAGES: usize = 1 << 26;

/// The most pairs that are measured. About a sixth of them become edges.
pub const MAX_CANDIDATES: usize = i32::MAX as usize - 1;

/// The most cells from a point to the origin. The difference of two such counts is exact in f32.
pub const MAX_SHIFT: i32 = 1 << 23;

/// Points in a cell.
#[derive(Clone, Copy, Debug)]
pub struct Cloud<'a> {
    /// They may lie outside it.
    pub points: &'a [Vector],
    /// Its three vectors.
    pub cell: [Vector; 3],
    /// Along which of those it repeats.
    pub periodic: [bool; 3],
}

/// Why a cloud cannot be searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Its periodic vectors are not independent.
    Flat,
    /// It passes [`MAX_SHIFT`].
    Far,
    /// With the clouds before it, it passes [`MAX_IMAGES`].
    Images,
    /// With the clouds before it, it passes [`MAX_CANDIDATES`].
    Candidates,
}

/// Edges, by receiver.
#[derive(Clone, Debug)]
pub struct Pairs {
    /// Where each receiver's edges start, and where the last's end.
    pub offsets: Vec<usize>,
    /// Numbered through all clouds.
    pub senders: Vec<i32>,
    /// `[edges, 3]`: how many of each of the cell's vectors the sender is moved by.
    pub shifts: Vec<i32>,
}

/// Finds each `|x[sender] + shift · cell − x[receiver]| ≤ r`, but from a point to itself with no shift. A refusal
/// comes with the number of its cloud.
pub fn periodic_pairs(clouds: &[Cloud], r: f64) -> Result<Pairs, (usize, Refusal)> {
    let (mut searches, mut first, mut images, mut candidates) = (Vec::new(), 0, 0, 0);
    for (at, cloud) in clouds.iter().enumerate() {
        let search = Search::new(cloud, first, r).map_err(|refusal| (at, refusal))?;
        first += cloud.points.len() as u32;
        (images, candidates) = (images + search.grid.tags.len(), candidates + search.grid.candidates);
        if images > MAX_IMAGES || candidates > MAX_CANDIDATES {
            return Err((at, if images > MAX_IMAGES { Refusal::Images } else { Refusal::Candidates }));
        }
        searches.push(search);
    }
    let runs = searches.iter().flat_map(|search| {
        let points = search.cloud.points.len();
        let len = (8 * TASK_WORK * points).div_ceil(search.grid.candidates.max(1)).max(1);
        (0..points).step_by(len).map(move |first| (search, first..points.min(first + len)))
    });
    let mut found: Vec<_> =
        runs.map(|(search, receivers)| Run { search, receivers, ends: Vec::new(), images: Vec::new() }).collect();
    parallel::for_each(found.iter_mut(), candidates, &|run| vectorized!(run.find()));

    let mut offsets = vec![0];
    for run in &found {
        let start = offsets[offsets.len() - 1];
        offsets.extend(run.ends.iter().map(|end| start + end));
    }
    let len = offsets[offsets.len() - 1];
    let (mut senders, mut shifts) = (memory::zeros(0, len), memory::zeros(0, 3 * len));
    let (mut later_senders, mut later_shifts) = (&mut senders[..], shifts.as_chunks_mut().0);
    let tasks = found.iter().filter_map(|run| {
        let own = ..run.images.len();
        Some((run, later_senders.split_off_mut(own)?, later_shifts.split_off_mut(own)?))
    });
    parallel::for_each(tasks, 4 * len, &|(run, senders, shifts)| run.write(senders, shifts));
    Ok(Pairs { offsets, senders, shifts })
}

impl Cloud<'_> {
    fn shifted(&self, place: Vector, shift: [i32; 3]) -> Vector {
        (0..3).fold(place, |place, axis| step(place, shift[axis].into(), self.cell[axis]))
    }
}
