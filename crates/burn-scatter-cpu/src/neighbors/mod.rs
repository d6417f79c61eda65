//! Exact neighbour search and farthest-point sampling.
//!
//! Every answer is defined by [`points::squared_distance`], with equal distances going to the lowest
//! row. The methods differ only in how they avoid computing it, so they all agree.
//!
//! Small clouds use brute force. Points with fewer than 16 coordinates use a k-d tree (`tree.rs`), with the queries
//! visited along a Z curve, and up to 4 coordinates also with rotated boxes (`oriented.rs`). Wider points are
//! shortlisted by a matrix product, under the error bound that `frame.rs` proves, and then measured exactly.
//!
//! The kiddo crate (6.3) is not used, because its width is fixed at compile time, it does not give ties to the lowest
//! row, and it slows to a scan on repeated points.

mod best;
mod blocks;
mod brute;
mod coordinate;
mod farthest;
mod frame;
mod lanes;
mod order;
mod oriented;
mod points;
mod problem;
mod ranks;
mod scores;
mod search;
mod shortlist;
#[cfg(test)]
mod tests;
mod tree;

use std::ops::Range;

use burn_scatter_core::Search;
use pulp::Arch;

use crate::parallel;
use crate::values::{Values, with_type};
use coordinate::Coordinate;
use points::Points;
use problem::Problem;
pub use ranks::distance_ranks;
use search::Method;

/// Rows of points, divided into clouds.
#[derive(Clone, Copy, Debug)]
pub struct Clouds<'a> {
    /// `[rows, width]`, in f32 or f64.
    pub points: Values<'a>,
    /// The row at which each cloud starts, and then the number of rows. A cloud may be empty.
    pub offsets: &'a [u32],
}

/// For each row of `x`, the closest rows in the same cloud of `y`.
///
/// `out` is `[rows of x, k]`: rows of the whole `y`, closest first, padded with −1.
pub fn knn(search: Search, x: Clouds, y: Clouds, out: &mut [i32]) {
    assert_eq!(x.points.dtype, y.points.dtype);
    assert_eq!(x.offsets.len(), y.offsets.len());
    assert_eq!(out.len(), x.row_count() * search.k);
    assert!(i32::try_from(y.row_count()).is_ok());
    let arch = Arch::new();
    with_type!(wide_float T = x.points.dtype => {
        let problem = |cloud| Problem::<T> {
            search,
            arch,
            x: x.cloud(cloud, search.width),
            y: y.cloud(cloud, search.width),
        };
        let work = |cloud| Method::choose(&problem(cloud)).work(&problem(cloud));
        for_clouds(x.offsets, search.k, out, &work, &|cloud, out| problem(cloud).solve(out));
    })
}

/// Samples each cloud `c` into `out[picks[c]..picks[c + 1]]`, which is no longer than the cloud.
///
/// The first pick is `starts[c]`, and each later one is the row farthest from those before it. Picks
/// are distinct rows of the whole `x`.
pub fn farthest_points(width: usize, x: Clouds, starts: &[u32], picks: &[u32], out: &mut [i32]) {
    assert_eq!(x.offsets.len(), picks.len());
    assert!(i32::try_from(x.row_count()).is_ok());
    let work =
        |cloud| farthest::pick_work(span(x.offsets, cloud).len(), width).saturating_mul(span(picks, cloud).len());
    with_type!(wide_float T = x.points.dtype => {
        for_clouds(picks, 1, out, &work, &|cloud, out| {
            farthest::sample::<T>(Arch::new(), x.cloud(cloud, width), starts[cloud], out)
        });
    })
}

impl<'a> Clouds<'a> {
    fn row_count(self) -> usize {
        self.offsets.last().map_or(0, |&end| end as usize)
    }

    fn cloud<T: Coordinate>(self, cloud: usize, width: usize) -> Points<'a, T> {
        let rows = span(self.offsets, cloud);
        let coordinates = &self.points.cast()[rows.start * width..rows.end * width];
        Points { coordinates, width, len: rows.len(), first_row: self.offsets[cloud] }
    }
}

fn span(offsets: &[u32], cloud: usize) -> Range<usize> {
    offsets[cloud] as usize..offsets[cloud + 1] as usize
}

/// Runs `run(cloud, rows)` for each cloud that has any rows of `out`.
fn for_clouds(
    offsets: &[u32],
    row_len: usize,
    mut out: &mut [i32],
    work: &dyn Fn(usize) -> usize,
    run: &(dyn Fn(usize, &mut [i32]) + Sync),
) {
    let clouds = 0..offsets.len().saturating_sub(1);
    let work = clouds.clone().map(work).fold(0, usize::saturating_add);
    let tasks = clouds.filter_map(|cloud| {
        let rows = out.split_off_mut(..span(offsets, cloud).len() * row_len).expect("the output is too short");
        (!rows.is_empty()).then_some((cloud, rows))
    });
    parallel::for_each(tasks, work, &|(cloud, rows)| run(cloud, rows));
}
