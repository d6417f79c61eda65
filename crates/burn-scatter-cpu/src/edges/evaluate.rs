//! The terms of a run of edges.

use burn_scatter_core::{Part, Rule, Terms};

use super::links::{Ids, Links};
use crate::blocks::{block, block_starts, with_block};
use crate::cache::Cache;
use crate::elementary::Real;
use crate::simd::{dispatch_wide, has_wide_vectors, is_distant, prefetch, vectorized};

const SENT: u8 = 1;
const EDGE: u8 = 2;
const RECEIVED: u8 = 4;
const VECTOR: u8 = 8;
const FACTOR: u8 = 16;
const EXTREMA: u8 = 32;
/// The part is not `z`, or there is a slope, or a product.
const CURVED: u8 = 64;
/// Stands for every set of those.
const ANY: u8 = u8::MAX;

/// Fills a row of `out` for each link.
#[inline(never)]
pub fn evaluate<A: Real>(terms: &Terms<&[A]>, links: Links, out: &mut [A]) {
    let rule = terms.rule;
    // No block may reach from one copy of a shared row into the next.
    let span = if rule.shares_edge { rule.width } else { rule.row() };
    let flags = terms.operands().map(|operand| operand.is_some()).into_iter().chain([!rule.is_linear()]);
    let flags: u8 = flags.enumerate().map(|(bit, is_set)| u8::from(is_set) << bit).sum();
    // Asking for each operand takes longer than the arithmetic, so the layers' terms in f32 have loops of their own.
    macro_rules! own_loops {
        ($($N:literal: $($flags:expr),*;)*) => {$($(
            if const { size_of::<A>() == 4 } && flags == $flags && span.is_multiple_of($N) && has_wide_vectors() {
                return dispatch_wide(#[inline(always)] || fill::<A, $N, { $flags }>(terms, links, span, out));
            }
        )*)*};
    }
    own_loops! {
        64: SENT, SENT | FACTOR, FACTOR | CURVED, SENT | RECEIVED | CURVED, SENT | RECEIVED | VECTOR | CURVED,
            SENT | EDGE | CURVED, SENT | EDGE | FACTOR | CURVED;
        16: EDGE, EDGE | FACTOR;
    }
    if const { size_of::<A>() == 4 } && span >= 64 {
        return vectorized!(fill::<A, 64, ANY>(terms, links, span, out));
    }
    with_block!(N = span => vectorized!(fill::<A, N, ANY>(terms, links, span, out)), 16 4)
}

/// The rows that the links read in one operand.
#[derive(Clone, Copy)]
struct Rows<'a, A> {
    table: &'a [A],
    len: usize,
    /// Empty if the rows are not listed.
    listed: &'a [u32],
    /// Otherwise: where the first starts, and how much later each next one.
    first: usize,
    step: usize,
    /// The rows to prefetch.
    ahead: &'a [u32],
}

impl<'a, A> Rows<'a, A> {
    #[inline(always)]
    fn new(table: &'a [A], ids: Ids<'a>, len: usize, is_cached: bool) -> Self {
        let (listed, first, step) = match ids {
            Ids::Same(row) => (&[][..], row * len, 0),
            Ids::From(row) => (&[][..], row * len, len),
            Ids::Listed(rows) => (rows, 0, 0),
        };
        let ahead = match !is_cached && !listed.is_empty() && is_distant(table) {
            // An edge may read two such tables.
            true => listed.get(Cache::get().lookahead(size_of_val(table), 2 * len * size_of::<A>())..),
            false => None,
        };
        Self { table, len, listed, first, step, ahead: ahead.unwrap_or_default() }
    }

    #[inline(always)]
    fn get(self, at: usize) -> &'a [A] {
        if let Some(&row) = self.ahead.get(at) {
            prefetch(self.table, row as usize * self.len, self.len);
        }
        &self.table[self.listed.get(at).map_or(self.first + at * self.step, |&row| row as usize * self.len)..]
            [..self.len]
    }
}

#[inline(always)]
fn fill<A: Real, const N: usize, const FLAGS: u8>(terms: &Terms<&[A]>, links: Links, span: usize, out: &mut [A]) {
    // With the width known too, nothing is left of the loops over a row.
    match terms.rule.row() {
        64 if FLAGS != ANY && span == N => fill_rows::<A, N, FLAGS>(terms, links, [64, N], out),
        row => fill_rows::<A, N, FLAGS>(terms, links, [row, span], out),
    }
}

/// Tells the compiler whether there is this operand.
#[inline(always)]
fn known<T, const FLAGS: u8>(operand: Option<T>, flag: u8) -> Option<T> {
    if FLAGS == ANY { operand } else { (FLAGS & flag != 0).then(|| operand.expect("the flags are the terms'")) }
}

#[inline(always)]
fn fill_rows<A: Real, const N: usize, const FLAGS: u8>(
    terms: &Terms<&[A]>,
    links: Links,
    [row, span]: [usize; 2],
    out: &mut [A],
) {
    let rule = if FLAGS & CURVED == 0 { Rule::sum(0, 0) } else { terms.rule };
    let (slope, half) = (A::from_f64(rule.slope), A::from_f64(0.5));
    macro_rules! rows {
        ($operand:ident, $flag:ident, $ids:ident, $len:ident) => {
            known::<_, FLAGS>(terms.$operand, $flag).map(|table| Rows::new(table, links.$ids, $len, links.is_cached))
        };
    }
    let (sent, edge) = (rows!(sent, SENT, senders, row), rows!(edge, EDGE, edges, span));
    let (received, factor) = (rows!(received, RECEIVED, receivers, row), rows!(factor, FACTOR, receivers, row));
    let (extrema, vector) = (rows!(extrema, EXTREMA, receivers, row), known::<_, FLAGS>(terms.vector, VECTOR));
    for (at, out) in out.chunks_exact_mut(row).enumerate().take(links.len) {
        macro_rules! row {
            ($rows:ident) => {
                if let Some(rows) = $rows { Some(rows.get(at)) } else { None }
            };
        }
        let (sent, edge, received, factor, extrema) =
            (row!(sent), row!(edge), row!(received), row!(factor), row!(extrema));
        let mut first = 0;
        while first < row {
            for within in block_starts::<N>(span) {
                let column = first + within;
                let mut z: [A; N] = match (sent, edge) {
                    (Some(sent), Some(edge)) if rule.multiplies => {
                        zip(*block(sent, column), block(edge, within), A::times)
                    }
                    (Some(sent), Some(edge)) => zip(*block(sent, column), block(edge, within), A::plus),
                    (Some(sent), None) => *block(sent, column),
                    (None, Some(edge)) => *block(edge, within),
                    (None, None) => [A::ZERO; N],
                };
                if let Some(received) = received {
                    z = zip(z, block(received, column), A::plus);
                }
                let mut term = match (rule.part, sent, edge) {
                    (Part::Value, ..) => z,
                    (Part::HalfSquare, ..) => zip(z, &z, |a, b| a * half * b),
                    (Part::Sent, Some(sent), _) => *block(sent, column),
                    (Part::Edge, _, Some(edge)) => *block(edge, within),
                    _ => [A::ONE; N],
                };
                if let Some(vector) = vector {
                    term = zip(term, block(vector, column), A::times);
                }
                if let Some(factor) = factor {
                    term = zip(term, block(factor, column), A::times);
                }
                if rule.slope != 1.0 {
                    term = leak(term, &z, slope);
                }
                if let Some(extrema) = extrema {
                    let gap =
                        zip(leak(z, &z, slope), block(extrema, column), |a, b| if a == b { A::ZERO } else { A::ONE });
                    term = zip(term, &gap, |term, gap| if gap == A::ZERO { term } else { A::ZERO });
                }
                out[column..column + N].copy_from_slice(&term);
            }
            first += span;
        }
    }
}

#[inline(always)]
fn leak<A: Real, const N: usize>(values: [A; N], z: &[A; N], slope: A) -> [A; N] {
    match slope == A::ZERO {
        true => zip(values, z, |value, z| if z <= A::ZERO { A::ZERO } else { value }),
        false => zip(values, z, |value, z| value * if z <= A::ZERO { slope } else { A::ONE }),
    }
}

#[inline(always)]
pub fn zip<A: Copy, const N: usize>(mut a: [A; N], b: &[A; N], combine: impl Fn(A, A) -> A) -> [A; N] {
    for lane in 0..N {
        a[lane] = combine(a[lane], b[lane]);
    }
    a
}
