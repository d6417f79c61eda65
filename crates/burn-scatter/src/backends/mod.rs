//! One executor for each family of backends, and the way round for devices that have none.

pub mod buffer;
#[cfg(feature = "_cube")]
mod cube;
mod flex;
#[cfg(feature = "_wire")]
mod fusion;
mod host;
mod host_fused;
pub mod limits;
#[cfg(feature = "ndarray")]
mod ndarray;
pub mod portable;
#[cfg(feature = "_router")]
pub mod router;
#[cfg(feature = "_wire")]
pub mod wire;

use burn::backend::Backend;
use burn_scatter_cpu as cpu;

use crate::executor::{GateKind, Inputs, Note, Op, Spec};
use crate::ops::{IndexLayout, Scatter, Search, Span, Values};
use crate::{Base, Reduce};

/// Runs kernels that have one tensor type for floats and integers. They get the inputs, and the
/// specs of the outputs.
fn on_primitives<T, B: Backend<FloatTensorPrimitive = T, IntTensorPrimitive = T>>(
    op: &Op,
    inputs: Inputs<Values<B>>,
    run: impl FnOnce(Inputs<T>, &[Spec]) -> Vec<T>,
) -> Vec<Values<B>> {
    let specs = op.outputs(&inputs.as_ref().map(|input| Spec { shape: input.shape(), dtype: input.dtype() }));
    let inputs = inputs.map(|(Values::Float(tensor) | Values::Int(tensor))| tensor);
    let outputs = run(inputs, &specs).into_iter().zip(&specs);
    outputs
        .map(|(tensor, spec)| match spec.dtype.is_float() {
            true => Values::Float(tensor),
            false => Values::Int(tensor),
        })
        .collect()
}

/// A reduction of a source of shape `src` into an output of shape `out`, in the kernels' terms.
pub fn kernel_spec(scatter: Scatter, note: Note, has_base: bool, src: &[usize], out: &[usize]) -> cpu::Spec {
    cpu::Spec {
        geometry: scatter.span.geometry(src, out),
        reduction: match scatter.reduce {
            Reduce::Sum => cpu::Reduction::Sum,
            Reduce::Mean => cpu::Reduction::Mean,
            Reduce::Prod => cpu::Reduction::Prod,
            Reduce::Min => cpu::Reduction::Min,
            Reduce::Max => cpu::Reduction::Max,
            Reduce::Assign => cpu::Reduction::Assign,
        },
        base: match scatter.base {
            _ if !has_base => cpu::Base::None,
            Base::Include => cpu::Base::Included,
            Base::Exclude => cpu::Base::Excluded,
        },
        note: match note {
            Note::None => cpu::Note::None,
            Note::Sharers => cpu::Note::Sharers,
            Note::Winner => cpu::Note::Winner(scatter.span.axis(src)),
        },
        scale: scatter.scale,
    }
}

/// The gate of a spread into an output of shape `out`.
pub fn kernel_gate<V, P>(
    kind: GateKind,
    span: Span,
    out: &[usize],
    equal: [Option<V>; 2],
    winners: Option<P>,
) -> cpu::Gate<V, P> {
    match (kind, equal, winners) {
        (GateKind::Scaled(factor), ..) => cpu::Gate::Scaled(factor),
        (GateKind::Equal, [Some(src), Some(extrema)], _) => cpu::Gate::Equal { src, extrema },
        (GateKind::Winner, _, Some(winners)) => cpu::Gate::Winner(winners, span.axis(out)),
        _ => panic!("the gate's inputs are missing"),
    }
}

/// The `slots` of a state that the rows of an update go to along `dim`.
pub fn kernel_touched<P>(dim: usize, update: &[usize], state: &[usize], slots: P) -> cpu::Touched<P> {
    cpu::Touched { geometry: Span::along(dim).geometry(update, state), slots }
}

/// The heads and the width of a head, for the dot products of the rows of `x`.
pub fn dot_shape(x: &[usize], per_head: bool) -> [usize; 2] {
    match per_head {
        true => [x[1], x[2..].iter().product()],
        false => [1, x[1..].iter().product()],
    }
}

pub fn kernel_layout(layout: &IndexLayout) -> cpu::IndexLayout<'_> {
    cpu::IndexLayout { rows: &layout.rows, index: &layout.index, dim: layout.dim, size: layout.size }
}

pub fn kernel_search(search: &Search, width: usize) -> cpu::Search {
    cpu::Search { width, k: search.k, max_squared_distance: search.max_squared_distance, skips_self: search.skips_self }
}
