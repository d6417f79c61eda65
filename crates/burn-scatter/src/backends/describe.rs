//! Puts the settings of primitives in the terms that the CPU, GPU and tile kernels share.

use burn::backend::DType;
use burn_scatter_core as core;

use crate::arguments::{IndexLayout, Scatter, Search, Span};
use crate::primitives::{All, Aux, Centres, Spread};
use crate::{Base, Reduce};

pub fn kernel_reduction(reduce: Reduce) -> core::Reduction {
    match reduce {
        Reduce::Sum => core::Reduction::Sum,
        Reduce::Mean => core::Reduction::Mean,
        Reduce::Prod => core::Reduction::Prod,
        Reduce::Min => core::Reduction::Min,
        Reduce::Max => core::Reduction::Max,
        Reduce::Assign => core::Reduction::Assign,
    }
}

/// A reduction of a source of shape `src` into an output of shape `out`, in the kernels' terms.
pub fn kernel_spec(scatter: Scatter, aux: Aux, has_base: bool, src: &[usize], out: &[usize]) -> core::Spec {
    core::Spec {
        geometry: scatter.span.geometry(src, out),
        reduction: kernel_reduction(scatter.reduce),
        base: match scatter.base {
            _ if !has_base => core::Base::None,
            Base::Include => core::Base::Included,
            Base::Exclude => core::Base::Excluded,
        },
        aux: match aux {
            Aux::None => core::Aux::None,
            Aux::Count => core::Aux::Count,
            Aux::Arg => core::Aux::Arg(scatter.span.axis(src)),
        },
        scale: scatter.scale,
    }
}

/// The same for messages from the rows of `x`.
pub fn message_spec(reduce: Reduce, aux: Aux, x: &[usize], out: &[usize]) -> core::Spec {
    kernel_spec(Scatter::new(Span::along(0), out[0], reduce), aux, false, x, out)
}

/// The gate of a spread into an output of shape `out`.
pub fn kernel_gate<'a, T: Clone, V, P>(
    op: &'a Spread<All<T>>,
    out: &[usize],
    values: impl Fn(&'a T) -> V,
    positions: impl Fn(&'a T) -> P,
) -> core::Gate<V, P> {
    match (&op.equal, &op.winners) {
        (Some(equal), _) => core::Gate::Equal { src: values(&equal.src), extrema: values(&equal.extrema) },
        (None, Some(winners)) => core::Gate::Winner(positions(winners), op.span.axis(out)),
        (None, None) => core::Gate::Scaled(op.scale),
    }
}

pub fn kernel_centring<'a, T: Clone, V>(
    curve: core::Curve,
    centres: &'a Centres<All<T>>,
    values: impl Fn(&'a T) -> V,
) -> core::Centring<V> {
    core::Centring { curve, centres: values(&centres.rough), shifts: centres.shifts.as_ref().map(values) }
}

/// The `slots` of a state that the rows of an update go to along `dim`.
pub fn kernel_touched<P>(dim: usize, update: &[usize], state: &[usize], slots: P) -> core::Touched<P> {
    core::Touched { geometry: Span::along(dim).geometry(update, state), slots }
}

/// The heads and the width of a head, for the dot products of the rows of `x`.
pub fn dot_shape(x: &[usize], per_head: bool) -> [usize; 2] {
    match per_head {
        true => [x[1], x[2..].iter().product()],
        false => [1, x[1..].iter().product()],
    }
}

pub fn kernel_layout(layout: &IndexLayout) -> core::IndexLayout<'_> {
    core::IndexLayout { rows: &layout.rows, index: &layout.index, dim: layout.dim, size: layout.size }
}

pub fn kernel_search(search: &Search, width: usize) -> core::Search {
    core::Search {
        width,
        k: search.k,
        max_squared_distance: search.max_squared_distance,
        skips_self: search.skips_self,
    }
}

pub fn kernel_dtype(dtype: DType) -> core::Dtype {
    match dtype {
        DType::F16 => core::Dtype::F16,
        DType::BF16 => core::Dtype::Bf16,
        DType::F32 => core::Dtype::F32,
        DType::F64 => core::Dtype::F64,
        DType::I8 => core::Dtype::I8,
        DType::I16 => core::Dtype::I16,
        DType::I32 => core::Dtype::I32,
        DType::I64 => core::Dtype::I64,
        DType::U8 => core::Dtype::U8,
        DType::U16 => core::Dtype::U16,
        DType::U32 => core::Dtype::U32,
        DType::U64 => core::Dtype::U64,
        other => panic!("the kernels take no {other:?}"),
    }
}
