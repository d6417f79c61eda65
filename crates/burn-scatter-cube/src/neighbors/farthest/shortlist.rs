//! The part of a round that takes the whole device.

use super::clouds::{APPLIED, END_ROW, FIRST_PICK, FIRST_ROW, MADE, START, beats, gap_from};
use crate::index::count_below;
use crate::prelude::*;

/// A cloud's rows are dealt out among slots, and each slot lists this many. One more says what it left out.
pub const KEPT: usize = 4;

/// Applies the picks of the last round to every row.
#[cube(launch)]
pub fn update_gaps<F: Numeric>(
    x: &[F],
    table: &[u32],
    gaps: &mut [F],
    picks: &[u32],
    clouds: usize,
    width: usize,
    #[define(F)] _type: ElemType,
) {
    let row = ABSOLUTE_POS;
    let cloud = count_below(table, clouds, row + 1).max(1) - 1;
    if row >= table[FIRST_ROW * clouds + cloud] as usize && row < table[END_ROW * clouds + cloud] as usize {
        let first_pick = table[FIRST_PICK * clouds + cloud] as usize;
        let mut least = gaps[row];
        for number in table[APPLIED * clouds + cloud] as usize..table[MADE * clouds + cloud] as usize {
            let pick = select(number == 0, table[START * clouds + cloud], picks[first_pick + number]);
            let gap = gap_from::<F>(x, width, row, pick as usize);
            least = select(number == 0 || gap < least, gap, least);
        }
        gaps[row] = least;
    }
}

/// A cloud's list has the best of every slot, then the second best of every slot, and so on.
#[cube(launch)]
pub fn list_widest<F: Numeric>(
    table: &[u32],
    gaps: &[F],
    listed_gaps: &mut [F],
    listed_rows: &mut [u32],
    clouds: usize,
    slots: usize,
    #[define(F)] _type: ElemType,
) {
    let (cloud, slot) = (ABSOLUTE_POS / slots, ABSOLUTE_POS % slots);
    if cloud >= clouds {
        terminate!();
    }
    let mut best_gaps = Array::<F>::new(comptime!(KEPT + 1));
    let mut best_rows = Array::<u32>::new(comptime!(KEPT + 1));
    #[unroll]
    for rank in 0..comptime!(KEPT + 1) {
        best_gaps[rank] = F::from_int(-2);
        best_rows[rank] = 0u32;
    }
    let (first, end) = (table[FIRST_ROW * clouds + cloud] as usize, table[END_ROW * clouds + cloud] as usize);
    for at in range_stepped(first + slot, end, slots) {
        let mut gap = gaps[at];
        let mut row = at as u32;
        #[unroll]
        for rank in 0..comptime!(KEPT + 1) {
            if beats::<F>(gap, row, best_gaps[rank], best_rows[rank]) {
                let (lower_gap, lower_row) = (best_gaps[rank], best_rows[rank]);
                best_gaps[rank] = gap;
                best_rows[rank] = row;
                gap = lower_gap;
                row = lower_row;
            }
        }
    }
    #[unroll]
    for rank in 0..comptime!(KEPT + 1) {
        let at = (cloud * (KEPT + 1) + rank) * slots + slot;
        listed_gaps[at] = best_gaps[rank];
        listed_rows[at] = best_rows[rank];
    }
}
