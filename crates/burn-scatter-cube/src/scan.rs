//! An exclusive prefix sum.

use crate::prelude::*;

/// The values that one thread sums.
const RUN: usize = 4;

const TILE: usize = UNITS * RUN;

/// Replaces each u32 by the sum of those before it.
pub fn exclusive_scan(values: &CubeTensor) {
    let (client, len) = (&values.client, len(values));
    let tiles = len.div_ceil(TILE);
    let totals = positions(values, tiles);
    scan_tiles::launch(client, fixed_count(values, tiles), fixed_dim(), buffer(values), buffer(&totals), len, tiles);
    if tiles > 1 {
        exclusive_scan(&totals);
        add_earlier_tiles::launch(client, cube_count(values, len), cube_dim(), buffer(values), buffer(&totals), len);
    }
}

/// The sum of `own` over the workgroup's earlier threads. All must call it.
#[cube]
pub fn sum_before(own: u32) -> u32 {
    let unit = UNIT_POS as usize;
    let mut sums = Shared::<[u32]>::new_slice(UNITS);
    let mut through_own = own;
    #[unroll]
    for step in 0..comptime!(UNITS.ilog2()) {
        let distance = comptime!(1usize << step);
        sums[unit] = through_own;
        sync_cube();
        if unit >= distance {
            through_own += sums[unit - distance];
        }
        sync_cube();
    }
    through_own - own
}

#[cube(launch)]
fn scan_tiles(values: &mut [u32], totals: &mut [u32], len: usize, tiles: usize) {
    let unit = UNIT_POS as usize;
    let start = CUBE_POS * TILE + unit * RUN;
    let mut own = 0u32;
    #[unroll]
    for offset in 0..RUN {
        if start + offset < len {
            own += values[start + offset];
        }
    }

    let mut before = sum_before(own);
    if unit == UNITS - 1 && CUBE_POS < tiles {
        totals[CUBE_POS] = before + own;
    }
    #[unroll]
    for offset in 0..RUN {
        if start + offset < len {
            let value = values[start + offset];
            values[start + offset] = before;
            before += value;
        }
    }
}

#[cube(launch)]
fn add_earlier_tiles(values: &mut [u32], totals: &[u32], len: usize) {
    if ABSOLUTE_POS < len {
        values[ABSOLUTE_POS] += totals[ABSOLUTE_POS / TILE];
    }
}
