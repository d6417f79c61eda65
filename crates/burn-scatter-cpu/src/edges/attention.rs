//! Attention in one visit of each receiver.
//!
//! The backward pass visits each receiver, then each sender, and then each edge if the edge rows need a gradient. It
//! recomputes the weights each time, so the forward pass keeps nothing.

use burn_scatter_core::{Attention, AttentionBackward, Reduction, Terms};

use super::links::{BATCH, End, Ids, Links, for_slots};
use super::reduce::Scratch;
use super::softmax::{self, STATISTICS};
use crate::dropout::Mask;
use crate::elementary::Real;
use crate::number::Element;
use crate::simd::prefetch;
use crate::values::{OutBuffer, Values, with_type};
use crate::{Csr, memory, parallel};

/// Fills an output for each of the attention's messages. No tensor may be empty.
pub fn attend(attention: Attention<Values>, key: Option<&[u32]>, incoming: Csr, outs: [OutBuffer; 2]) {
    with_type!(wide_float A = attention.key.dtype => {
        Kernel::<A>::new(attention, key).forward(incoming, outs.map(OutBuffer::take))
    })
}

/// What [`attend_backward`] fills, as [`AttentionBackward`] names it. `table` and `edge` may be empty.
#[allow(missing_docs)]
pub struct AttentionGradients<'a> {
    pub query: OutBuffer<'a>,
    pub table: OutBuffer<'a>,
    pub key: OutBuffer<'a>,
    pub value: OutBuffer<'a>,
    pub edge: OutBuffer<'a>,
}

/// The gradient of [`attend`]. The edges come by receiver, by sender, and as their senders and receivers.
pub fn attend_backward(
    attention: Attention<Values>,
    key: Option<&[u32]>,
    upstream: &[Values],
    (incoming, outgoing, ends): (Csr, Csr, [&[u32]; 2]),
    out: AttentionGradients,
) {
    with_type!(wide_float A = attention.key.dtype => {
        let kernel = Kernel::<A>::new(attention, key);
        let plan = kernel.attention.backward(upstream.iter().map(|upstream| upstream.cast()));
        let mut statistics = memory::zeros(0.0, (incoming.sorted.offsets.len() - 1) * STATISTICS * attention.heads);
        kernel.by_receiver(&plan, incoming, [out.query.take(), out.table.take(), &mut statistics]);
        kernel.by_sender(&plan, &statistics, outgoing, [out.key.take(), out.value.take()]);
        kernel.by_edge(&plan, &statistics, ends, out.edge.take());
    })
}

struct Kernel<'a, A> {
    attention: Attention<&'a [A]>,
    scores: Vec<Terms<&'a [A]>>,
    scale: A,
    mask: Option<Mask>,
    /// The elements that an edge reads.
    work: usize,
}

/// What a task keeps of one node's edges. Both lists are `[edges, heads]`.
#[derive(Default)]
struct Visit<A> {
    scratch: Scratch<A>,
    weights: Vec<A>,
    /// The gradients of the weights, and then of the scores.
    slopes: Vec<A>,
}

impl<'a, A: Real + Element> Kernel<'a, A> {
    fn new(attention: Attention<Values<'a>>, key: Option<&[u32]>) -> Self {
        let (attention, mask) = (attention.map(Values::cast), key.map(|key| Mask::new(key, attention.dropout)));
        let work = attention.heads * attention.widths.iter().sum::<usize>();
        Self { scores: attention.scores(), scale: A::from_f64(attention.scale()), mask, work, attention }
    }

    fn forward(&self, incoming: Csr, outs: [&mut [A]; 2]) {
        let messages = self.attention.messages();
        for_slots((End::Receivers, incoming), outs, self.work, &|links, outs, state: &mut (Visit<A>, Vec<A>)| {
            let (Visit { scratch, weights, .. }, statistics) = state;
            statistics.resize(STATISTICS * self.attention.heads, A::ZERO);
            self.measure(&self.scores, links, scratch, weights);
            softmax::normalize(weights, None, self.scale, statistics);
            self.drop_out(links, weights);
            for (message, out) in messages.iter().zip(outs) {
                scratch.reduce(message, links, Some(weights), Reduction::Sum, out);
            }
        })
    }

    fn by_receiver(&self, plan: &AttentionBackward<&[A]>, incoming: Csr, outs: [&mut [A]; 3]) {
        for_slots((End::Receivers, incoming), outs, self.work, &|links, [query, table, statistics], visit| {
            self.measure_both(plan, links, visit);
            let Visit { scratch, weights, slopes } = visit;
            softmax::normalize(weights, Some(slopes), self.scale, statistics);
            softmax::backward(slopes, weights, self.scale, (statistics, self.attention.heads), Ids::Same(0));
            for (terms, out) in [&plan.query].into_iter().chain(&plan.table).zip([query, table]) {
                scratch.reduce(terms, links.again(), Some(slopes), Reduction::Sum, out);
            }
        })
    }

    fn by_sender(&self, plan: &AttentionBackward<&[A]>, statistics: &[A], outgoing: Csr, outs: [&mut [A]; 2]) {
        for_slots((End::Senders, outgoing), outs, self.work, &|links, [key, value], visit| {
            self.restore(plan, statistics, links, visit);
            visit.scratch.reduce(&plan.key, links.again(), Some(&visit.slopes), Reduction::Sum, key);
            visit.scratch.reduce(&plan.value, links.again(), Some(&visit.weights), Reduction::Sum, value);
        })
    }

    fn by_edge(&self, plan: &AttentionBackward<&[A]>, statistics: &[A], ends: [&[u32]; 2], out: &mut [A]) {
        let (row, rule) = (out.len() / ends[0].len(), plan.edge_in_score.rule);
        parallel::for_rows(out, row, self.work, &|first, out| {
            let mut visit = Visit::default();
            out.fill(A::ZERO);
            for (first, out) in (first..).step_by(BATCH).zip(out.chunks_mut(BATCH * row)) {
                let links = Links::listed(ends, first, out.len() / row);
                self.restore(plan, statistics, links, &mut visit);
                let parts = [&plan.edge_in_score].into_iter().chain(&plan.edge_in_message);
                for (terms, weights) in parts.zip([&visit.slopes, &visit.weights]) {
                    let heads = visit.scratch.evaluate(terms, links.again()).chunks_exact(rule.width);
                    // All heads add to a row that they share.
                    let sharing = rule.row() / row;
                    for (at, (head, &weight)) in heads.zip(weights).enumerate() {
                        let sums = &mut out[at / sharing * rule.width..];
                        sums.iter_mut().zip(head).for_each(|(sum, &term)| *sum = *sum + weight * term);
                    }
                }
            }
        })
    }

    /// Leaves the kept weights and the gradients of the scores, for edges of any receivers.
    fn restore(&self, plan: &AttentionBackward<&[A]>, statistics: &[A], links: Links, visit: &mut Visit<A>) {
        let (table, row) = ((statistics, self.attention.heads), STATISTICS * self.attention.heads);
        links.receivers.take(links.len.min(BATCH)).for_each(|receiver| prefetch(statistics, receiver * row, row));
        self.measure_both(plan, links, visit);
        softmax::restore(&mut visit.weights, self.scale, table, links.receivers);
        softmax::backward(&mut visit.slopes, &visit.weights, self.scale, table, links.receivers);
        self.drop_out(links, &mut visit.weights);
    }

    fn measure_both(&self, plan: &AttentionBackward<&[A]>, links: Links, visit: &mut Visit<A>) {
        self.measure(&self.scores, links, &mut visit.scratch, &mut visit.weights);
        self.measure(&plan.products, links, &mut visit.scratch, &mut visit.slopes);
        self.drop_out(links, &mut visit.slopes);
    }

    fn measure(&self, terms: &[Terms<&[A]>], links: Links, scratch: &mut Scratch<A>, out: &mut Vec<A>) {
        out.resize(links.len * self.attention.heads, A::ZERO);
        scratch.head_sums(terms, links, out);
    }

    /// The mask is that of a tensor of `[edges, heads]`.
    fn drop_out(&self, links: Links, values: &mut [A]) {
        let Some(mask) = self.mask else { return };
        let heads = self.attention.heads;
        for (edge, values) in links.edges.take(links.len).zip(values.chunks_exact_mut(heads)) {
            mask.apply(edge * heads, values);
        }
    }
}
