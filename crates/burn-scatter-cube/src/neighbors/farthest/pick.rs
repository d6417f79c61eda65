//! The workgroup that makes a cloud's picks.

use super::clouds::{APPLIED, END_ROW, FIRST_PICK, FIRST_ROW, MADE, PICKS, START, beats, gap_from};
use super::shortlist::KEPT;
use crate::prelude::*;

#[derive(CubeType)]
struct Candidate<F: Numeric> {
    gap: F,
    row: u32,
}

#[cube]
impl<F: Numeric> Candidate<F> {
    fn none() -> Candidate<F> {
        Candidate::<F> { gap: F::from_int(-2), row: 0u32 }
    }

    fn offer(&mut self, gap: F, row: u32) {
        if beats::<F>(gap, row, self.gap, self.row) {
            self.gap = gap;
            self.row = row;
        }
    }

    /// Gives every thread of the workgroup the best of their candidates.
    fn agree(&mut self, gaps: &mut [F], rows: &mut [u32]) {
        let unit = UNIT_POS as usize;
        #[unroll]
        for step in 0..comptime!(UNITS.ilog2()) {
            // Only the half that is given away is written, so one barrier serves a step.
            let distance = comptime!(UNITS >> (step + 1));
            if unit / distance == 1 {
                gaps[unit] = self.gap;
                rows[unit] = self.row;
            }
            sync_cube();
            if unit < distance {
                self.offer(gaps[unit + distance], rows[unit + distance]);
            }
        }
        if unit == 0 {
            gaps[0] = self.gap;
            rows[0] = self.row;
        }
        sync_cube();
        self.gap = gaps[0];
        self.row = rows[0];
    }
}

/// Each step applies the latest pick to the gaps, and makes the next.
#[cube(launch)]
pub fn pick_many<F: Numeric>(
    x: &[F],
    table: &mut [u32],
    gaps: &mut [F],
    listed_rows: &[u32],
    out: &mut [u32],
    clouds: usize,
    width: usize,
    slots: usize,
    steps: usize,
    #[comptime] is_listed: bool,
    #[define(F)] _type: ElemType,
) {
    let (unit, cloud) = (UNIT_POS as usize, CUBE_POS % clouds);
    let (first_pick, picks) = (table[FIRST_PICK * clouds + cloud] as usize, table[PICKS * clouds + cloud] as usize);
    let earlier = table[MADE * clouds + cloud] as usize;
    let mut pick = select(earlier == 1, table[START * clouds + cloud], out[first_pick + earlier - 1]);
    let mut shared_gaps = Shared::<[F]>::new_slice(UNITS);
    let mut shared_rows = Shared::<[u32]>::new_slice(UNITS);

    let mut from = table[FIRST_ROW * clouds + cloud] as usize;
    let mut to = table[END_ROW * clouds + cloud] as usize;
    let mut left_out = Candidate::<F>::none();
    if is_listed {
        from = cloud * slots * (KEPT + 1);
        to = from + slots * KEPT;
        for at in range_stepped(to + unit, to + slots, UNITS) {
            left_out.offer(gaps[at], listed_rows[at]);
        }
        left_out.agree(&mut shared_gaps, &mut shared_rows);
    }

    // A surplus workgroup picks nothing, but reaches the barriers.
    let is_writer = CUBE_POS < clouds && unit == 0;
    let mut is_going = CUBE_POS < clouds && earlier < picks;
    let mut made = earlier;
    for step in 0..steps {
        let mut best = Candidate::<F>::none();
        for at in range_stepped(from + unit, select(is_going, to, from), UNITS) {
            let row = if is_listed { listed_rows[at] } else { at as u32 };
            let is_first = made == 1 && comptime!(!is_listed);
            if is_first || beats::<F>(gaps[at], row, left_out.gap, left_out.row) {
                let gap = gap_from::<F>(x, width, row as usize, pick as usize);
                if is_first || gap < gaps[at] {
                    gaps[at] = gap;
                }
                best.offer(gaps[at], row);
            }
        }
        best.agree(&mut shared_gaps, &mut shared_rows);
        // A fresh list has the best point. Taking that unasked ends the rounds even if the gaps are NaN.
        let is_sure = step == 0 || comptime!(!is_listed);
        if is_going && (is_sure || beats::<F>(best.gap, best.row, left_out.gap, left_out.row)) {
            pick = best.row;
            if is_writer {
                out[first_pick + made] = pick;
            }
            made += 1;
            is_going = made < picks;
        } else {
            is_going = false;
        }
    }
    if is_writer {
        out[first_pick] = table[START * clouds + cloud];
        table[APPLIED * clouds + cloud] = earlier as u32;
        table[MADE * clouds + cloud] = made as u32;
    }
}
