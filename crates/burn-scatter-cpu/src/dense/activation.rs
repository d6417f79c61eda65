//! Activations, and their gradients.

use burn_scatter_core::Activation;

use crate::elementary::Real;
use crate::simd::vectorized;
use crate::{OutBuffer, parallel};

/// Fills `out` with the activated `x`.
pub fn activate(activation: Activation, x: &[f32], out: OutBuffer) {
    match activation {
        Activation::Relu => map(x, x, out, |x, _| if x <= 0.0 { 0.0 } else { x }),
        Activation::Leaky(slope) => map(x, x, out, move |x, _| if x <= 0.0 { x * slope as f32 } else { x }),
        Activation::Elu => map(
            x,
            x,
            out,
            #[inline(always)]
            |x, _| if x <= 0.0 { Real::exp(x) - 1.0 } else { x },
        ),
    }
}

/// Fills `out` with the gradient for `x`. At 0 it is that of the negative side.
pub fn activation_gradient(activation: Activation, x: &[f32], upstream: &[f32], out: OutBuffer) {
    match activation {
        Activation::Relu => map(x, upstream, out, |x, upstream| if x <= 0.0 { 0.0 } else { upstream }),
        Activation::Leaky(slope) => {
            map(x, upstream, out, move |x, upstream| upstream * if x <= 0.0 { slope as f32 } else { 1.0 })
        }
        Activation::Elu => map(
            x,
            upstream,
            out,
            #[inline(always)]
            |x, upstream| upstream * if x > 0.0 { 1.0 } else { Real::exp(x) },
        ),
    }
}

fn map(x: &[f32], y: &[f32], out: OutBuffer, function: impl Fn(f32, f32) -> f32 + Copy + Sync) {
    parallel::fill_rows::<f32>(out, 1, 1, &|first, out| {
        let pairs = x[first..][..out.len()].iter().zip(&y[first..][..out.len()]);
        vectorized!(apply(function, pairs, out))
    })
}

/// The function is a copy, so that what it holds cannot alias the output.
#[inline(always)]
fn apply<'a>(function: impl Fn(f32, f32) -> f32, pairs: impl Iterator<Item = (&'a f32, &'a f32)>, out: &mut [f32]) {
    for (out, (&x, &y)) in out.iter_mut().zip(pairs) {
        *out = function(x, y);
    }
}
