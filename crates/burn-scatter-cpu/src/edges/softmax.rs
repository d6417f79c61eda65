//! The softmax of one receiver's scores, which are `[edges, heads]`, and its gradient.

use crate::blocks::{block, block_starts, with_block};
use crate::elementary::Real;
use crate::simd::vectorized;

use super::evaluate::zip;
use super::links::Ids;

/// What the backward pass notes of each receiver and head: its largest score, the inverse of its total, and the
/// weighted mean of its weights' gradients.
pub const STATISTICS: usize = 3;

/// Rows that are summed before they join a total in f64. A hub's gradients cancel only if its sums keep their digits.
const RUN: usize = 16;

/// Fills a receiver's `statistics`, the last only if there are `products`, and turns its scores into weights.
#[inline(never)]
pub fn normalize<A: Real>(scores: &mut [A], products: Option<&[A]>, scale: A, statistics: &mut [A]) {
    let heads = statistics.len() / STATISTICS;
    let (maxima, rest) = statistics.split_at_mut(heads);
    let (factors, means) = rest.split_at_mut(heads);
    with_block!(N = heads => vectorized!({
        scores.iter_mut().for_each(|score| *score = *score * scale);
        for head in block_starts::<N>(heads) {
            let mut most = [A::LOWEST; N];
            for row in scores.chunks_exact(heads) {
                most = zip(most, block(row, head), |most, score| if score > most { score } else { most });
            }
            // Scores that are all −∞ then get no weight.
            maxima[head..head + N].copy_from_slice(&most.map(|most| if most == A::LOWEST { A::ZERO } else { most }));
        }
        scores.chunks_exact_mut(heads).for_each(|row| apply::<A, N>(row, maxima, centred));
        exponentiate(scores);
        column_sums::<A, N>(scores, scores, |power, _| power, factors);
        factors.iter_mut().for_each(|total| *total = if *total < A::ONE { A::ONE } else { A::ONE / *total });
        scores.chunks_exact_mut(heads).for_each(|row| apply::<A, N>(row, factors, A::times));
        if let Some(products) = products {
            column_sums::<A, N>(scores, products, A::times, means);
        }
    }), 8 4)
}

/// Turns the scores of edges into the weights that [`normalize`] gave them.
#[inline(never)]
pub fn restore<A: Real>(scores: &mut [A], scale: A, (statistics, heads): (&[A], usize), receivers: Ids) {
    with_block!(N = heads => vectorized!({
        let of = |at: usize, which: usize| &statistics[(receivers.get(at) * STATISTICS + which) * heads..][..heads];
        for (at, row) in scores.chunks_exact_mut(heads).enumerate() {
            apply::<A, N>(row, of(at, 0), |score, most| centred(score * scale, most));
        }
        exponentiate(scores);
        for (at, row) in scores.chunks_exact_mut(heads).enumerate() {
            apply::<A, N>(row, of(at, 1), A::times);
        }
    }), 8 4)
}

/// Turns the gradients of the weights into those of the unscaled scores.
#[inline(never)]
pub fn backward<A: Real>(products: &mut [A], weights: &[A], scale: A, table: (&[A], usize), receivers: Ids) {
    let (statistics, heads) = table;
    with_block!(N = heads => vectorized!({
        for (at, row) in products.chunks_exact_mut(heads).enumerate() {
            apply::<A, N>(row, &statistics[(receivers.get(at) * STATISTICS + 2) * heads..][..heads], |a, b| a - b);
        }
        products.iter_mut().zip(weights).for_each(|(product, &weight)| *product = *product * weight * scale);
    }), 8 4)
}

/// Scores of +∞ share the weight.
#[inline(always)]
fn centred<A: Real>(score: A, most: A) -> A {
    if score == most { A::ZERO } else { score - most }
}

#[inline(always)]
fn apply<A: Real, const N: usize>(row: &mut [A], table: &[A], change: impl Fn(A, A) -> A + Copy) {
    if let Ok(row) = <&mut [A; N]>::try_from(&mut *row) {
        *row = zip(*row, block(table, 0), change);
        return;
    }
    row.iter_mut().zip(table).for_each(|(value, &entry)| *value = change(*value, entry));
}

/// The last values are padded to a block, since most receivers have only a few blocks.
#[inline(always)]
fn exponentiate<A: Real>(values: &mut [A]) {
    const LANES: usize = 16;
    let (blocks, rest) = values.as_chunks_mut::<LANES>();
    let mut padded = [A::ZERO; LANES];
    padded[..rest.len()].copy_from_slice(rest);
    for block in blocks.iter_mut().chain((!rest.is_empty()).then_some(&mut padded)) {
        block.iter_mut().for_each(|value| *value = value.exp());
    }
    rest.copy_from_slice(&padded[..rest.len()]);
}

#[inline(always)]
fn column_sums<A: Real, const N: usize>(a: &[A], b: &[A], term: impl Fn(A, A) -> A + Copy, out: &mut [A]) {
    let heads = out.len();
    for head in block_starts::<N>(heads) {
        let mut totals = [0.0; N];
        for (a, b) in a.chunks(RUN * heads).zip(b.chunks(RUN * heads)) {
            let mut sums = [A::ZERO; N];
            for start in (head..a.len()).step_by(heads) {
                sums = zip(sums, &zip(*block(a, start), block(b, start), term), A::plus);
            }
            totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum.into());
        }
        out[head..head + N].copy_from_slice(&totals.map(A::from_f64));
    }
}
