//! Measures each point against the images in the cubes around it.

use std::ops::Range;

use super::cloud::{Cloud, Refusal, Vector};
use super::grid::{Grid, LANES};
use super::images::{Tag, images};
use super::lattice::{self, dot, step};
use crate::blocks::block;

/// The blocks that have a bit for each lane in one word.
const BLOCKS: usize = u64::BITS as usize / LANES;

pub struct Search<'a> {
    pub cloud: &'a Cloud<'a>,
    pub grid: Grid,
    /// The number of its first point.
    first: u32,
    r: f64,
    /// Far more than the rounding of an image's place.
    slack: f64,
}

impl<'a> Search<'a> {
    pub fn new(cloud: &'a Cloud, first: u32, r: f64) -> Result<Self, Refusal> {
        let axes = lattice::axes(cloud.cell, cloud.periodic)?;
        let periodic = cloud.cell.iter().zip(cloud.periodic).filter_map(|(vector, is)| is.then_some(vector));
        let size = |&[x, y, z]: &Vector| x.abs() + y.abs() + z.abs();
        let slack = 1e-10 * cloud.points.iter().chain(periodic).map(size).fold(r, f64::max);
        let images = images(cloud, &axes, r + slack)?;
        Ok(Self { cloud, first, r, slack, grid: Grid::new(&images, cloud.points.len(), r + 2.0 * slack) })
    }

    /// Decides a pair on the boundary, in a form that gives an edge and its reverse the same length.
    #[cold]
    fn is_within(&self, image: Tag, own: Tag) -> bool {
        let [from, to] = [image, own].map(|image| self.cloud.points[image.point as usize]);
        let way = self.cloud.shifted(step(from, -1.0, to), shift_between(image, own));
        dot(way, way) <= self.r * self.r
    }
}

#[inline(always)]
fn shift_between(image: Tag, own: Tag) -> [i32; 3] {
    [image.shift[0] - own.shift[0], image.shift[1] - own.shift[1], image.shift[2] - own.shift[2]]
}

/// A bit for each flag of 0 or 1.
#[inline(always)]
fn bits(flags: &[u8]) -> u64 {
    // The product gathers the lowest bit of each byte in the highest byte.
    let gather = |&eight: &[u8; 8]| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gather(eight))
}

/// The edges to some of a cloud's points.
pub struct Run<'a> {
    pub search: &'a Search<'a>,
    pub receivers: Range<usize>,
    /// Where each receiver's edges end.
    pub ends: Vec<usize>,
    /// The sender of each edge, as a position in the grid.
    pub images: Vec<u32>,
}

impl Run<'_> {
    #[inline(always)]
    pub fn find(&mut self) {
        let Search { r, slack, ref grid, .. } = *self.search;
        let [surely, perhaps] =
            [-1.0, 1.0].map(|sign| ((r + sign * (slack + grid.error)).max(0.0) / grid.side).powi(2) as f32);
        self.images.reserve(grid.candidates / grid.homes.len() * self.receivers.len() / 4);
        let ([x, y, z], mut squares, mut flags) = (&grid.places, [[0.0; LANES]; BLOCKS], [[0u8; LANES]; BLOCKS]);
        for &[home, cube] in &grid.homes[self.receivers.clone()] {
            let (place, own) = ([x[home as usize], y[home as usize], z[home as usize]], grid.tags[home as usize]);
            for run in &grid.around[cube as usize] {
                for first in run.clone().step_by(BLOCKS * LANES) {
                    let len = (run.end - first).min(u64::BITS);
                    for number in 0..(len as usize).div_ceil(LANES) {
                        let at = first as usize + number * LANES;
                        let (x, y, z): ([_; LANES], [_; LANES], [_; LANES]) =
                            (*block(x, at), *block(y, at), *block(z, at));
                        for lane in 0..LANES {
                            let way = [x[lane] - place[0], y[lane] - place[1], z[lane] - place[2]];
                            squares[number][lane] = way[0] * way[0] + way[1] * way[1] + way[2] * way[2];
                            flags[number][lane] = u8::from(squares[number][lane] <= perhaps);
                        }
                    }
                    // A branch on each distance would be mispredicted.
                    let mut near = bits(flags.as_flattened()) & u64::MAX >> (u64::BITS - len);
                    while near != 0 {
                        let (lane, image) = (near.trailing_zeros() as usize, first + near.trailing_zeros());
                        near &= near - 1;
                        let is_within = || self.search.is_within(grid.tags[image as usize], own);
                        if image != home && (squares.as_flattened()[lane] < surely || is_within()) {
                            self.images.push(image);
                        }
                    }
                }
            }
            self.ends.push(self.images.len());
        }
    }

    pub fn write(&self, senders: &mut [i32], shifts: &mut [[i32; 3]]) {
        let (Search { grid, first, .. }, mut start) = (self.search, 0);
        for (&[home, _], &end) in grid.homes[self.receivers.clone()].iter().zip(&self.ends) {
            let own = grid.tags[home as usize];
            for edge in start..end {
                let image = grid.tags[self.images[edge] as usize];
                (senders[edge], shifts[edge]) = ((first + image.point) as i32, shift_between(image, own));
            }
            start = end;
        }
    }
}
