//! A stable radix sort of rows by slot, in three launches for every nine bits, or two for one tile of 2,048 rows.

use crate::index::count_below;
use crate::prelude::*;
use crate::scan::sum_before;

/// A workgroup has one thread for every two digits.
const DIGITS: usize = 2 * UNITS;

/// A workgroup takes its tile in this many rounds of one key for each thread.
const ROUNDS: usize = 8;

const TILE: usize = UNITS * ROUNDS;

/// The words of a mask with one bit for each thread.
const WORDS: usize = UNITS / 32;

/// A digit has two halves, each with a mask for up to this many values. A mask for each digit would pass the 16 KiB
/// of shared memory that WebGPU guarantees.
const HALF: usize = 32;

/// Returns the rows in the order of their slots, and where each of the `count` slots starts in
/// that order, with the number of rows as a last entry.
pub fn sort(slots: &CubeTensor, count: usize) -> (CubeTensor, CubeTensor) {
    let (keys, order) = sort_keys(slots, count, None);
    (order, offsets_of(&keys, count))
}

/// The slots in ascending order, and the row that each came from: its position, or the entry of `order` there.
pub(crate) fn sort_keys(slots: &CubeTensor, count: usize, mut order: Option<CubeTensor>) -> (CubeTensor, CubeTensor) {
    let (client, rows) = (&slots.client, len(slots));
    let tiles = rows.div_ceil(TILE);
    let bits = if rows == 0 { 0 } else { count.next_power_of_two().ilog2().max(1) };
    let mut keys = slots.clone();
    for shift in (0..bits).step_by(DIGITS.ilog2() as usize) {
        let grid = |workgroups| fixed_count(slots, workgroups);
        let (starts, totals) = (positions(slots, DIGITS * tiles), positions(slots, DIGITS));
        // The counts of a single tile are the totals, and the scan would start a workgroup for each digit in vain.
        let counts = if tiles == 1 { &totals } else { &starts };
        count_digits::launch(client, grid(tiles), fixed_dim(), buffer(&keys), buffer(counts), rows, tiles, shift);
        if tiles > 1 {
            scan_counts::launch(client, grid(DIGITS), fixed_dim(), buffer(&starts), buffer(&totals), tiles);
        }
        let (new_keys, new_order) = (positions(slots, rows), positions(slots, rows));
        move_keys::launch(
            client,
            grid(tiles),
            fixed_dim(),
            buffer(&keys),
            optional(order.as_ref(), slots),
            buffer(&starts),
            buffer(&totals),
            buffer(&new_keys),
            buffer(&new_order),
            rows,
            tiles,
            shift,
            order.is_some().into(),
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

/// This thread's row in a round, which may be past the last.
#[cube]
fn row_of(round: usize) -> usize {
    CUBE_POS * TILE + round * UNITS + UNIT_POS as usize
}

/// Writes `counts[digit, tile]`.
#[cube(launch)]
fn count_digits(keys: &[u32], counts: &mut [u32], rows: usize, tiles: usize, shift: u32) {
    let unit = UNIT_POS as usize;
    let histogram = Shared::<[Atomic<u32>]>::new_slice(DIGITS);
    histogram[unit].store(0);
    histogram[UNITS + unit].store(0);
    sync_cube();
    for round in 0..ROUNDS {
        let row = row_of(round);
        if row < rows {
            histogram[digit_of(keys[row], shift)].fetch_add(1);
        }
    }
    sync_cube();
    if CUBE_POS < tiles {
        counts[unit * tiles + CUBE_POS] = histogram[unit].load();
        counts[(UNITS + unit) * tiles + CUBE_POS] = histogram[UNITS + unit].load();
    }
}

/// A workgroup replaces each count of its digit by the sum of those of earlier tiles.
#[cube(launch)]
fn scan_counts(counts: &mut [u32], totals: &mut [u32], tiles: usize) {
    let run = (tiles - 1) / UNITS + 1;
    let from = UNIT_POS as usize * run;
    let to = select(CUBE_POS < DIGITS, select(from + run < tiles, from + run, tiles), 0usize);
    let mut own = 0u32;
    for tile in from..to {
        own += counts[CUBE_POS * tiles + tile];
    }
    let mut before = sum_before(own);
    for tile in from..to {
        let count = counts[CUBE_POS * tiles + tile];
        counts[CUBE_POS * tiles + tile] = before;
        before += count;
    }
    if UNIT_POS as usize == UNITS - 1 && CUBE_POS < DIGITS {
        totals[CUBE_POS] = before;
    }
}

/// The keys of a tile's digit in earlier tiles, and in the tile itself.
#[cube]
fn before_and_within(starts: &[u32], totals: &[u32], digit: usize, tiles: usize) -> (u32, u32) {
    let tile = CUBE_POS % tiles;
    let before = select(tile > 0, starts[digit * tiles + tile], 0u32);
    (before, select(tile + 1 < tiles, starts[digit * tiles + (tile + 1) % tiles], totals[digit]) - before)
}

/// Gives each of a thread's keys its place in the sorted tile, where each digit starts at its cursor.
///
/// Threads flag themselves in the masks of their digit's halves. Those flagged in both share the digit, and the ones
/// below a thread's own bit are its rank.
#[cube]
fn place_keys(keys: &Array<u32>, cursors: &mut Shared<[u32]>, rows: usize, shift: u32) -> Array<u32> {
    let unit = UNIT_POS as usize;
    let masks = Shared::<[Atomic<u32>]>::new_slice(2 * HALF * WORDS);
    let own_bit = 1u32 << (UNIT_POS % 32);
    let mut places = Array::<u32>::new(ROUNDS);
    for round in 0..((rows - 1) / UNITS + 1).min(ROUNDS) {
        masks[unit].store(0);
        masks[UNITS + unit].store(0);
        sync_cube();

        let is_live = row_of(round) < rows;
        let digit = digit_of(keys[round], shift);
        let low = digit % HALF;
        let high = HALF * WORDS + digit / HALF;
        if is_live {
            masks[unit / 32 * HALF + low].fetch_or(own_bit);
            masks[unit / 32 * HALF + high].fetch_or(own_bit);
        }
        sync_cube();

        let mut rank = 0u32;
        let mut sharing = 0u32;
        for word in 0..WORDS {
            let bits = masks[word * HALF + low].load() & masks[word * HALF + high].load();
            if word == unit / 32 {
                rank = sharing + (bits & (own_bit - 1)).count_ones();
            }
            sharing += bits.count_ones();
        }
        let place = cursors[digit] + rank;
        places[round] = place;
        sync_cube();

        if is_live && rank + 1 == sharing {
            cursors[digit] = place + 1;
        }
    }
    sync_cube();
    places
}

/// A workgroup first sorts its tile in shared memory, so that neighbouring threads write the keys of a digit together.
#[cube(launch)]
fn move_keys(
    keys: &[u32],
    order: &[u32],
    starts: &[u32],
    totals: &[u32],
    new_keys: &mut [u32],
    new_order: &mut [u32],
    rows: usize,
    tiles: usize,
    shift: u32,
    has_order: u32,
) {
    let unit = UNIT_POS as usize;
    let mut own_keys = Array::<u32>::new(ROUNDS);
    let mut sources = Array::<u32>::new(ROUNDS);
    #[unroll]
    for round in 0..ROUNDS {
        let row = row_of(round).min(rows - 1);
        own_keys[round] = keys[row];
        sources[round] = row as u32;
        if has_order == 1 {
            sources[round] = order[row];
        }
    }

    let (before_even, even) = before_and_within(starts, totals, 2 * unit, tiles);
    let (before_odd, odd) = before_and_within(starts, totals, 2 * unit + 1, tiles);
    let start_in_all = sum_before(totals[2 * unit] + totals[2 * unit + 1]);
    let start_in_tile = sum_before(even + odd);
    let mut cursors = Shared::<[u32]>::new_slice(DIGITS);
    cursors[2 * unit] = start_in_tile;
    cursors[2 * unit + 1] = start_in_tile + even;
    let places = place_keys(&own_keys, &mut cursors, rows, shift);

    // The cursors become the way from a place in the tile to that among all rows.
    cursors[2 * unit] = start_in_all + before_even - start_in_tile;
    cursors[2 * unit + 1] = start_in_all + totals[2 * unit] + before_odd - start_in_tile - even;
    let mut tile = Shared::<[u32]>::new_slice(TILE);
    let mut targets = Array::<u32>::new(ROUNDS);
    scatter_in_tile(&own_keys, &places, &mut tile, rows);
    #[unroll]
    for round in 0..ROUNDS {
        let place = round * UNITS + unit;
        if row_of(round) < rows {
            targets[round] = cursors[digit_of(tile[place], shift)] + place as u32;
            new_keys[targets[round] as usize] = tile[place];
        }
    }
    sync_cube();
    scatter_in_tile(&sources, &places, &mut tile, rows);
    #[unroll]
    for round in 0..ROUNDS {
        if row_of(round) < rows {
            new_order[targets[round] as usize] = tile[round * UNITS + unit];
        }
    }
}

/// All of the workgroup must call it.
#[cube]
fn scatter_in_tile(values: &Array<u32>, places: &Array<u32>, tile: &mut Shared<[u32]>, rows: usize) {
    #[unroll]
    for round in 0..ROUNDS {
        if row_of(round) < rows {
            tile[places[round] as usize] = values[round];
        }
    }
    sync_cube();
}

#[cube(launch)]
fn find_offsets(sorted_keys: &[u32], offsets: &mut [u32], rows: usize, count: usize) {
    if ABSOLUTE_POS <= count {
        offsets[ABSOLUTE_POS] = count_below(sorted_keys, rows, ABSOLUTE_POS) as u32;
    }
}
