//! Reductions of rows into slots: the scatter family and message passing.

mod centred;
mod csr;
mod direct;
mod few;
mod finish;
mod messages;
mod reducer;
mod route;
mod softmax;
mod softmax_gradient;
mod sorted;
mod terms;
mod uncentred;

use burn_scatter_core::Spec;

use crate::values::{OutBuffer, Values};
pub use centred::centred_reduce;
pub use csr::{Csr, Sorted, Weights};
pub use messages::{extremum_gradient, propagate};
pub use softmax::softmax;
pub use softmax_gradient::softmax_gradient;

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
