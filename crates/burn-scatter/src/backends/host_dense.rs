//! The CPU kernels of the dense steps, in f32. Each writes over an input that nothing else holds.

use burn::backend::DType;
use burn_scatter_core::Epilogue;
use burn_scatter_cpu::dense::{self, Holds, InOut};

use super::buffer::{Buffer, Buffers, HostTensor, fresh};
use crate::primitives::*;

/// With fewer rows than this and a weight of more elements than that, Burn's product shares the work out better.
const FEW_ROWS: usize = 1024;
const LARGE_WEIGHT: usize = 1 << 16;

pub fn has_kernel(op: &Composite<Shapes>) -> bool {
    let suits = |x: &Meta| x.dtype == DType::F32 && x.len() > 0;
    let suits_product = |x: &Meta, outputs: usize| {
        suits(x) && outputs > 0 && (x.shape[0] >= FEW_ROWS || x.shape[1] * outputs <= LARGE_WEIGHT)
    };
    match op {
        Composite::Linear(Linear { base, first, second, .. }) => {
            base.iter().all(suits)
                && first.iter().chain(second).all(|term| suits_product(&term.x, term.weight.shape[1]))
        }
        Composite::GatedProduct(GatedProduct { term, .. }) => suits_product(&term.x, term.weight.shape[1]),
        Composite::WeightGradient(WeightGradient { x, upstream }) => suits_product(x, upstream.shape[1]),
        Composite::AttendWithin(AttendWithin { rows, .. })
        | Composite::AttendWithinGradient(AttendWithinGradient { rows, .. }) => suits(&rows.query),
        Composite::Activate(Activate { x, .. })
        | Composite::ActivationGradient(ActivationGradient { x, .. })
        | Composite::ColumnMoments(ColumnMoments { x })
        | Composite::ColumnSums(ColumnSums { x })
        | Composite::CrossEntropy(CrossEntropy { logits: x, .. })
        | Composite::CrossEntropyGradient(CrossEntropyGradient { logits: x, .. })
        | Composite::DivideByDegree(DivideByDegree { x, .. })
        | Composite::Normalize(Normalize { x, .. })
        | Composite::NormalizeGradient(NormalizeGradient { x, .. }) => suits(x),
        _ => false,
    }
}

pub fn launch<T: HostTensor>(op: Composite<Buffers<T>>, outputs: &[Meta]) -> Vec<T> {
    let output = &outputs[0];
    match op {
        Composite::Linear(op) => vec![linear(op, output)],
        Composite::GatedProduct(op) => vec![gated_product(op, output)],
        Composite::WeightGradient(WeightGradient { x, upstream }) => {
            fresh(output, |out| dense::weight_gradient(output.shape.dims(), floats(&x), floats(&upstream), out.cast()))
        }
        Composite::ColumnSums(ColumnSums { x }) => fresh(output, |out| dense::column_sums(floats(&x), out.cast())),
        Composite::ColumnMoments(ColumnMoments { x }) => {
            fresh(output, |out| dense::column_moments(floats(&x), out.cast()))
        }
        Composite::Activate(Activate { epilogue, x, key }) => {
            vec![overwrite(x, output, |x| keyed(epilogue, &key).forward(x))]
        }
        Composite::ActivationGradient(ActivationGradient { epilogue, x, upstream, key }) => {
            vec![overwrite(upstream, output, |gradient| keyed(epilogue, &key).backward(floats(&x), gradient))]
        }
        Composite::Normalize(Normalize { norm, x, tables }) => vec![overwrite(x, output, |x| match &tables.moments {
            Some(moments) => dense::BatchNorm::new(tables.read(norm), floats(moments)).forward(x),
            None => tables.read(norm).forward(x),
        })],
        Composite::NormalizeGradient(NormalizeGradient { norm, x, upstream, tables }) => {
            let [mut gamma, mut beta] = [1, 2].map(|at| Buffer::<T>::stale(&outputs[at]));
            let (x, sums) = (floats(&x), [gamma.write().cast(), beta.write().cast()]);
            let x = overwrite(upstream, output, |gradient| match &tables.moments {
                Some(moments) => {
                    let has_moments = norm.statistics == Statistics::Batch;
                    dense::BatchNorm::new(tables.read(norm), floats(moments)).backward(x, has_moments, gradient, sums)
                }
                None => tables.read(norm).backward(x, gradient, sums),
            });
            NormalizeGradients::<All<T>> { x, gamma: gamma.0, beta: beta.0 }.into()
        }
        Composite::CrossEntropy(CrossEntropy { logits, labels }) => {
            fresh(output, |out| out.cast()[0] = dense::cross_entropy(floats(&logits), labels.read().cast()))
        }
        Composite::CrossEntropyGradient(CrossEntropyGradient { logits, labels, upstream }) => fresh(output, |out| {
            dense::cross_entropy_gradient(floats(&logits), labels.read().cast(), floats(&upstream)[0], out.cast())
        }),
        Composite::DivideByDegree(DivideByDegree { x, offsets }) => {
            vec![overwrite(x, output, |x| dense::divide_by_degree(offsets.positions(), x))]
        }
        Composite::AttendWithin(AttendWithin { offsets, scale, rows }) => {
            let [mut out, mut moments] = [0, 1].map(|at| Buffer::<T>::stale(&outputs[at]));
            rows.read(&offsets, scale).forward(out.write().cast(), moments.write().cast());
            vec![out.0, moments.0]
        }
        Composite::AttendWithinGradient(AttendWithinGradient { offsets, scale, rows, mixed, upstream }) => {
            let mut gradients = [0, 1, 2].map(|at| Buffer::<T>::stale(&outputs[at]));
            let given = [&mixed.out, &mixed.moments, &upstream].map(floats);
            rows.read(&offsets, scale).backward(given, gradients.each_mut().map(|gradient| gradient.write().cast()));
            gradients.map(|gradient| gradient.0).into()
        }
        other => unreachable!("{} has no fused kernel", other.name()),
    }
}

fn linear<T: HostTensor>(op: Linear<Buffers<T>>, output: &Meta) -> T {
    let Linear { epilogue, base, mut first, second, bias, key } = op;
    let in_place = first.take_if(|term| base.is_none() && term.x.shape() == output.shape && term.x.0.is_unique());
    let terms: Vec<_> = (first.iter().chain(&second))
        .map(|term| dense::Term { x: floats(&term.x), weight: floats(&term.weight) })
        .collect();
    let (outputs, bias, epilogue) = (output.shape[1], bias.as_ref().map(floats), keyed(epilogue, &key));
    let linear = dense::Linear { outputs, terms: &terms, bias, epilogue };
    match (base, in_place) {
        (Some(base), _) => overwrite(base, output, |out| linear.run(Holds::Base, out)),
        (None, Some(Term { x, weight })) => overwrite(x, output, |out| linear.run(Holds::Input(floats(&weight)), out)),
        (None, None) => overwrite(Buffer::stale(output), output, |out| linear.run(Holds::Nothing, out)),
    }
}

fn gated_product<T: HostTensor>(GatedProduct { gate, term }: GatedProduct<Buffers<T>>, output: &Meta) -> T {
    let factors = dense::Term { x: floats(&term.x), weight: floats(&term.weight) };
    if let Some(product) = dense::Gated::new(floats(&gate), factors, output.shape[1]) {
        return overwrite(gate, output, |gate| product.run(gate));
    }
    drop(gate);
    let first = Some(term);
    linear(Linear { epilogue: Epilogue::NONE, base: None, first, second: None, bias: None, key: None }, output)
}

/// Lets a kernel change `x`, or a copy that its tasks make if `x` is shared.
fn overwrite<T: HostTensor>(x: Buffer<T>, output: &Meta, kernel: impl FnOnce(InOut)) -> T {
    let (from, mut out) = if x.0.is_unique() { (None, x) } else { (Some(x), Buffer::stale(output)) };
    kernel(InOut { from: from.as_ref().map(floats), values: out.write().cast() });
    out.0
}

impl<T: HostTensor> Tables<Buffers<T>> {
    fn read(&self, Norm { epsilon, epilogue, .. }: Norm) -> dense::Norm<'_> {
        let [gamma, beta] = [&self.gamma, &self.beta].map(floats);
        dense::Norm { gamma, beta, epsilon, epilogue: keyed(epilogue, &self.key) }
    }
}

impl<T: HostTensor> Projections<Buffers<T>> {
    fn read<'a>(&'a self, offsets: &'a [u32], scale: f64) -> dense::SegmentAttention<'a> {
        let [query, key, value] = [&self.query, &self.key, &self.value].map(floats);
        dense::SegmentAttention { offsets, heads: self.query.shape()[1], scale: scale as f32, query, key, value }
    }
}

fn keyed<T: HostTensor>(epilogue: Epilogue, key: &Option<Buffer<T>>) -> dense::Epilogue {
    dense::Epilogue::new(epilogue, key.as_ref().map(Buffer::positions))
}

fn floats<T: HostTensor>(buffer: &Buffer<T>) -> &[f32] {
    buffer.read().cast()
}
