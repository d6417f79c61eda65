//! [`Terms`] along edges, and attention, in f32 or f64.
//!
//! The terms (messages) of 64 edges at a time are written to a buffer in the first-level cache, and reduced from
//! there. The loop that reads the operands therefore ignores heads, and the reducing loops ignore operands.

mod attention;
mod evaluate;
mod links;
mod reduce;
mod softmax;

use burn_scatter_core::{Reduction, Terms};

use crate::elementary::Real;
use crate::values::{Values, ValuesMut, with_type};
use crate::{Csr, parallel};
pub use attention::{AttentionGradients, attend, attend_backward};
pub use links::End;
use links::{Links, for_slots};
use reduce::Scratch;

/// Writes each edge's term, times its weight for each head.
pub fn list_terms(terms: Terms<Values>, weights: Option<Values>, ends: [&[u32]; 2], out: ValuesMut) {
    fn run<A: Real>(terms: Terms<&[A]>, weights: Option<&[A]>, ends: [&[u32]; 2], out: &mut [A]) {
        let (rule, weights) = (terms.rule, weights.unwrap_or_default());
        parallel::for_rows(out, rule.row(), rule.row(), &|first, out| {
            evaluate::evaluate(&terms, Links::listed(ends, first, out.len() / rule.row()), out);
            for (head, &weight) in out.chunks_exact_mut(rule.width).zip(weights.iter().skip(first * rule.heads)) {
                head.iter_mut().for_each(|value| *value = *value * weight);
            }
        })
    }
    with_type!(wide_float A = out.dtype => {
        run::<A>(terms.map(Values::cast), weights.map(Values::cast), ends, out.cast())
    })
}

/// Writes the sum over each head of each edge's term.
pub fn sum_heads(terms: Terms<Values>, ends: [&[u32]; 2], out: ValuesMut) {
    let links = Links::listed(ends, 0, ends[0].len());
    with_type!(wide_float A = out.dtype => {
        Scratch::<A>::default().head_sums(&[terms.map(Values::cast)], links, out.cast())
    })
}

/// Reduces the terms of the edges at each node of one end. Only a sum or a mean takes weights, one for each head.
pub fn reduce_terms(
    terms: Terms<Values>,
    weights: Option<Values>,
    (end, edges): (End, Csr),
    reduction: Reduction,
    out: ValuesMut,
) {
    fn run<A: Real>(terms: Terms<&[A]>, weights: Option<&[A]>, by: (End, Csr), reduction: Reduction, out: &mut [A]) {
        let heads = terms.rule.heads;
        for_slots(by, [out], terms.rule.row(), &|links, [out], (scratch, own): &mut (Scratch<A>, Vec<A>)| {
            let weights = weights.map(|weights| {
                own.clear();
                own.extend(links.edges.take(links.len).flat_map(|edge| &weights[edge * heads..][..heads]));
                &own[..]
            });
            scratch.reduce(&terms, links, weights, reduction, out);
            if reduction == Reduction::Mean && links.len > 1 {
                out.iter_mut().for_each(|sum| *sum = sum.divided_by(links.len as u32));
            }
        })
    }
    with_type!(wide_float A = out.dtype => {
        run::<A>(terms.map(Values::cast), weights.map(Values::cast), (end, edges), reduction, out.cast())
    })
}
