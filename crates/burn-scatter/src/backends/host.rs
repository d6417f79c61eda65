//! Runs the primitives with the CPU kernels, on any tensor that can lend its memory.

use burn::backend::TensorData;
use burn_scatter_cpu as cpu;

use super::buffer::{Buffer, HostTensor, blank, fresh, from_positions, or_minus_one, with_notes};
use super::{dot_shape, kernel_gate, kernel_layout, kernel_search, kernel_spec, kernel_touched};
use crate::executor::{Inputs, Op, Spec};
use crate::ops::{Scatter, Span};

pub fn run<T: HostTensor>(op: &Op, inputs: Inputs<T>, outputs: &[Spec]) -> Vec<T> {
    let inputs = inputs.map(Buffer::new);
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
            let ([table, slots], [src, extrema, winners]) = inputs.unpack();
            let equal = [&src, &extrema].map(|input| input.as_ref().map(Buffer::read));
            let gate = kernel_gate(gate, span, &output.shape, equal, winners.as_ref().map(Buffer::positions));
            let geometry = span.geometry(&output.shape, &table.0.shape());
            vec![blank(output, |out| cpu::spread(geometry, table.read(), slots.positions(), gate, out))]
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
        Op::Logarithm => fresh(output, |out| cpu::logarithm(inputs.first().read().cast(), out.cast())),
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
        Op::Centre { span, curve } => {
            let ([src, slots, centres], [shifts, factors]) = inputs.unpack();
            let geometry = span.geometry(&output.shape, &centres.0.shape());
            let centring = cpu::Centring { curve, centres: centres.read(), shifts: shifts.as_ref().map(Buffer::read) };
            let factors = factors.as_ref().map(Buffer::read);
            vec![blank(output, |out| cpu::centre(geometry, src.read(), slots.positions(), centring, factors, out))]
        }
        Op::CentredSum { scatter, curve, note } => {
            let ([src, _, order, offsets, centres], [shifts]) = inputs.unpack();
            let spec = kernel_spec(scatter, note, false, &src.0.shape(), &output.shape);
            let centring = cpu::Centring { curve, centres: centres.read(), shifts: shifts.as_ref().map(Buffer::read) };
            let sorted = Buffer::sorted(&order, &offsets);
            with_notes(outputs, None, |out, notes| cpu::centred_reduce(spec, src.read(), centring, sorted, out, notes))
        }
        Op::Compact { count } => {
            let cpu::Compacted { ranks, order, offsets, touched } = cpu::compact(inputs.first().positions(), count);
            [ranks, order, offsets, touched].map(from_positions).into()
        }
        Op::Accumulate { formula, constant, dim } => {
            let ([mut state], [update, factor, touched]) = inputs.unpack();
            let factor = factor.map_or(constant, |factor| cpu::first_as_f64(factor.read()));
            let touched = (touched.as_ref().zip(update.as_ref()))
                .map(|(slots, update)| kernel_touched(dim, &update.0.shape(), &output.shape, slots.positions()));
            cpu::accumulate(formula.blend(), factor, state.write(), update.as_ref().map(Buffer::read), touched);
            vec![state.0]
        }
        Op::Descend(descent) => {
            let ([mut parameter, gradient, second], [first, peak, touched]) = inputs.unpack();
            let mut moments = cpu::Moments { second, first, peak };
            let touched =
                touched.as_ref().map(|slots| kernel_touched(0, &gradient.0.shape(), &output.shape, slots.positions()));
            cpu::descend(descent, parameter.write(), gradient.read(), moments.as_mut().map(Buffer::write), touched);
            [parameter].into_iter().chain(moments.present()).map(|buffer| buffer.0).collect()
        }
    }
}
