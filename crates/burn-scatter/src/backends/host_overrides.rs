//! The fused CPU kernels, each of which overrides the steps of a primitive.

use burn_scatter_cpu as cpu;

use super::buffer::{Buffer, Buffers, HostTensor, fresh};
use super::{host_dense, host_edges};
use crate::arguments::Span;
use crate::primitives::*;

pub fn has_kernel(op: &Composite<Shapes>) -> bool {
    matches!(op, Composite::Softmax(_) | Composite::DescendRows(_))
        || matches!(op, Composite::SoftmaxGradient(op) if op.out.len() > 0)
        || host_edges::has_kernel(op)
        || host_dense::has_kernel(op)
}

pub fn launch<T: HostTensor>(op: Composite<Buffers<T>>, outputs: &[Meta]) -> Vec<T> {
    let output = &outputs[0];
    match op {
        Composite::Softmax(Softmax { span, size, src, slots, sorted }) => {
            let geometry = span.geometry(&output.shape, &output.resized(span.dim, size).shape);
            fresh(output, |out| cpu::softmax(geometry, src.read(), slots.positions(), sorted.read(), out.into()))
        }
        Composite::SoftmaxGradient(SoftmaxGradient { span, size, out, upstream, slots, sorted }) => {
            let geometry = span.geometry(&output.shape, &output.resized(span.dim, size).shape);
            let (inputs, rows) = ([out.read(), upstream.read()], (slots.positions(), sorted.read()));
            fresh(output, |gradient| cpu::softmax_gradient(geometry, inputs, rows, gradient.into()))
        }
        Composite::DescendRows(DescendRows { descent, mut state, gradient, slots }) => {
            let rows = (Span::along(0).geometry(&gradient.shape(), &output.shape), slots.positions());
            let moments = state.moments.as_mut().map(Buffer::write);
            cpu::descend_rows(descent, state.parameter.write(), gradient.read(), moments, rows);
            state.map::<All<T>>(&mut |buffer, _| buffer.0).into()
        }
        Composite::EdgeTerms(op) => host_edges::edge_terms(op, output),
        Composite::EdgeScores(op) => host_edges::edge_scores(op, output),
        Composite::Attend(op) => host_edges::attend(op, outputs),
        Composite::AttendGradient(op) => host_edges::attend_gradient(op, outputs),
        dense => host_dense::launch(dense, outputs),
    }
}
