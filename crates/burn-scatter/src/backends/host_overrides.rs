//! The fused CPU kernels, each of which overrides the steps of a primitive.

use burn::backend::{DType, TensorData};
use burn_scatter_cpu as cpu;
use burn_scatter_cpu::dense;

use super::buffer::{Buffer, Buffers, HostTensor, blank};
use crate::arguments::Span;
use crate::primitives::affine_gradient::AffineGradients;
use crate::primitives::batch_norm::Normalized;
use crate::primitives::batch_norm_gradient::BatchNormGradients;
use crate::primitives::*;

/// A larger weight crowds the first-level cache, which makes Burn's packing of it worth its time.
const LARGEST_WEIGHT: usize = 4096;

pub fn has_kernel(op: &Composite<Shapes>) -> bool {
    let suits = |x: &Meta| x.dtype == DType::F32 && x.len() > 0;
    let suits_product = |x: &Meta, outputs: usize| suits(x) && (1..=LARGEST_WEIGHT).contains(&(x.shape[1] * outputs));
    match op {
        Composite::Softmax(_) | Composite::DescendRows(_) => true,
        Composite::Affine(Affine { x, weight, .. }) => suits_product(x, weight.shape[1]),
        Composite::AffineGradient(AffineGradient { x, upstream, .. }) => suits_product(x, upstream.shape[1]),
        Composite::Activate(Activate { x, .. })
        | Composite::ActivationGradient(ActivationGradient { x, .. })
        | Composite::BatchNorm(BatchNorm { x, .. })
        | Composite::BatchNormGradient(BatchNormGradient { x, .. }) => suits(x),
        _ => false,
    }
}

pub fn launch<T: HostTensor>(op: Composite<Buffers<T>>, outputs: &[Meta]) -> Vec<T> {
    let output = &outputs[0];
    let shaped = |at: usize, values: Vec<f32>| T::wrap(TensorData::new(values, outputs[at].shape.clone()));
    match op {
        Composite::Softmax(Softmax { span, size, src, slots, sorted }) => {
            let geometry = span.geometry(&output.shape, &output.resized(span.dim, size).shape);
            vec![blank(output, |out| cpu::softmax(geometry, src.read(), slots.positions(), sorted.read(), out))]
        }
        Composite::DescendRows(DescendRows { descent, mut state, gradient, slots }) => {
            let rows = (Span::along(0).geometry(&gradient.shape(), &output.shape), slots.positions());
            let moments = state.moments.as_mut().map(Buffer::write);
            cpu::descend_rows(descent, state.parameter.write(), gradient.read(), moments, rows);
            state.map::<All<T>>(&mut |buffer, _| buffer.0).into()
        }
        Composite::Affine(Affine { x, weight, bias }) => {
            let (sizes, bias) = (weight.shape().dims(), bias.as_ref().map(floats));
            vec![blank(output, |out| dense::affine(sizes, floats(&x), floats(&weight), bias, out))]
        }
        Composite::AffineGradient(AffineGradient { with_bias, x, upstream }) => {
            let [weight, bias] = dense::affine_gradient(output.shape.dims(), floats(&x), floats(&upstream));
            AffineGradients::<All<T>> { weight: shaped(0, weight), bias: with_bias.then(|| shaped(1, bias)) }.into()
        }
        Composite::Activate(Activate { activation, x }) => {
            vec![blank(output, |out| dense::activate(activation, floats(&x), out))]
        }
        Composite::ActivationGradient(ActivationGradient { activation, x, upstream }) => {
            vec![blank(output, |out| dense::activation_gradient(activation, floats(&x), floats(&upstream), out))]
        }
        Composite::BatchNorm(BatchNorm { epsilon, x, gamma, beta }) => {
            let moments = dense::column_moments(floats(&x), x.shape()[1]);
            let norm = dense::Normalization { moments: &moments, gamma: floats(&gamma), beta: floats(&beta), epsilon };
            let values = blank(output, |out| dense::normalize(norm, floats(&x), out));
            Normalized::<All<T>> { values, moments: shaped(1, moments) }.into()
        }
        Composite::BatchNormGradient(BatchNormGradient { epsilon, x, gamma, beta, moments, upstream }) => {
            let [moments, gamma, beta] = [&moments, &gamma, &beta].map(floats);
            let (norm, mut sums) = (dense::Normalization { moments, gamma, beta, epsilon }, Default::default());
            let x = blank(output, |out| sums = dense::normalize_gradient(norm, floats(&x), floats(&upstream), out));
            let [gamma, beta] = sums;
            BatchNormGradients::<All<T>> { x, gamma: shaped(1, gamma), beta: shaped(2, beta) }.into()
        }
        other => unreachable!("{} has no fused kernel", other.name()),
    }
}

fn floats<T: HostTensor>(buffer: &Buffer<T>) -> &[f32] {
    buffer.read().cast()
}
