//! A sort that lists only the slots that have rows.

use burn_scatter_core::NO_SLOT;

use crate::prelude::*;
use crate::scan::exclusive_scan;
use crate::sort::{offsets_of, sort_keys};

/// The rank of each row's slot among those that have rows, the order and offsets by rank, and the slot of each rank.
pub fn compact(slots: &CubeTensor, count: usize) -> [CubeTensor; 4] {
    let (client, rows) = (&slots.client, len(slots));
    let room = rows.min(count);
    let (keys, order) = sort_keys(slots, count, None);
    let [sorted_ranks, ranks, touched] = [rows, rows, room].map(|len| positions(slots, len));
    if rows == 0 {
        return [ranks, order, offsets_of(&keys, 0), touched];
    }
    mark_ends::launch(client, cube_count(slots, rows), cube_dim(), buffer(&keys), buffer(&sorted_ranks), rows);
    exclusive_scan(&sorted_ranks);
    let offsets = offsets_of(&sorted_ranks, room);
    let [keys, order_in, sorted_ranks, offsets_in] = [&keys, &order, &sorted_ranks, &offsets].map(buffer);
    let (grid, ranks_out, touched_out) = (cube_count(slots, rows), buffer(&ranks), buffer(&touched));
    list::launch(
        client,
        grid,
        cube_dim(),
        keys,
        order_in,
        sorted_ranks,
        offsets_in,
        ranks_out,
        touched_out,
        rows,
        room,
    );
    [ranks, order, offsets, touched]
}

/// A key's rank is the number of runs that end before it.
#[cube(launch)]
fn mark_ends(keys: &[u32], ends: &mut [u32], rows: usize) {
    if ABSOLUTE_POS < rows {
        ends[ABSOLUTE_POS] = u32::cast_from(keys[ABSOLUTE_POS] != keys[(ABSOLUTE_POS + 1) % rows]);
    }
}

#[cube(launch)]
fn list(
    keys: &[u32],
    order: &[u32],
    sorted_ranks: &[u32],
    offsets: &[u32],
    ranks: &mut [u32],
    touched: &mut [u32],
    rows: usize,
    room: usize,
) {
    if ABSOLUTE_POS < rows {
        ranks[order[ABSOLUTE_POS] as usize] = sorted_ranks[ABSOLUTE_POS];
    }
    if ABSOLUTE_POS < room {
        let start = offsets[ABSOLUTE_POS] as usize;
        touched[ABSOLUTE_POS] = select(start < rows, keys[start % rows], NO_SLOT);
    }
}
