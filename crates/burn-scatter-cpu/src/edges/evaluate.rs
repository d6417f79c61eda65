//! The terms of a run of edges.

use burn_scatter_core::{Part, Terms};

use super::{Ids, Links};
use crate::blocks::{block, block_starts, with_block};
use crate::elementary::Real;
use crate::simd::{LOOKAHEAD, is_distant, prefetch, vectorized};

/// Fills a row of `out` for each link.
#[inline(never)]
pub fn evaluate<A: Real>(terms: &Terms<&[A]>, links: Links, out: &mut [A]) {
    // No block may reach from one copy of a shared row into the next.
    let span = if terms.rule.shares_edge { terms.rule.width } else { terms.rule.row() };
    with_block!(N = span => vectorized!(fill::<A, N>(terms, links, span, out)))
}

/// The row that link `at` reads, after asking for that of a later link.
#[inline(always)]
fn fetch<'a, A>(table: Option<&'a [A]>, ids: Ids, at: usize, len: usize) -> Option<&'a [A]> {
    let table = table?;
    if let Ids::Listed(rows) = ids
        && let Some(&ahead) = rows.get(at + LOOKAHEAD).filter(|_| is_distant(table))
    {
        prefetch(table, ahead as usize * len, len);
    }
    Some(&table[ids.get(at) * len..][..len])
}

#[inline(always)]
fn fill<A: Real, const N: usize>(terms: &Terms<&[A]>, links: Links, span: usize, out: &mut [A]) {
    let (rule, row) = (terms.rule, terms.rule.row());
    let (slope, half) = (A::from_f64(rule.slope), A::from_f64(0.5));
    for (at, out) in out.chunks_exact_mut(row).enumerate().take(links.len) {
        let (sent, edge) = (fetch(terms.sent, links.senders, at, row), fetch(terms.edge, links.edges, at, span));
        let received = fetch(terms.received, links.receivers, at, row);
        let factor = fetch(terms.factor, links.receivers, at, row);
        let extrema = fetch(terms.extrema, links.receivers, at, row);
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
                if let Some(vector) = terms.vector {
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
