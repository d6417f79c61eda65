//! A stable radix sort of rows by slot, one byte in each pass.

use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use crate::index::count_below;
use crate::launch::{UNITS, buffer, cube_count, cube_dim, len, optional, positions};
use crate::scan::exclusive_scan;

/// A workgroup has one thread for each digit.
const DIGITS: usize = UNITS;

/// A workgroup takes its tile in this many rounds of one key for each thread.
const ROUNDS: usize = 4;

const TILE: usize = UNITS * ROUNDS;

/// The words of a mask with one bit for each thread.
const WORDS: usize = UNITS / 32;

/// Returns the rows in the order of their slots, and where each of the `count` slots starts in
/// that order, with the number of rows as a last entry.
pub fn sort(slots: &CubeTensor, count: usize) -> (CubeTensor, CubeTensor) {
    let (keys, order) = sort_keys(slots, count);
    (order, offsets_of(&keys, count))
}

/// The slots in ascending order, and the row that each came from.
pub(crate) fn sort_keys(slots: &CubeTensor, count: usize) -> (CubeTensor, CubeTensor) {
    let (client, rows) = (&slots.client, len(slots));
    let tiles = rows.div_ceil(TILE);
    let bits = if rows == 0 { 0 } else { count.next_power_of_two().ilog2().max(1) };
    let (mut keys, mut order) = (slots.clone(), None);
    for shift in (0..bits).step_by(DIGITS.ilog2() as usize) {
        let grid = || cube_count(slots, tiles * UNITS);
        let starts = positions(slots, DIGITS * tiles);
        count_digits::launch(client, grid(), cube_dim(), buffer(&keys), buffer(&starts), rows, tiles, shift);
        exclusive_scan(&starts);
        let (new_keys, new_order) = (positions(slots, rows), positions(slots, rows));
        move_keys::launch(
            client,
            grid(),
            cube_dim(),
            buffer(&keys),
            optional(order.as_ref(), slots),
            buffer(&starts),
            buffer(&new_keys),
            buffer(&new_order),
            rows,
            tiles,
            shift,
        );
        (keys, order) = (new_keys, Some(new_order));
    }
    (keys, order.unwrap_or_else(|| positions(slots, 0)))
}

/// Where each of `count` values starts among sorted keys, and where the last ends.
pub(crate) fn offsets_of(keys: &CubeTensor, count: usize) -> CubeTensor {
    let (offsets, grid) = (positions(keys, count + 1), cube_count(keys, count + 1));
    find_offsets::launch(&keys.client, grid, cube_dim(), buffer(keys), buffer(&offsets), len(keys), count);
    offsets
}

#[cube]
fn digit_of(key: u32, shift: u32) -> usize {
    (key >> shift) as usize % DIGITS
}

/// Writes `counts[digit, tile]`, whose prefix sums are where each tile's keys of a digit go.
#[cube(launch)]
fn count_digits(keys: &[u32], counts: &mut [u32], rows: usize, tiles: usize, shift: u32) {
    let unit = UNIT_POS as usize;
    let histogram = Shared::<[Atomic<u32>]>::new_slice(DIGITS);
    histogram[unit].store(0);
    sync_cube();
    #[unroll]
    for round in 0..ROUNDS {
        let row = CUBE_POS * TILE + round * UNITS + unit;
        if row < rows {
            histogram[digit_of(keys[row], shift)].fetch_add(1);
        }
    }
    sync_cube();
    if CUBE_POS < tiles {
        counts[unit * tiles + CUBE_POS] = histogram[unit].load();
    }
}

/// Threads flag themselves in their digit's mask, so the bits below a thread's own are its rank.
#[cube(launch)]
fn move_keys(
    keys: &[u32],
    order: &[u32],
    starts: &[u32],
    new_keys: &mut [u32],
    new_order: &mut [u32],
    rows: usize,
    tiles: usize,
    shift: u32,
) {
    let unit = UNIT_POS as usize;
    let masks = Shared::<[Atomic<u32>]>::new_slice(DIGITS * WORDS);
    let mut cursors = Shared::<[u32]>::new_slice(DIGITS);
    let own_bit = 1u32 << (UNIT_POS % 32);
    cursors[unit] = starts[unit * tiles + CUBE_POS % tiles];
    for round in 0..ROUNDS {
        for word in 0..WORDS {
            masks[word * DIGITS + unit].store(0);
        }
        sync_cube();

        let row = CUBE_POS * TILE + round * UNITS + unit;
        let mut key = 0u32;
        if row < rows {
            key = keys[row];
            masks[unit / 32 * DIGITS + digit_of(key, shift)].fetch_or(own_bit);
        }
        sync_cube();

        if row < rows {
            let digit = digit_of(key, shift);
            let mut target = cursors[digit] + (masks[unit / 32 * DIGITS + digit].load() & (own_bit - 1)).count_ones();
            for word in 0..unit / 32 {
                target += masks[word * DIGITS + digit].load().count_ones();
            }
            let mut source = row as u32;
            if shift > 0 {
                source = order[row];
            }
            new_keys[target as usize] = key;
            new_order[target as usize] = source;
        }
        sync_cube();

        for word in 0..WORDS {
            cursors[unit] += masks[word * DIGITS + unit].load().count_ones();
        }
    }
}

#[cube(launch)]
fn find_offsets(sorted_keys: &[u32], offsets: &mut [u32], rows: usize, count: usize) {
    if ABSOLUTE_POS <= count {
        offsets[ABSOLUTE_POS] = count_below(sorted_keys, rows, ABSOLUTE_POS) as u32;
    }
}
