//! Sums along rows.

use crate::blocks::block;
use crate::number::Number;

const LANES: usize = 16;

/// Columns whose lanes are summed before they join the total, which bounds the rounding error.
pub const RUN: usize = 256 * LANES;

/// The pairs of neighbours that are added at once.
pub const PAIRS: usize = 16;

/// Writes the pairwise sums of `count` runs of `len` terms, a power of two, to the front. It adds neighbours, which
/// fills every lane of a vector however short the runs are. There must be room for a last block of pairs.
#[inline(always)]
pub fn sum_pairwise<A: Number>(terms: &mut [A], count: usize, len: usize) {
    for step in 1..=len.ilog2() {
        for first in (0..count * (len >> step)).step_by(PAIRS) {
            let pairs: [A; 2 * PAIRS] = *block(terms, 2 * first);
            let mut sums = [A::ZERO; PAIRS];
            for pair in 0..PAIRS {
                sums[pair] = pairs[2 * pair].plus(pairs[2 * pair + 1]);
            }
            terms[first..first + PAIRS].copy_from_slice(&sums);
        }
    }
}

#[inline(always)]
pub fn sum<A: Number>(row: &[A]) -> A {
    let (blocks, rest) = row.as_chunks::<LANES>();
    // Narrow heads are common, and would otherwise be summed one column at a time.
    let (half, rest) = rest.as_chunks::<{ LANES / 2 }>();
    let mut total = A::ZERO;
    for run in blocks.chunks(RUN / LANES) {
        total = total.plus(sum_blocks(run));
    }
    if !half.is_empty() {
        total = total.plus(sum_blocks(half));
    }
    rest.iter().fold(total, |total, &term| total.plus(term))
}

#[inline(always)]
fn sum_blocks<A: Number, const N: usize>(blocks: &[[A; N]]) -> A {
    let mut lanes = [A::ZERO; N];
    for block in blocks {
        for lane in 0..N {
            lanes[lane] = lanes[lane].plus(block[lane]);
        }
    }
    for half in [8, 4, 2, 1] {
        for lane in 0..if half < N { half } else { 0 } {
            lanes[lane] = lanes[lane].plus(lanes[lane + half]);
        }
    }
    lanes[0]
}
