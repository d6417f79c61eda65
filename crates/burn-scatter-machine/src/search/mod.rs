//! Searches among points, which keep some state on each tile while data streams past.

mod farthest;
mod knn;
mod shortlist;

use crate::error::require;
use crate::region::{Interval, Region};
use crate::{Result, Tensor};

/// The coordinates of some rows of points.
fn coordinates(rows: Interval, width: usize) -> Region {
    Region::of(Interval { start: rows.start * width, len: rows.len * width })
}

fn cloud(offsets: &[u32], number: usize) -> Interval {
    (offsets[number] as usize..offsets[number + 1] as usize).into()
}

/// The number of rows, if the offsets divide just those of `points` into clouds.
fn checked_rows(points: &Tensor, width: usize, offsets: &[u32]) -> Result<usize> {
    let rows = offsets.last().map_or(0, |&end| end as usize);
    let is_partition = offsets.first() == Some(&0) && offsets.is_sorted() && rows * width == points.len();
    require!(is_partition, "the offsets do not divide {points:?} into clouds");
    Ok(rows)
}
