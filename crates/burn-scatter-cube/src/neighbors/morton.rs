//! Orders points along a Morton curve, on which neighbours in space are mostly close.
//!
//! The order only decides how fast a search is, so its arithmetic is f32 and may overflow.

use crate::index::count_below;
use crate::prelude::*;
use crate::sort::sort_keys;

/// The most coordinates of a point.
pub const AXES: usize = 3;

/// A code is two words, each with this many bits of each axis. The second keeps a cloud apart beside a far outlier.
const WORD_BITS: u32 = 9;

const CELLS: u32 = 1 << (2 * WORD_BITS);

/// The points that one thread measures.
const RUN: usize = 64;

/// The least coordinates of the points and of their negations, as integers that are ordered as they are.
pub fn bounds(points: &CubeTensor, width: usize) -> CubeTensor {
    let (bounds, rows) = (upload(points, &[u32::MAX; 2 * AXES]), len(points) / width);
    let threads = rows.div_ceil(RUN);
    let (grid, [points_in, out]) = (cube_count(points, threads), [points, &bounds].map(buffer));
    measure::launch(&points.client, grid, cube_dim(), points_in, out, rows, threads, width, element(points));
    bounds
}

/// The rows by cloud, and then along the curve.
pub fn order(points: &CubeTensor, width: usize, bounds: &CubeTensor, offsets: &CubeTensor) -> CubeTensor {
    let (rows, clouds, codes) = (len(points) / width, len(offsets) - 1, 1 << (AXES as u32 * WORD_BITS));
    let mut order = None;
    for (word, count) in (0..).zip([codes, codes, clouds]).filter(|&(_, count)| count > 1) {
        let keys = positions(points, rows);
        write_keys::launch(
            &points.client,
            cube_count(points, rows),
            cube_dim(),
            buffer(points),
            buffer(bounds),
            buffer(offsets),
            optional(order.as_ref(), points),
            buffer(&keys),
            rows,
            clouds,
            word,
            width,
            element(points),
        );
        order = Some(sort_keys(&keys, count, order).1);
    }
    order.expect("the codes were sorted")
}

/// For each query, the place in its cloud of the `sorted` points where it would be.
pub fn places(
    [x, sorted]: [&CubeTensor; 2],
    width: usize,
    bounds: &CubeTensor,
    offsets: [&CubeTensor; 2],
) -> CubeTensor {
    let queries = len(x) / width;
    let places = positions(x, queries);
    find_places::launch(
        &x.client,
        cube_count(x, queries),
        cube_dim(),
        buffer(x),
        buffer(sorted),
        buffer(bounds),
        buffer(offsets[0]),
        buffer(offsets[1]),
        buffer(&places),
        queries,
        len(offsets[0]) - 1,
        width,
        element(x),
    );
    places
}

#[cube]
fn ordered(value: f32) -> u32 {
    let bits = u32::reinterpret(value);
    bits ^ select(bits >> 31 == 1, 0xffff_ffffu32, 0x8000_0000u32)
}

#[cube]
fn unordered(bits: u32) -> f32 {
    f32::reinterpret(bits ^ select(bits >> 31 == 0, 0xffff_ffffu32, 0x8000_0000u32))
}

#[cube(launch)]
fn measure<F: Numeric>(
    points: &[F],
    bounds: &mut [Atomic<u32>],
    rows: usize,
    threads: usize,
    width: usize,
    #[define(F)] _type: ElemType,
) {
    if ABSOLUTE_POS < threads {
        for axis in 0..width {
            let mut low = 0xffff_ffffu32;
            let mut high = 0u32;
            for row in range_stepped(ABSOLUTE_POS, rows, threads) {
                let bits = ordered(f32::cast_from(points[row * width + axis]));
                low = select(bits < low, bits, low);
                high = select(bits > high, bits, high);
            }
            bounds[axis].fetch_min(low);
            bounds[AXES + axis].fetch_min(high ^ 0xffff_ffffu32);
        }
    }
}

/// Puts two zeros after each of the lowest [`WORD_BITS`] bits.
#[cube]
fn spread(cell: u32) -> u32 {
    let mut bits = cell % (1u32 << WORD_BITS);
    bits = (bits | (bits << 16)) & 0x0300_00ffu32;
    bits = (bits | (bits << 8)) & 0x0300_f00fu32;
    bits = (bits | (bits << 4)) & 0x030c_30c3u32;
    (bits | (bits << 2)) & 0x0924_9249u32
}

/// The high and the low word of a point's code. The cells are cubes, so that flat clouds get compact runs too.
#[cube]
fn code<F: Numeric>(points: &[F], row: usize, width: usize, bounds: &[u32]) -> (u32, u32) {
    let mut side = 1e-30f32;
    for axis in 0..width {
        let extent = -unordered(bounds[AXES + axis]) - unordered(bounds[axis]);
        side = select(extent > side, extent, side);
    }
    let mut high = 0u32;
    let mut low = 0u32;
    for axis in 0..width {
        let share = (f32::cast_from(points[row * width + axis]) - unordered(bounds[axis])) / side;
        let cell = u32::cast_from(share.clamp(0.0, 1.0) * comptime!((CELLS - 1) as f32));
        high |= spread(cell >> WORD_BITS) << axis as u32;
        low |= spread(cell) << axis as u32;
    }
    (high, low)
}

/// The keys of a pass of the sort, from the least significant: the low word, the high word and the cloud.
#[cube(launch)]
fn write_keys<F: Numeric>(
    points: &[F],
    bounds: &[u32],
    offsets: &[u32],
    order: &[u32],
    keys: &mut [u32],
    rows: usize,
    clouds: usize,
    word: u32,
    width: usize,
    #[define(F)] _type: ElemType,
) {
    if ABSOLUTE_POS < rows {
        let row = if word == 0 { ABSOLUTE_POS } else { order[ABSOLUTE_POS] as usize };
        let (high, low) = code::<F>(points, row, width, bounds);
        let cloud = count_below(offsets, clouds, row + 1) - 1;
        keys[ABSOLUTE_POS] = select(word == 0, low, select(word == 1, high, cloud as u32));
    }
}

#[cube(launch)]
fn find_places<F: Numeric>(
    x: &[F],
    sorted: &[F],
    bounds: &[u32],
    x_offsets: &[u32],
    y_offsets: &[u32],
    places: &mut [u32],
    queries: usize,
    clouds: usize,
    width: usize,
    #[define(F)] _type: ElemType,
) {
    if ABSOLUTE_POS < queries {
        let cloud = count_below(x_offsets, clouds, ABSOLUTE_POS + 1) - 1;
        let (own_high, own_low) = code::<F>(x, ABSOLUTE_POS, width, bounds);
        let mut from = y_offsets[cloud] as usize;
        let mut to = y_offsets[cloud + 1] as usize;
        while from < to {
            let middle = from + (to - from) / 2;
            let (high, low) = code::<F>(sorted, middle, width, bounds);
            if high < own_high || (high == own_high && low < own_low) {
                from = middle + 1;
            } else {
                to = middle;
            }
        }
        places[ABSOLUTE_POS] = from as u32;
    }
}
