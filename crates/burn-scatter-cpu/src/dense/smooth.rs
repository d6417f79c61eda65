//! SiLU, GELU and tanh, each as its value and its slope. They have no branches or calls, so their loops vectorise.

use burn_scatter_core::smooth::{NORMAL_PEAK, SATURATION, TAIL_CENTRE, TAIL_F32, TANH_SERIES, tanh_series_reach};

use crate::elementary::decay;

const LIMIT: f32 = SATURATION as f32;

#[inline(always)]
pub fn silu(x: f32) -> [f32; 2] {
    let power = decay(-x.abs());
    let larger = 1.0 / (1.0 + power);
    gated(x, if x < 0.0 { power * larger } else { larger }, power * larger * larger)
}

#[inline(always)]
pub fn gelu(x: f32) -> [f32; 2] {
    const CENTRE: f32 = TAIL_CENTRE as f32;
    let a = x.abs().clamp(0.0, LIMIT);
    let (bell, inverse) = (decay(-0.5 * a * a), 1.0 / (a + CENTRE));
    let tail = bell * inverse * polynomial(TAIL_F32, (a - CENTRE) * inverse);
    gated(x, if x < 0.0 { tail } else { 1.0 - tail }, bell * NORMAL_PEAK as f32)
}

#[inline(always)]
pub fn tanh(x: f32) -> [f32; 2] {
    let power = decay(-2.0 * x.abs());
    let (inverse, series) = (1.0 / (1.0 + power), x * polynomial(TANH_SERIES.map(|term| term as f32), x * x));
    let is_small = x.abs() < tanh_series_reach(size_of::<f32>()) as f32;
    [if is_small { series } else { ((1.0 - power) * inverse).copysign(x) }, 4.0 * power * inverse * inverse]
}

/// `x · gate` and its slope, from those of the gate.
#[inline(always)]
fn gated(x: f32, gate: f32, slope: f32) -> [f32; 2] {
    [x.clamp(-LIMIT, f32::INFINITY) * gate, gate + x.clamp(-LIMIT, LIMIT) * slope]
}

#[inline(always)]
fn polynomial<const N: usize>(terms: [f32; N], x: f32) -> f32 {
    let mut sum = terms[0];
    for term in &terms[1..] {
        sum = sum * x + term;
    }
    sum
}
