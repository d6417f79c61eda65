//! Farthest-point sampling. A workgroup owns one piece of a cloud. Where every cloud is one piece,
//! a launch makes many picks; otherwise it makes one, and the next compares the pieces' candidates.

use super::limits::{MAX_WIDTH, TURNS, longest};
use crate::prelude::*;

/// The most points of a piece for each thread.
const RUN: usize = 32;

/// A piece is described by its first and end row, its cloud's first and end piece, its cloud's
/// first and end position in the output, and the row that its cloud starts from.
const WORDS: usize = 7;

/// Samples each cloud `c` of `x` into `out[picks[c]..picks[c + 1]]`, from row `starts[c]` on.
pub fn farthest_points(x: &CubeTensor, offsets: &[u32], starts: &[u32], picks: &[u32], out: &CubeTensor) {
    let [rows, width] = x.meta.shape().dims();
    assert!(width <= MAX_WIDTH, "points have at most {MAX_WIDTH} coordinates on a GPU");
    let run = (TURNS / (width + 2)).min(RUN);
    let mut table = Vec::new();
    for (cloud, bounds) in offsets.windows(2).enumerate() {
        let firsts = (bounds[0]..bounds[1]).step_by(run * UNITS);
        let first_piece = (table.len() / WORDS) as u32;
        let end_piece = first_piece + firsts.len() as u32;
        for first in firsts {
            let end = bounds[1].min(first + (run * UNITS) as u32);
            table.extend([first, end, first_piece, end_piece, picks[cloud], picks[cloud + 1], starts[cloud]]);
        }
    }
    let steps = match longest(offsets).div_ceil(UNITS) {
        points if points > run => 1,
        points => (TURNS / (points * (width + 2) + 2)).max(1),
    };

    let pieces = table.len() / WORDS;
    let (table, gaps, total) = (upload(out, &table), numbers(x, rows), longest(picks));
    // Launches write a piece's two entries in turn, and read the other.
    let (piece_gaps, piece_rows) = (numbers(x, 2 * pieces), positions(x, 2 * pieces));
    let x = &into_contiguous(x.clone());
    for (launch, first_step) in (0..total).step_by(steps).enumerate() {
        farthest_kernel::launch(
            &out.client,
            cube_count(out, pieces * UNITS),
            cube_dim(),
            buffer(x),
            buffer(&table),
            buffer(&piece_gaps),
            buffer(&piece_rows),
            buffer(&gaps),
            buffer(out),
            pieces,
            launch % 2,
            width,
            first_step,
            total.min(first_step + steps),
            element(x),
        );
    }
}

/// A row with its squared distance from the nearest pick. That is −1 for a pick, so that it loses
/// even to its duplicates, and −2 for no row.
#[derive(CubeType)]
struct Candidate<F: Numeric> {
    gap: F,
    row: u32,
}

#[cube]
impl<F: Numeric> Candidate<F> {
    fn clear(&mut self) {
        self.gap = F::from_int(-2);
    }

    fn offer(&mut self, gap: F, row: u32) {
        if gap > self.gap || (gap == self.gap && row < self.row) {
            self.gap = gap;
            self.row = row;
        }
    }

    /// Gives every thread of the workgroup the best of their candidates.
    fn agree(&mut self, gaps: &mut [F], rows: &mut [u32]) {
        let unit = UNIT_POS as usize;
        #[unroll]
        for step in 0..comptime!(UNITS.ilog2()) {
            let partner = unit ^ comptime!(1usize << step);
            gaps[unit] = self.gap;
            rows[unit] = self.row;
            sync_cube();
            self.offer(gaps[partner], rows[partner]);
            sync_cube();
        }
    }
}

#[cube(launch)]
fn farthest_kernel<F: Numeric>(
    x: &[F],
    table: &[u32],
    piece_gaps: &mut [F],
    piece_rows: &mut [u32],
    gaps: &mut [F],
    out: &mut [u32],
    pieces: usize,
    half: usize,
    width: usize,
    first_step: usize,
    end_step: usize,
    #[define(F)] _type: ElemType,
) {
    let unit = UNIT_POS as usize;
    let words = CUBE_POS % pieces * WORDS;
    let first_piece = table[words + 2] as usize;
    let first_pick = table[words + 4] as usize;
    // A surplus workgroup picks nothing, but reaches the barriers.
    let picks = select(CUBE_POS < pieces, table[words + 5] as usize - first_pick, 0usize);
    let mut shared_gaps = Shared::<[F]>::new_slice(UNITS);
    let mut shared_rows = Shared::<[u32]>::new_slice(UNITS);

    let mut best = Candidate::<F> { gap: F::from_int(-2), row: table[words + 6] };
    if first_step > 0 {
        for piece in range_stepped(first_piece + unit, table[words + 3] as usize, UNITS) {
            best.offer(piece_gaps[2 * piece + 1 - half], piece_rows[2 * piece + 1 - half]);
        }
    }
    best.agree(&mut shared_gaps, &mut shared_rows);

    for step in first_step..end_step {
        let pick = best.row as usize;
        best.clear();
        if step < picks {
            if CUBE_POS == first_piece && unit == 0 {
                out[first_pick + step] = pick as u32;
            }
            for row in range_stepped(table[words] as usize + unit, table[words + 1] as usize, UNITS) {
                let mut gap = F::from_int(0);
                for coordinate in 0..width {
                    let difference = x[row * width + coordinate] - x[pick * width + coordinate];
                    gap += difference * difference;
                }
                if row == pick {
                    gap = F::from_int(-1);
                } else if step > 0 && gaps[row] < gap {
                    gap = gaps[row];
                }
                gaps[row] = gap;
                best.offer(gap, row as u32);
            }
        }
        best.agree(&mut shared_gaps, &mut shared_rows);
    }
    if CUBE_POS < pieces && unit == 0 {
        piece_gaps[2 * CUBE_POS + half] = best.gap;
        piece_rows[2 * CUBE_POS + half] = best.row;
    }
}
