//! Activations and dropout, and their gradients.

use burn_scatter_core::Activation;

use super::InOut;
use super::smooth::{gelu, silu, tanh};
use crate::dropout::Mask;
use crate::elementary::Real;
use crate::simd::vectorized;

/// An activation, and then dropout.
#[derive(Clone, Copy, Debug)]
pub struct Epilogue {
    activation: Activation,
    mask: Option<Mask>,
}

impl Epilogue {
    /// Without a key, it drops nothing.
    pub fn new(epilogue: burn_scatter_core::Epilogue, key: Option<&[u32]>) -> Self {
        Self { activation: epilogue.activation, mask: key.map(|key| Mask::new(key, epilogue.dropout)) }
    }

    /// Applies it to each element.
    pub fn forward(self, x: InOut) {
        x.for_rows(1, &|first, values| vectorized!(self.apply(first, values)))
    }

    /// Turns the output's gradient into that of `x`. At 0 it is that of the negative side.
    pub fn backward(self, x: &[f32], gradient: InOut) {
        gradient.for_rows(1, &|first, gradient| vectorized!(self.pass_back(first, &x[first..], gradient)))
    }

    /// [`Self::forward`] for the values from position `first` on.
    #[inline(always)]
    pub(super) fn apply(self, first: usize, values: &mut [f32]) {
        let one = opaque_one();
        match self.activation {
            Activation::Identity => {}
            Activation::Relu => {
                for x in &mut *values {
                    *x = if *x <= 0.0 { 0.0 } else { *x * one };
                }
            }
            Activation::Leaky(slope) => {
                for x in &mut *values {
                    *x = if *x <= 0.0 { *x * slope as f32 } else { *x * one };
                }
            }
            Activation::Elu => {
                for x in &mut *values {
                    *x = if *x <= 0.0 { Real::exp(*x) - 1.0 } else { *x * one };
                }
            }
            Activation::Silu => replace(values, silu),
            Activation::Gelu => replace(values, gelu),
            Activation::Tanh => replace(values, tanh),
        }
        if let Some(mask) = self.mask {
            mask.apply(first, values);
        }
    }

    /// [`Self::backward`] for the values from position `first` on.
    #[inline(always)]
    pub(super) fn pass_back(self, first: usize, x: &[f32], gradient: &mut [f32]) {
        if let Some(mask) = self.mask {
            mask.apply(first, gradient);
        }
        let (pairs, one) = (gradient.iter_mut().zip(x), opaque_one());
        match self.activation {
            Activation::Identity => {}
            Activation::Relu => {
                for (gradient, &x) in pairs {
                    *gradient = if x <= 0.0 { 0.0 } else { *gradient * one };
                }
            }
            Activation::Leaky(slope) => {
                for (gradient, &x) in pairs {
                    *gradient *= if x <= 0.0 { slope as f32 } else { one };
                }
            }
            Activation::Elu => {
                for (gradient, &x) in pairs {
                    *gradient *= if x > 0.0 { one } else { Real::exp(x) };
                }
            }
            Activation::Silu => scale(pairs, silu),
            Activation::Gelu => scale(pairs, gelu),
            Activation::Tanh => scale(pairs, tanh),
        }
    }
}

#[inline(always)]
fn replace(values: &mut [f32], function: impl Fn(f32) -> [f32; 2]) {
    for x in values {
        *x = function(*x)[0];
    }
}

#[inline(always)]
fn scale<'a>(pairs: impl Iterator<Item = (&'a mut f32, &'a f32)>, function: impl Fn(f32) -> [f32; 2]) {
    for (gradient, &x) in pairs {
        *gradient *= function(x)[1];
    }
}

/// Where a loop leaves some values as they are, the compiler makes masked stores, which are slow on AMD's processors.
#[inline(always)]
fn opaque_one() -> f32 {
    std::hint::black_box(1.0)
}
