//! The CPU kernels of terms and dot products along edges, and of attention.

use burn_scatter_core::Reduction;
use burn_scatter_cpu::{self as cpu, edges};

use super::buffer::{Buffer, Buffers, HostTensor, fill, fresh};
use super::describe::{dot_shape, kernel_reduction};
use crate::primitives::*;

pub fn has_kernel(op: &Composite<Shapes>) -> bool {
    match op {
        Composite::EdgeTerms(op) => !op.is_empty(),
        Composite::EdgeScores(EdgeScores { x, y, graph }) => {
            graph.receivers.csr.is_some() && x.len() > 0 && y.len() > 0
        }
        Composite::Attend(Attend { attention, graph, .. })
        | Composite::AttendGradient(AttendGradient { attention, graph, .. }) => !is_attention_empty(attention, graph),
        _ => false,
    }
}

pub fn edge_terms<T: HostTensor>(op: EdgeTerms<Buffers<T>>, output: &Meta) -> Vec<T> {
    let (terms, weights, graph) =
        (op.terms.as_ref().map(Buffer::read), op.weight.as_ref().map(Buffer::read), &op.graph);
    fresh(output, |out| match op.sink {
        Sink::Edges => edges::list_terms(terms, weights, ends(graph), out),
        Sink::Heads => edges::sum_heads(terms, ends(graph), out),
        Sink::Senders(_) => {
            edges::reduce_terms(terms, weights, (edges::End::Senders, sorted(&graph.senders)), Reduction::Sum, out)
        }
        Sink::Receivers(_, reduce) => {
            let incoming = (edges::End::Receivers, sorted(&graph.receivers));
            edges::reduce_terms(terms, weights, incoming, kernel_reduction(reduce), out)
        }
    })
}

pub fn edge_scores<T: HostTensor>(EdgeScores { x, y, graph }: EdgeScores<Buffers<T>>, output: &Meta) -> Vec<T> {
    let shape = dot_shape(&x.shape(), output.shape.len() > 1);
    fresh(output, |out| cpu::sorted_edge_dot(shape, [x.read(), y.read()], ends(&graph), sorted(&graph.receivers), out))
}

pub fn attend<T: HostTensor>(op: Attend<Buffers<T>>, outputs: &[Meta]) -> Vec<T> {
    let (attention, key) = (op.attention.as_ref().map(Buffer::read), op.key.as_ref().map(Buffer::positions));
    fill(outputs, None, |outs| edges::attend(attention, key, sorted(&op.graph.receivers), outs))
}

pub fn attend_gradient<T: HostTensor>(op: AttendGradient<Buffers<T>>, outputs: &[Meta]) -> Vec<T> {
    let (attention, key) = (op.attention.as_ref().map(Buffer::read), op.key.as_ref().map(Buffer::positions));
    let upstream: Vec<_> =
        [&op.upstream.values].into_iter().chain(&op.upstream.shared_edge).map(Buffer::read).collect();
    let graph = (sorted(&op.graph.receivers), sorted(&op.graph.senders), ends(&op.graph));
    fill(outputs, None, |[query, table, keys, value, edge]| {
        let out = edges::AttentionGradients { query, table, key: keys, value, edge };
        edges::attend_backward(attention, key, &upstream, graph, out)
    })
}

fn ends<T: HostTensor>(graph: &Graph<Buffers<T>>) -> [&[u32]; 2] {
    [graph.senders.nodes.positions(), graph.receivers.nodes.positions()]
}

fn sorted<T: HostTensor>(end: &End<Buffers<T>>) -> cpu::Csr<'_> {
    end.csr.as_ref().expect("the graph is sorted by this end").read()
}
