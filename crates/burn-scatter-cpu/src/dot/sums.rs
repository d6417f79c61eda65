//! Sums along rows.

use crate::blocks::block;
use crate::number::Number;

const LANES: usize = 16;

/// Columns whose lanes are summed before they join the total, which bounds the rounding error.
pub const RUN: usize = 256 * LANES;

/// The pairs of neighbours that are added at once.
pub const PAIRS: usize = 16;

/// Replaces the first `len` terms by the sums of neighbours, which fills every lane of a vector however short the rows
/// are. There must be room for a last block of pairs.
#[inline(always)]
pub fn halve<A: Number>(terms: &mut [A], len: usize) {
    for first in (0..len).step_by(PAIRS) {
        let pairs: [A; 2 * PAIRS] = *block(terms, 2 * first);
        let mut sums = [A::ZERO; PAIRS];
        for pair in 0..PAIRS {
            sums[pair] = pairs[2 * pair].plus(pairs[2 * pair + 1]);
        }
        terms[first..first + PAIRS].copy_from_slice(&sums);
    }
}

/// Sums `term` over the columns of equally long rows.
#[inline(always)]
pub fn dot<T: Copy, A: Number, const K: usize>(rows: [&[T]; K], term: impl Fn([T; K]) -> A) -> A {
    let width = rows[0].len();
    let (mut total, mut done) = (A::ZERO, 0);
    while width - done >= LANES {
        let blocks = (width - done).min(RUN) / LANES;
        total = total.plus(sum_blocks::<T, A, K, LANES>(rows, done, blocks, &term));
        done += blocks * LANES;
    }
    // Narrow heads are common, and would otherwise be summed one column at a time.
    if width - done >= LANES / 2 {
        total = total.plus(sum_blocks::<T, A, K, { LANES / 2 }>(rows, done, 1, &term));
        done += LANES / 2;
    }
    (done..width).fold(total, |total, column| total.plus(term(std::array::from_fn(|row| rows[row][column]))))
}

#[inline(always)]
fn sum_blocks<T: Copy, A: Number, const K: usize, const N: usize>(
    rows: [&[T]; K],
    first: usize,
    blocks: usize,
    term: &impl Fn([T; K]) -> A,
) -> A {
    let mut lanes = [A::ZERO; N];
    for start in (0..blocks).map(|number| first + number * N) {
        let blocks: [&[T; N]; K] = std::array::from_fn(|row| block(rows[row], start));
        for (lane, sum) in lanes.iter_mut().enumerate() {
            *sum = sum.plus(term(std::array::from_fn(|row| blocks[row][lane])));
        }
    }
    for half in [8, 4, 2, 1] {
        for lane in 0..if half < N { half } else { 0 } {
            lanes[lane] = lanes[lane].plus(lanes[lane + half]);
        }
    }
    lanes[0]
}
