//! Measures each point against the images in the cubes around it.

use std::ops::Range;

use super::grid::{Grid, LANES};
use super::images::{Tag, images};
use super::lattice::{self, dot, step};
use super::{Cloud, Refusal};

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
        let slack = 1e-10 * cloud.points.iter().chain(periodic).flatten().fold(r, |most, part| most.max(part.abs()));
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
        let (surely, perhaps) = ((r - slack).max(0.0).powi(2), (r + slack).powi(2));
        for &[home, cube] in &grid.homes[self.receivers.clone()] {
            let ([x, y, z], own) = (&grid.places, home as usize);
            let place = [x[own], y[own], z[own]];
            for run in &grid.around[cube as usize] {
                for first in run.clone().step_by(u64::BITS as usize) {
                    // A bit for each image, since a branch on each distance would be mispredicted.
                    let (len, mut near, mut sure) = (u64::BITS.min(run.end - first), 0u64, 0u64);
                    let start = first as usize;
                    let lanes = start..start + (len as usize).next_multiple_of(LANES);
                    let (x, y, z) = (&x[lanes.clone()], &y[lanes.clone()], &z[lanes]);
                    for lane in 0..x.len() {
                        let way = [x[lane] - place[0], y[lane] - place[1], z[lane] - place[2]];
                        near |= u64::from(dot(way, way) <= perhaps) << lane;
                        sure |= u64::from(dot(way, way) < surely) << lane;
                    }
                    near &= u64::MAX >> (u64::BITS - len);
                    while near != 0 {
                        let (bit, image) = (near & near.wrapping_neg(), first + near.trailing_zeros());
                        near ^= bit;
                        if image != home
                            && (sure & bit != 0 || self.search.is_within(grid.tags[image as usize], grid.tags[own]))
                        {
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
