//! Pairs of points within a radius, in cells that repeat.

mod grid;
mod images;
mod lattice;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::parallel::{self, TASK_WORK};
use crate::simd::vectorized;
use grid::Grid;
use lattice::{dot, step};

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

/// The edges to a run of receivers, in the order of those.
#[derive(Clone, Debug, Default)]
pub struct Pairs {
    /// How many reach each receiver.
    pub counts: Vec<u32>,
    /// Numbered through all clouds.
    pub senders: Vec<u32>,
    /// How many of each of the cell's vectors the sender is moved by.
    pub shifts: Vec<[i32; 3]>,
}

/// Finds each `|x[sender] + shift · cell − x[receiver]| ≤ r`, but from a point to itself with no shift. The runs
/// cover all points in order. A refusal comes with the number of its cloud.
pub fn periodic_pairs(clouds: &[Cloud], r: f64) -> Result<Vec<Pairs>, (usize, Refusal)> {
    let (mut searches, mut first, mut images, mut candidates) = (Vec::new(), 0, 0, 0);
    for (at, cloud) in clouds.iter().enumerate() {
        let search = Search::new(cloud, first, r).map_err(|refusal| (at, refusal))?;
        first += cloud.points.len() as u32;
        (images, candidates) = (images + search.grid.images.len(), candidates + search.grid.candidates);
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
    let mut found = vec![Pairs::default(); runs.clone().count()];
    parallel::for_each(runs.zip(&mut found), candidates, &|((search, run), pairs)| {
        *pairs = vectorized!(search.run(run))
    });
    Ok(found)
}

impl Cloud<'_> {
    fn shifted(&self, place: Vector, shift: [i32; 3]) -> Vector {
        (0..3).fold(place, |place, axis| step(place, shift[axis].into(), self.cell[axis]))
    }
}

struct Search<'a> {
    cloud: &'a Cloud<'a>,
    /// The number of its first point.
    first: u32,
    r: f64,
    /// Far more than the rounding of an image's place.
    slack: f64,
    grid: Grid,
}

impl<'a> Search<'a> {
    fn new(cloud: &'a Cloud, first: u32, r: f64) -> Result<Self, Refusal> {
        let axes = lattice::axes(cloud.cell, cloud.periodic)?;
        let periodic = cloud.cell.iter().zip(cloud.periodic).filter_map(|(vector, is)| is.then_some(vector));
        let slack = 1e-10 * cloud.points.iter().chain(periodic).flatten().fold(r, |most, part| most.max(part.abs()));
        let images = images::images(cloud, &axes, r + slack)?;
        Ok(Self { cloud, first, r, slack, grid: Grid::new(&images, cloud.points.len(), r + 2.0 * slack) })
    }

    #[inline(always)]
    fn run(&self, receivers: Range<usize>) -> Pairs {
        let Self { cloud, r, slack, ref grid, .. } = *self;
        let (surely, perhaps) = ((r - slack).max(0.0).powi(2), (r + slack).powi(2));
        let (mut pairs, mut squares, mut near) = (Pairs::default(), Vec::new(), Vec::new());
        for receiver in receivers {
            let ([home, cube], before) = (grid.homes[receiver], pairs.senders.len());
            let own = grid.images[home as usize];
            for run in &grid.around[cube as usize] {
                let [x, y, z] = grid.places.each_ref().map(|places| &places[run.start as usize..run.end as usize]);
                let square = |((&x, &y), &z)| {
                    let way = step([x, y, z], -1.0, own.place);
                    dot(way, way)
                };
                squares.clear();
                squares.extend(x.iter().zip(y).zip(z).map(square));
                // A branch on each distance would be mispredicted.
                near.resize(near.len().max(run.len()), 0);
                let mut count = 0;
                for (at, &square) in squares.iter().enumerate() {
                    near[count] = at;
                    count += usize::from(square <= perhaps);
                }
                for &at in near[..count].iter().filter(|&&at| run.start + at as u32 != home) {
                    let image = &grid.images[run.start as usize + at];
                    let shift = [0, 1, 2].map(|axis| image.shift[axis] - own.shift[axis]);
                    // This form gives an edge and its reverse the same length.
                    let is_within = || {
                        let apart = step(cloud.points[image.point as usize], -1.0, cloud.points[receiver]);
                        let way = cloud.shifted(apart, shift);
                        dot(way, way) <= r * r
                    };
                    if squares[at] < surely || is_within() {
                        pairs.senders.push(self.first + image.point);
                        pairs.shifts.push(shift);
                    }
                }
            }
            pairs.counts.push((pairs.senders.len() - before) as u32);
        }
        pairs
    }
}
