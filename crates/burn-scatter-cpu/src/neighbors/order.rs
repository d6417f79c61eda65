//! Orders that keep close points together.

use std::ops::Range;

use super::coordinate::Coordinate;
use super::lanes::LANES;
use super::points::Points;
use crate::parallel;

/// Points looked at to choose the axis of a split. A poor choice costs only speed.
const AXIS_SAMPLES: usize = 16;

/// The finest grid that queries are sorted on has two to the power of this many cells.
const MAX_GRID_BITS: usize = 15;

/// The rows, ordered so that each aligned run of a power of `LANES` is one cell of a k-d tree.
pub fn by_splitting<T: Coordinate>(points: Points<T>) -> impl ExactSizeIterator<Item = usize> {
    let mut keys: Vec<_> = (0..points.len as u32).map(|row| T::ZERO.key(row)).collect();
    split(points, &mut keys);
    keys.into_iter().map(|key| T::from_key(key).1 as usize)
}

/// Splits by count, and equal coordinates by row, so repeated points cannot unbalance the tree.
fn split<T: Coordinate>(points: Points<T>, keys: &mut [T::Key]) {
    if keys.len() <= LANES {
        return;
    }
    let row = |key: &T::Key| T::from_key(*key).1 as usize;
    let samples = keys.iter().step_by(keys.len() / AXIS_SAMPLES).map(row);
    let spreads = (0..points.width).map(|axis| {
        let (low, high) = points.extent(axis, samples.clone());
        (high - low).key(axis as u32)
    });
    let axis = T::from_key(spreads.max().expect("a tree needs an axis")).1 as usize;
    for key in keys.iter_mut() {
        *key = points.coordinates[row(key) * points.width + axis].key(row(key) as u32);
    }

    let cell = LANES.pow((keys.len() - 1).ilog(LANES));
    let middle = keys.len().div_ceil(cell) / 2 * cell;
    keys.select_nth_unstable(middle);
    let work = 32 * keys.len();
    let (left, right) = keys.split_at_mut(middle);
    parallel::for_each([left, right].into_iter(), work, &|half| split(points, half));
}

/// `rows` along a Z curve through a grid, which is far cheaper than splitting.
pub fn by_grid<T: Coordinate>(points: Points<T>, rows: Range<usize>) -> Vec<u32> {
    let axis_bits = (rows.len().max(1).ilog2() as usize).min(MAX_GRID_BITS) / points.width;
    let spread_out = |step: usize| (0..axis_bits).map(|bit| (step >> bit & 1) << (bit * points.width)).sum();
    let interleaved: Vec<usize> = (0..1 << axis_bits).map(spread_out).collect();

    let mut cells = vec![0_u16; rows.len()];
    for axis in 0..points.width {
        let (low, high) = points.extent(axis, rows.clone().step_by(rows.len() / 256 + 1));
        let scale = T::from_f64(interleaved.len() as f64 / (high - low).into());
        for (cell, row) in cells.iter_mut().zip(rows.clone()) {
            let step: f64 = ((points.coordinates[row * points.width + axis] - low) * scale).into();
            *cell |= (interleaved[(step as u32 as usize).min(interleaved.len() - 1)] << axis) as u16;
        }
    }

    let mut places = vec![0_u32; 1 << (axis_bits * points.width)];
    cells.iter().for_each(|&cell| places[usize::from(cell)] += 1);
    places.iter_mut().fold(0, |start, place| start + std::mem::replace(place, start));
    let mut order = vec![0; rows.len()];
    for (row, cell) in rows.zip(cells) {
        let place = &mut places[usize::from(cell)];
        order[*place as usize] = row as u32;
        *place += 1;
    }
    order
}
