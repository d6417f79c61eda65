//! The GPU kernels that stand in for steps: the softmax, terms along edges, attention, the dense steps, and views.

use burn::backend::TensorMetadata;
use burn_cubecl::tensor::CubeTensor;
use burn_scatter_core::Reduction;
use burn_scatter_cube as cube;

use super::cube_dense;
use super::cube_inputs::{Tensors, along, in_order};
use super::describe::kernel_reduction;
use crate::arguments::{Span, wide_dtype};
use crate::primitives::*;

pub fn has_kernel(op: &Composite<Shapes>) -> bool {
    match op {
        Composite::EdgeTerms(op) => {
            !op.is_empty() && (op.sink != Sink::Heads || op.terms.rule.width <= cube::WIDEST_SUMMED)
        }
        Composite::Attend(Attend { attention, graph, .. })
        | Composite::AttendGradient(AttendGradient { attention, graph, .. }) => {
            !is_attention_empty(attention, graph) && cube::can_attend(attention.heads, attention.widths)
        }
        Composite::Softmax(Softmax { src: rows, .. })
        | Composite::SoftmaxGradient(SoftmaxGradient { out: rows, .. }) => {
            rows.len() > 0 && rows.dtype == wide_dtype(rows.dtype)
        }
        Composite::AttendWithin(AttendWithin { offsets, rows, .. })
        | Composite::AttendWithinGradient(AttendWithinGradient { offsets, rows, .. }) => {
            cube::Within::fits(offsets, [rows.key.shape[2], rows.value.shape[2]])
        }
        Composite::Split(_) => true,
        _ => cube_dense::has_kernel(op),
    }
}

pub fn launch(op: Composite<Tensors>, outputs: &[Meta]) -> Vec<CubeTensor> {
    let allocate =
        |like| Vec::from_iter(outputs.iter().map(|meta| cube::allocate(like, meta.shape.clone(), meta.dtype)));
    let softmax = |span: Span, size, src, upstream, sorted| {
        let (outs, mut slots) = (allocate(src), src.shape());
        slots[span.dim] = size;
        cube::softmax(span.geometry(&src.shape(), &slots), src, upstream, in_order(sorted), &outs[0]);
        outs
    };
    match &op {
        Composite::Softmax(op) => softmax(op.span, op.size, &op.src, None, &op.sorted),
        Composite::SoftmaxGradient(op) => softmax(op.span, op.size, &op.out, Some(&op.upstream), &op.sorted),
        Composite::EdgeTerms(EdgeTerms { sink, terms, weight, graph }) => {
            let (outs, ends) = (allocate(terms.any()), ends(graph));
            let (terms, weights, out) = (terms.as_ref(), weight.as_ref(), &outs[0]);
            match *sink {
                Sink::Edges => cube::list_terms(terms, weights, ends, out),
                Sink::Heads => cube::sum_heads(terms, ends, out),
                Sink::Senders(_) => {
                    cube::reduce_terms(terms, weights, (true, sorted(&graph.senders)), Reduction::Sum, out)
                }
                Sink::Receivers(_, reduce) => {
                    cube::reduce_terms(terms, weights, (false, sorted(&graph.receivers)), kernel_reduction(reduce), out)
                }
            }
            outs
        }
        Composite::Attend(Attend { attention, key, graph }) => {
            let outs = allocate(&attention.query);
            let incoming = (sorted(&graph.receivers), &graph.receivers.nodes);
            cube::attend(attention.as_ref(), key.as_ref(), incoming, &outs[0], outs.get(1));
            outs
        }
        Composite::AttendGradient(AttendGradient { attention, key, upstream, graph, .. }) => {
            let (outs, upstream) =
                (allocate(&attention.query), [Some(&upstream.values), upstream.shared_edge.as_ref()]);
            let [query, table, keys, value] = std::array::from_fn(|at| &outs[at]);
            let out = cube::AttentionGradients { query, table, key: keys, value, edge: outs.get(4) };
            let edges = (sorted(&graph.receivers), sorted(&graph.senders), ends(graph));
            cube::attend_backward(attention.as_ref(), key.as_ref(), upstream, edges, out);
            outs
        }
        Composite::AttendWithin(AttendWithin { offsets, scale, rows }) => {
            let outs = allocate(&rows.query);
            within(offsets, *scale, rows).forward(&outs[0], &outs[1]);
            outs
        }
        Composite::AttendWithinGradient(AttendWithinGradient { offsets, scale, rows, mixed, upstream }) => {
            let outs = allocate(&rows.query);
            let gradients = std::array::from_fn(|at| &outs[at]);
            within(offsets, *scale, rows).backward([&mixed.out, &mixed.moments], upstream, gradients);
            outs
        }
        Composite::Split(Split { parts, list }) => {
            parts.iter().map(|(start, shape)| cube::part_of(list, *start, shape.clone().into())).collect()
        }
        _ => cube_dense::launch(op, outputs),
    }
}

fn within<'a>(offsets: &'a [u32], scale: f64, rows: &'a Projections<Tensors>) -> cube::Within<'a> {
    cube::Within { offsets, scale, rows: [&rows.query, &rows.key, &rows.value] }
}

fn ends(graph: &Graph<Tensors>) -> [&CubeTensor; 2] {
    [&graph.senders.nodes, &graph.receivers.nodes]
}

fn sorted(end: &End<Tensors>) -> cube::Csr<'_> {
    along(end.csr.as_ref().expect("the graph is sorted by this end"))
}
