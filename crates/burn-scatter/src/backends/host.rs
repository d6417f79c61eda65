//! Runs the primitives with the CPU kernels, on any tensor that can lend its memory.

use burn::backend::{Bytes, DType, TensorData, TensorMetadata};
use burn_scatter_cpu as cpu;

use super::{dot_shape, kernel_layout, kernel_search, kernel_spec};
use crate::executor::{GateKind, Inputs, Op, Spec};
use crate::ops::{Scatter, Span};

/// A tensor in the host's memory.
pub trait HostTensor: TensorMetadata {
    /// Takes over the data's buffer.
    fn wrap(data: TensorData) -> Self;

    /// Copies only a tensor that is not in row-major order already.
    fn into_row_major(self) -> Self;

    /// The elements of a row-major tensor that has some.
    fn elements(&self) -> &[u8];

    /// Likewise, after copying them if they are shared.
    fn elements_mut(&mut self) -> &mut [u8];
}

/// A row-major tensor.
struct Buffer<T>(T);

impl<T: HostTensor> Buffer<T> {
    fn zeros(spec: &Spec) -> Self {
        let len = spec.shape.num_elements();
        let bytes = match spec.dtype.size() {
            2 => Bytes::from_elems(cpu::zeros(0u16, len)),
            4 => Bytes::from_elems(cpu::zeros(0u32, len)),
            _ => Bytes::from_elems(cpu::zeros(0u64, len)),
        };
        Self(T::wrap(TensorData::from_bytes(bytes, spec.shape.clone(), spec.dtype)))
    }

    fn is_empty(&self) -> bool {
        self.0.shape().num_elements() == 0
    }

    fn read(&self) -> cpu::Values<'_> {
        let bytes = if self.is_empty() { &[] } else { self.0.elements() };
        cpu::Values { dtype: kernel_dtype(self.0.dtype()), bytes }
    }

    fn write(&mut self) -> cpu::ValuesMut<'_> {
        let dtype = kernel_dtype(self.0.dtype());
        let bytes = if self.is_empty() { &mut [] } else { self.0.elements_mut() };
        cpu::ValuesMut { dtype, bytes }
    }

    fn positions(&self) -> &[u32] {
        self.read().cast()
    }

    fn weights(&self) -> cpu::Weights<'_> {
        let heads = self.0.shape()[1..].iter().product();
        cpu::Weights { values: self.read(), heads }
    }

    fn sorted<'a>(order: &'a Self, offsets: &'a Self) -> cpu::Sorted<'a> {
        cpu::Sorted { order: order.positions(), offsets: offsets.positions() }
    }

    fn adjacency([order, offsets, peers]: &[Self; 3]) -> cpu::Adjacency<'_> {
        cpu::Adjacency { sorted: Self::sorted(order, offsets), peers: peers.positions() }
    }
}

fn kernel_dtype(dtype: DType) -> cpu::Dtype {
    match dtype {
        DType::F16 => cpu::Dtype::F16,
        DType::BF16 => cpu::Dtype::Bf16,
        DType::F32 => cpu::Dtype::F32,
        DType::F64 => cpu::Dtype::F64,
        DType::I8 => cpu::Dtype::I8,
        DType::I16 => cpu::Dtype::I16,
        DType::I32 => cpu::Dtype::I32,
        DType::I64 => cpu::Dtype::I64,
        DType::U8 => cpu::Dtype::U8,
        DType::U16 => cpu::Dtype::U16,
        DType::U32 => cpu::Dtype::U32,
        DType::U64 => cpu::Dtype::U64,
        other => panic!("the CPU kernels take no {other:?}"),
    }
}

fn from_positions<T: HostTensor>(positions: Vec<u32>) -> T {
    let len = positions.len();
    T::wrap(TensorData::from_bytes(Bytes::from_elems(positions), [len], DType::I32))
}

fn or_minus_one(position: Option<usize>) -> u32 {
    position.map_or(u32::MAX, |position| position as u32)
}

/// Fills a new output.
fn fresh<T: HostTensor>(spec: &Spec, kernel: impl FnOnce(cpu::ValuesMut)) -> Vec<T> {
    let mut out = Buffer::zeros(spec);
    kernel(out.write());
    vec![out.0]
}

/// Makes an output that the kernel clears as it goes.
fn blank<T: HostTensor>(spec: &Spec, kernel: impl FnOnce(cpu::Room)) -> T {
    let len = spec.shape.num_elements();
    let bytes = match spec.dtype.size() {
        2 => Bytes::from_elems(cpu::filled::<u16>(len, kernel)),
        4 => Bytes::from_elems(cpu::filled::<u32>(len, kernel)),
        _ => Bytes::from_elems(cpu::filled::<u64>(len, kernel)),
    };
    T::wrap(TensorData::from_bytes(bytes, spec.shape.clone(), spec.dtype))
}

/// Fills an output, which starts as `base` if there is one, and its notes if `outputs` has them.
fn with_notes<T: HostTensor>(
    outputs: &[Spec],
    base: Option<Buffer<T>>,
    kernel: impl FnOnce(cpu::Room, cpu::Room),
) -> Vec<T> {
    let mut notes = None;
    let fill = |out: cpu::Room| match outputs.get(1) {
        Some(spec) => notes = Some(blank(spec, |notes| kernel(out, notes))),
        None => kernel(out, cpu::Room::none()),
    };
    let out = match base {
        Some(mut base) => {
            fill(base.write().bytes.into());
            base.0
        }
        None => blank(&outputs[0], fill),
    };
    [out].into_iter().chain(notes).collect()
}

pub fn run<T: HostTensor>(op: &Op, inputs: Inputs<T>, outputs: &[Spec]) -> Vec<T> {
    let inputs = inputs.map(|tensor| Buffer(tensor.into_row_major()));
    let output = &outputs[0];
    match *op {
        Op::FirstBadIndex { size, wraps } => {
            let [index] = inputs.required();
            vec![from_positions(vec![or_minus_one(cpu::first_bad_index(index.read(), size, wraps))])]
        }
        Op::IndexToSlots(ref layout) => {
            let [index] = inputs.required();
            fresh(output, |out| cpu::index_to_slots(index.read(), kernel_layout(layout), out.cast()))
        }
        Op::Sort { count } => {
            let [slots] = inputs.required();
            let (order, offsets) = cpu::sort(slots.positions(), count);
            vec![from_positions(order), from_positions(offsets)]
        }
        Op::Reduce { scatter, note } => {
            let ([src, slots], [order, offsets, base]) = inputs.unpack();
            let spec = kernel_spec(scatter, note, base.is_some(), &src.0.shape(), &output.shape);
            let sorted = order.as_ref().zip(offsets.as_ref()).map(|(order, offsets)| Buffer::sorted(order, offsets));
            with_notes(outputs, base, |out, notes| cpu::reduce(spec, src.read(), slots.positions(), sorted, out, notes))
        }
        Op::Propagate { reduce, note } => {
            let ([x, incoming @ ..], [weight]) = inputs.unpack::<4, 1>();
            let scatter = Scatter::new(Span::along(0), output.shape[0], reduce);
            let spec = kernel_spec(scatter, note, false, &x.0.shape(), &output.shape);
            let (incoming, weights) = (Buffer::adjacency(&incoming), weight.as_ref().map(Buffer::weights));
            with_notes(outputs, None, |out, notes| cpu::propagate(spec, x.read(), incoming, weights, out, notes))
        }
        Op::ExtremumGradient => {
            let ([x, extrema, shares, outgoing @ ..], [weight]) = inputs.unpack::<6, 1>();
            let geometry = Span::along(0).geometry(&extrema.0.shape(), &output.shape);
            let values = [x.read(), extrema.read(), shares.read()];
            let (outgoing, weights) = (Buffer::adjacency(&outgoing), weight.as_ref().map(Buffer::weights));
            vec![blank(output, |out| cpu::extremum_gradient(geometry, values, outgoing, weights, out))]
        }
        Op::Spread { span, gate, .. } => {
            let ([table, slots], gates) = inputs.unpack::<2, 3>();
            let gate = match (gate, &gates) {
                (GateKind::Scaled(factor), _) => cpu::Gate::Scaled(factor),
                (GateKind::Equal, [Some(src), Some(extrema), _]) => {
                    cpu::Gate::Equal { src: src.read(), extrema: extrema.read() }
                }
                (GateKind::Winner, [.., Some(winners)]) => {
                    cpu::Gate::Winner(winners.positions(), span.axis(&output.shape))
                }
                _ => panic!("the gate's inputs are missing"),
            };
            let geometry = span.geometry(&output.shape, &table.0.shape());
            fresh(output, |out| cpu::spread(geometry, table.read(), slots.positions(), gate, out))
        }
        Op::Share => {
            let [gradient, sharers] = inputs.required();
            fresh(output, |out| cpu::share(gradient.read(), sharers.positions(), out))
        }
        Op::ProductGradient { span } => {
            let [src, upstream, order, offsets] = inputs.required();
            let geometry = span.geometry(&output.shape, &upstream.0.shape());
            let sorted = Buffer::sorted(&order, &offsets);
            fresh(output, |out| cpu::product_gradient(geometry, src.read(), upstream.read(), sorted, out))
        }
        Op::EdgeDot { per_head } => {
            let ([x, y, senders, receivers], [weight, extrema]) = inputs.unpack();
            let gate = (weight.as_ref().zip(extrema.as_ref()))
                .map(|(weight, extrema)| cpu::EdgeGate { weights: weight.read(), extrema: extrema.read() });
            let shape = dot_shape(&x.0.shape(), per_head);
            let ends = [senders.positions(), receivers.positions()];
            fresh(output, |out| cpu::edge_dot(shape, [x.read(), y.read()], ends, gate, out))
        }
        Op::NormalizeLabels { classes } => {
            let [labels] = inputs.required();
            fresh(output, |out| cpu::normalize_labels(labels.read(), classes, out.cast()))
        }
        Op::UpdateInRows => {
            let [mut x, labels] = inputs.required();
            cpu::update_in_rows(x.write(), labels.read().cast());
            vec![x.0]
        }
        Op::SelectFromRows => {
            let [x, labels] = inputs.required();
            fresh(output, |out| cpu::select_from_rows(x.read(), labels.read().cast(), out))
        }
        Op::PlaceInRows { .. } => {
            let [values, labels] = inputs.required();
            fresh(output, |out| cpu::place_in_rows(values.read(), labels.read().cast(), out))
        }
        Op::Elementary { is_log } => {
            fresh(output, |out| cpu::exp_or_log(inputs.first().read().cast(), is_log, out.cast()))
        }
        Op::CastPositions { dtype } => {
            let positions = inputs.first().read().cast::<i32>().to_vec();
            vec![T::wrap(TensorData::new(positions, output.shape.clone()).convert_dtype(dtype))]
        }
        Op::FirstNonFinite => vec![from_positions(vec![or_minus_one(cpu::first_non_finite(inputs.first().read()))])],
        Op::FindRuns => {
            let mut starts = Buffer::<T>::zeros(&outputs[1]);
            let (runs, descent) = cpu::find_runs(inputs.first().read(), starts.write().cast());
            vec![from_positions(vec![runs as u32, or_minus_one(descent)]), starts.0]
        }
        Op::Knn(_) if output.shape.num_elements() == 0 => fresh(output, |_| {}),
        Op::Knn(ref search) => {
            let [x, y] = inputs.required();
            let kernel_search = kernel_search(search, x.0.shape()[1]);
            let x = cpu::Clouds { points: x.read(), offsets: &search.x_offsets };
            let y = cpu::Clouds { points: y.read(), offsets: &search.y_offsets };
            fresh(output, |out| cpu::knn(kernel_search, x, y, out.cast()))
        }
        Op::FarthestPoints(ref sampling) => {
            let [x] = inputs.required();
            let clouds = cpu::Clouds { points: x.read(), offsets: &sampling.offsets };
            fresh(output, |out| {
                cpu::farthest_points(x.0.shape()[1], clouds, &sampling.starts, &sampling.picks, out.cast())
            })
        }
        Op::Dropout { probability } => {
            let [x, key] = inputs.required();
            fresh(output, |out| cpu::dropout(x.read(), key.positions(), probability, out))
        }
    }
}
