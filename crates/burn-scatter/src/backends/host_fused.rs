//! Runs the fused kernels, on any tensor that can lend its memory.

use burn::backend::{Backend, Shape, TensorData};
use burn_scatter_cpu as cpu;
use burn_scatter_cpu::dense::{self, Activation};

use super::buffer::{Buffer, HostTensor, blank};
use crate::executor::{Fused, Normalization, Spec};
use crate::functions::call::resized;
use crate::ops::{Span, Values};

pub struct HostKernels;

impl<T: HostTensor, B: Backend<FloatTensorPrimitive = T, IntTensorPrimitive = T>> Fused<B> for HostKernels {
    fn softmax(&self, src: T, index: [T; 3], span: Span, size: usize) -> T {
        let (src, [slots, order, offsets]) = (Buffer::new(src), index.map(Buffer::new));
        let geometry = span.geometry(&src.0.shape(), &resized(&src.0.shape(), span.dim, size));
        let sorted = Buffer::sorted(&order, &offsets);
        like(&src, |out| cpu::softmax(geometry, src.read(), slots.positions(), sorted, out))
    }

    fn descend_rows(
        &self,
        descent: cpu::Descent,
        (parameter, moments): (T, cpu::Moments<Values<B>>),
        gradient: T,
        slots: T,
    ) -> (T, cpu::Moments<Values<B>>) {
        let [mut parameter, gradient, slots] = [parameter, gradient, slots].map(Buffer::new);
        let mut moments = moments.map(|moment| Buffer::new(moment.float()));
        let rows = (Span::along(0).geometry(&gradient.0.shape(), &parameter.0.shape()), slots.positions());
        cpu::descend_rows(descent, parameter.write(), gradient.read(), moments.as_mut().map(Buffer::write), rows);
        (parameter.0, moments.map(|moment| Values::Float(moment.0)))
    }

    fn affine(&self, x: T, weight: T, bias: Option<T>) -> T {
        let (x, weight, bias) = (Buffer::new(x), Buffer::new(weight), bias.map(Buffer::new));
        let (sizes, bias) = (weight.0.shape().dims(), bias.as_ref().map(floats));
        let output = Spec { shape: Shape::new([x.0.shape()[0], sizes[1]]), dtype: x.0.dtype() };
        blank(&output, |out| dense::affine(sizes, floats(&x), floats(&weight), bias, out))
    }

    fn affine_gradient(&self, x: T, upstream: T) -> [T; 2] {
        let [x, upstream] = [x, upstream].map(Buffer::new);
        let sizes = [x.0.shape()[1], upstream.0.shape()[1]];
        let [weight, bias] = dense::affine_gradient(sizes, floats(&x), floats(&upstream));
        [T::wrap(TensorData::new(weight, sizes)), vector(bias)]
    }

    fn activate(&self, activation: Activation, x: T) -> T {
        let x = Buffer::new(x);
        like(&x, |out| dense::activate(activation, floats(&x), out))
    }

    fn activation_gradient(&self, activation: Activation, x: T, upstream: T) -> T {
        let [x, upstream] = [x, upstream].map(Buffer::new);
        like(&x, |out| dense::activation_gradient(activation, floats(&x), floats(&upstream), out))
    }

    fn column_moments(&self, x: T) -> T {
        let width = x.shape()[1];
        T::wrap(TensorData::new(dense::column_moments(floats(&Buffer::new(x)), width), [2, width]))
    }

    fn normalize(&self, normalization: Normalization<B>, x: T) -> T {
        let x = Buffer::new(x);
        lend(normalization, |normalization| like(&x, |out| dense::normalize(normalization, floats(&x), out)))
    }

    fn normalize_gradient(&self, normalization: Normalization<B>, x: T, upstream: T) -> [T; 3] {
        let ([x, upstream], mut sums) = ([x, upstream].map(Buffer::new), Default::default());
        let gradient = lend(normalization, |normalization| {
            like(&x, |out| sums = dense::normalize_gradient(normalization, floats(&x), floats(&upstream), out))
        });
        let [gamma, beta] = sums.map(vector);
        [gradient, gamma, beta]
    }
}

fn floats<T: HostTensor>(buffer: &Buffer<T>) -> &[f32] {
    buffer.read().cast()
}

fn vector<T: HostTensor>(values: Vec<f32>) -> T {
    let len = values.len();
    T::wrap(TensorData::new(values, [len]))
}

/// Makes an output with the shape and dtype of `model`.
fn like<T: HostTensor>(model: &Buffer<T>, kernel: impl FnOnce(cpu::Room)) -> T {
    blank(&Spec { shape: model.0.shape(), dtype: model.0.dtype() }, kernel)
}

fn lend<T: HostTensor, B: Backend<FloatTensorPrimitive = T>>(
    Normalization { moments, gamma, beta, epsilon }: Normalization<B>,
    kernel: impl FnOnce(dense::Normalization) -> T,
) -> T {
    let tables = [moments, gamma, beta].map(Buffer::new);
    let [moments, gamma, beta] = tables.each_ref().map(floats);
    kernel(dense::Normalization { moments, gamma, beta, epsilon })
}
