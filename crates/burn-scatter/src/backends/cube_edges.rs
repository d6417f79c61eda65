//! The GPU kernels of terms along edges, and of attention, whose gradient takes its steps.

use burn_cubecl::tensor::CubeTensor;
use burn_scatter_core::Reduction;
use burn_scatter_cube as cube;

use super::describe::kernel_reduction;
use crate::primitives::edge_terms::Sink;
use crate::primitives::*;

pub fn has_kernel(op: &Composite<Shapes>) -> bool {
    match op {
        Composite::EdgeTerms(op) => {
            !op.is_empty() && (op.sink != Sink::Heads || op.terms.rule.width <= cube::WIDEST_SUMMED)
        }
        Composite::Attend(Attend { attention, graph, .. }) => {
            !attend::is_empty(attention, graph) && attention.widths[0] + attention.widths[2] <= cube::WIDEST_ATTENDED
        }
        _ => false,
    }
}

pub fn launch(op: Composite<All<CubeTensor>>, outputs: &[Meta]) -> Vec<CubeTensor> {
    let allocate =
        |like| Vec::from_iter(outputs.iter().map(|meta| cube::allocate(like, meta.shape.clone(), meta.dtype)));
    match &op {
        Composite::EdgeTerms(EdgeTerms { sink, terms, weight, graph }) => {
            let (outs, ends) = (allocate(terms.any()), [&graph.senders.nodes, &graph.receivers.nodes]);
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
            cube::attend(attention.as_ref(), key.as_ref(), sorted(&graph.receivers), &outs[0], outs.get(1));
            outs
        }
        other => unreachable!("{} has no fused kernel", other.name()),
    }
}

fn sorted(end: &End<All<CubeTensor>>) -> cube::Csr<'_> {
    let Csr { sorted: Sorted { order, offsets }, neighbors } =
        end.csr.as_ref().expect("the graph is sorted by this end");
    cube::Csr { order, offsets, neighbors }
}
