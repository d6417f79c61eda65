//! Pairs of points within a radius, in cells that repeat.
//!
//! The search shortens the cell's vectors, copies the points that are within reach of the cell, and sorts all points
//! into cubes. It measures distances in f32, and again in f64 where f32 cannot decide.

mod cloud;
mod grid;
mod images;
mod lattice;
mod search;
#[cfg(test)]
mod tests;

use crate::memory;
use crate::parallel::{self, TASK_WORK};
use crate::simd::vectorized;
pub use cloud::{Cloud, MAX_CANDIDATES, MAX_IMAGES, MAX_SHIFT, Refusal, Vector};
use search::{Run, Search};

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
