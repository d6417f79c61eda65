//! Reduces terms over each head, or over a run of edges.

use burn_scatter_core::{Reduction, Rule, Terms};

use super::evaluate::{evaluate, zip};
use super::links::{BATCH, Links};
use crate::blocks::{block, block_starts, with_block};
use crate::dot::{PAIRS, sum, sum_pairwise};
use crate::elementary::Real;
use crate::parallel;
use crate::simd::vectorized;

/// Room for a batch of terms, and for a last block of pairs.
#[derive(Default)]
pub struct Scratch<A>(Vec<A>);

impl<A: Real> Scratch<A> {
    pub fn evaluate(&mut self, terms: &Terms<&[A]>, links: Links) -> &[A] {
        let len = links.len * terms.rule.row();
        if self.0.len() < len + 2 * PAIRS {
            self.0.resize(len + 2 * PAIRS, A::ZERO);
        }
        evaluate(terms, links, &mut self.0[..len]);
        &self.0[..len]
    }

    /// Fills `[links, heads]` with the sum over each head of all these terms.
    pub fn head_sums(&mut self, all: &[Terms<&[A]>], links: Links, out: &mut [A]) {
        let (heads, row) = (all[0].rule.heads, all[0].rule.row());
        let fill = |scratch: &mut Self, first: usize, out: &mut [A]| {
            out.fill(A::ZERO);
            for (first, out) in (first..).step_by(BATCH).zip(out.chunks_mut(BATCH * heads)) {
                for terms in all {
                    let batch = links.part(first..first + out.len() / heads);
                    scratch.evaluate(terms, batch);
                    add_head_sums(&mut scratch.0, terms.rule.width, out);
                }
            }
        };
        match parallel::is_worthwhile(links.len * row) {
            true => parallel::for_rows(out, heads, row, &|first, out| fill(&mut Self::default(), first, out)),
            false => fill(self, 0, out),
        }
    }

    /// Reduces the terms to one row, pairwise. A mean is left as a sum. `weights` is `[links, heads]`.
    pub fn reduce(&mut self, terms: &Terms<&[A]>, links: Links, weights: Option<&[A]>, how: Reduction, out: &mut [A]) {
        if links.len == 0 {
            return out.fill(A::ZERO);
        }
        if links.len <= BATCH {
            let rows = self.evaluate(terms, links);
            return match weights {
                Some(weights) => weighted_sum(rows, weights, terms.rule, out),
                None => fold(rows, how, out),
            };
        }
        let (middle, row) = (links.len / 2, out.len());
        let half = |scratch: &mut Self, range: std::ops::Range<usize>| {
            let (mut out, weights) = (vec![A::ZERO; row], weights.map(|all| &all[range.start * terms.rule.heads..]));
            scratch.reduce(terms, links.part(range), weights, how, &mut out);
            out
        };
        let (first, second) = match parallel::is_worthwhile(links.len * row) {
            true => rayon::join(|| half(self, 0..middle), || half(&mut Self::default(), middle..links.len)),
            false => (half(self, 0..middle), half(self, middle..links.len)),
        };
        fold(&[first, second].concat(), how, out)
    }
}

/// Sums pairwise as far as the width divides by two.
#[inline(never)]
fn add_head_sums<A: Real>(terms: &mut [A], width: usize, out: &mut [A]) {
    let parts = width >> width.trailing_zeros();
    vectorized!({
        sum_pairwise(terms, out.len() * parts, width / parts);
        if parts == 1 {
            return out.iter_mut().zip(terms).for_each(|(total, term)| *total = *total + *term);
        }
        for (total, parts) in out.iter_mut().zip(terms.chunks_exact(parts)) {
            *total = *total + sum(parts);
        }
    })
}

#[inline(never)]
fn weighted_sum<A: Real>(rows: &[A], weights: &[A], rule: Rule, out: &mut [A]) {
    let Rule { heads, width, .. } = rule;
    let count = rows.len() / rule.row();
    with_block!(N = width => vectorized!(for head in 0..heads {
        for column in block_starts::<N>(width).map(|within| head * width + within) {
            let mut sums = [A::ZERO; N];
            for at in 0..count {
                let weight = weights[at * heads + head];
                sums = zip(sums, block(rows, at * rule.row() + column), |sum, term| sum + weight * term);
            }
            out[column..column + N].copy_from_slice(&sums);
        }
    }))
}

/// Reduces at least one row.
#[inline(never)]
fn fold<A: Real>(rows: &[A], how: Reduction, out: &mut [A]) {
    #[inline(always)]
    fn run<A: Real, const N: usize>(rows: &[A], out: &mut [A], combine: impl Fn(A, A) -> A + Copy) {
        let row = out.len();
        for column in block_starts::<N>(row) {
            let mut values: [A; N] = *block(rows, column);
            for start in (row..rows.len()).step_by(row) {
                values = zip(values, block(rows, start + column), combine);
            }
            out[column..column + N].copy_from_slice(&values);
        }
    }
    with_block!(N = out.len() => vectorized!(match how {
        Reduction::Min => run::<A, N>(rows, out, |a, b| if b < a || b.is_nan() { b } else { a }),
        Reduction::Max => run::<A, N>(rows, out, |a, b| if b > a || b.is_nan() { b } else { a }),
        _ => run::<A, N>(rows, out, A::plus),
    }), 64 8)
}
