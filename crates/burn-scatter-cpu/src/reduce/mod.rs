//! Reductions of rows into slots: the scatter family and message passing.

mod centred;
mod csr;
mod direct;
mod few;
mod finish;
mod reducer;
mod route;
mod softmax;
mod softmax_gradient;
mod sorted;
mod terms;
mod uncentred;

use burn_scatter_core::{Dtype, Geometry, Reduction, Spec};

use crate::values::{OutBuffer, Values, with_type};
pub use centred::centred_reduce;
pub use csr::{Csr, Sorted, Weights};
use finish::Output;
use reducer::Sum;
use route::{Route, choose, run_sorted};
pub use softmax::softmax;
pub use softmax_gradient::softmax_gradient;
use terms::{GatedRows, NarrowHeads, Unweighted, Weighted};

/// Reduces row `r` of `src` into slot `slots[r]` of `out`, which holds the base if there is one.
/// `aux_values` holds a u32 for each element of `out` if `spec` asks for an aux.
pub fn reduce(spec: Spec, src: Values, slots: &[u32], sorted: Option<Sorted>, out: OutBuffer, aux_values: OutBuffer) {
    if out.len() == 0 {
        return;
    }
    if sorted.is_none() && few::suits(spec) {
        return few::reduce(spec, src, slots, out.take());
    }
    route::reduce(spec, src, slots, sorted, out, aux_values)
}

/// Reduces, into each slot of `out`, the weighted rows of `x` that its edges come from.
pub fn propagate(
    spec: Spec,
    x: Values,
    incoming: Csr,
    weights: Option<Weights>,
    out: OutBuffer,
    aux_values: OutBuffer,
) {
    if out.len() == 0 {
        return;
    }
    // Attention is mostly this.
    if let (Some(weights @ Weights { heads: 2.., .. }), Dtype::F32, Reduction::Sum) = (weights, x.dtype, spec.reduction)
        && let width @ (8 | 16) = spec.geometry.width / weights.heads
    {
        let (typed, output) = (Weighted::<f32>::new(weights, incoming), Output::new(spec, out, aux_values));
        return match width {
            8 => run_sorted::<f32, f32, Sum>(x.cast(), incoming, NarrowHeads::<_, 8>(typed), output),
            _ => run_sorted::<f32, f32, Sum>(x.cast(), incoming, NarrowHeads::<_, 16>(typed), output),
        };
    }
    let rows = Route::Sorted(incoming, weights);
    with_type!(float T = x.dtype => choose::<T>(x.cast(), rows, Output::new(spec, out, aux_values)))
}

/// The gradient of a minimum or maximum [`propagate`] for `x`: each sender sums the weighted
/// `shares` of the receivers whose `extrema` its message equals. `geometry` has the receivers as
/// rows and the senders as slots.
pub fn extremum_gradient(
    geometry: Geometry,
    [x, extrema, shares]: [Values; 3],
    outgoing: Csr,
    weights: Option<Weights>,
    out: OutBuffer,
) {
    if out.len() == 0 {
        return;
    }
    with_type!(wide_float T = x.dtype => {
        let output = Output::<T>::new(Spec::sum(geometry), out, OutBuffer::none());
        let (x, extrema, shares) = (x.cast::<T>(), extrema.cast(), shares.cast());
        let (width, neighbors, offsets) = (geometry.width, outgoing.neighbors, outgoing.sorted.offsets);
        match weights.map(|weights| Weighted::<T>::new(weights, outgoing)) {
            Some(weights) => {
                sorted::reduce::<T, T, Sum>(&GatedRows { x, extrema, shares, width, neighbors, weights }, offsets, output)
            }
            None => {
                let terms = GatedRows { x, extrema, shares, width, neighbors, weights: Unweighted };
                sorted::reduce::<T, T, Sum>(&terms, offsets, output)
            }
        }
    })
}
