//! Runs the primitives with the CPU kernels, on any tensor that can lend its memory.

use burn::backend::TensorData;
use burn_scatter_cpu as cpu;

use super::buffer::{Buffer, Buffers, HostTensor, fill, fresh, from_positions, or_minus_one, zeroed};
use super::describe::*;
use super::host_overrides;
use crate::arguments::Span;
use crate::primitives::*;

pub fn launch<T: HostTensor>(op: Op<All<T>>, outputs: &[Meta]) -> Vec<T> {
    match op.map::<Buffers<T>>(&mut |tensor, _| Buffer::new(tensor)) {
        Op::Basic(op) => launch_basic(op, outputs),
        Op::Composite(op) => host_overrides::launch(*op, outputs),
    }
}

fn launch_basic<T: HostTensor>(op: Basic<Buffers<T>>, outputs: &[Meta]) -> Vec<T> {
    let output = &outputs[0];
    match op {
        Basic::FirstBadIndex(FirstBadIndex { size, wraps, index }) => {
            vec![from_positions(vec![or_minus_one(cpu::first_bad_index(index.read(), size, wraps))])]
        }
        Basic::IndexToSlots(IndexToSlots { layout, index }) => {
            fresh(output, |out| cpu::index_to_slots(index.read(), kernel_layout(&layout), out.cast()))
        }
        Basic::Sort(Sort { count, slots }) => {
            let (order, offsets) = cpu::sort(slots.positions(), count);
            sorted(order, offsets).into()
        }
        Basic::SegmentReduce(SegmentReduce { scatter, aux, src, groups, base }) => {
            let spec = kernel_spec(scatter, aux, base.is_some(), &src.shape(), &output.shape);
            let (slots, sorted) = (groups.slots.positions(), groups.sorted.as_ref().map(Sorted::read));
            fill(outputs, base, |[out, aux]| cpu::reduce(spec, src.read(), slots, sorted, out, aux))
        }
        Basic::Propagate(Propagate { reduce, aux, x, incoming, weight }) => {
            let (spec, weights) =
                (message_spec(reduce, aux, &x.shape(), &output.shape), weight.as_ref().map(Buffer::weights));
            fill(outputs, None, |[out, aux]| cpu::propagate(spec, x.read(), incoming.read(), weights, out, aux))
        }
        Basic::ExtremumGradient(ExtremumGradient { x, extrema, shares, outgoing, weight }) => {
            let geometry = Span::along(0).geometry(&extrema.shape(), &output.shape);
            let (values, weights) = ([x.read(), extrema.read(), shares.read()], weight.as_ref().map(Buffer::weights));
            fresh(output, |out| cpu::extremum_gradient(geometry, values, outgoing.read(), weights, out.into()))
        }
        Basic::Spread(op) => {
            let gate = kernel_gate(&op, &output.shape, Buffer::read, Buffer::positions);
            let geometry = op.span.geometry(&output.shape, &op.table.shape());
            fresh(output, |out| cpu::spread(geometry, op.table.read(), op.slots.positions(), gate, out.into()))
        }
        Basic::Share(Share { gradient, counts }) => {
            fresh(output, |out| cpu::share(gradient.read(), counts.positions(), out))
        }
        Basic::ProductGradient(ProductGradient { span, src, upstream, sorted }) => {
            let geometry = span.geometry(&output.shape, &upstream.shape());
            zeroed(output, |out| cpu::product_gradient(geometry, src.read(), upstream.read(), sorted.read(), out))
        }
        Basic::EdgeDot(EdgeDot { per_head, x, y, senders, receivers, won }) => {
            let gate =
                won.as_ref().map(|won| cpu::EdgeGate { weights: won.weight.read(), extrema: won.extrema.read() });
            let (shape, ends) = (dot_shape(&x.shape(), per_head), [senders.positions(), receivers.positions()]);
            fresh(output, |out| cpu::edge_dot(shape, [x.read(), y.read()], ends, gate, out))
        }
        Basic::NormalizeLabels(NormalizeLabels { classes, labels }) => {
            fresh(output, |out| cpu::normalize_labels(labels.read(), classes, out.cast()))
        }
        Basic::UpdateInRows(UpdateInRows { mut x, labels }) => {
            cpu::update_in_rows(x.write(), labels.read().cast());
            vec![x.0]
        }
        Basic::SelectFromRows(SelectFromRows { x, labels }) => {
            fresh(output, |out| cpu::select_from_rows(x.read(), labels.read().cast(), out))
        }
        Basic::PlaceInRows(PlaceInRows { values, labels, .. }) => {
            zeroed(output, |out| cpu::place_in_rows(values.read(), labels.read().cast(), out))
        }
        Basic::Logarithm(Logarithm { x }) => fresh(output, |out| cpu::logarithm(x.read().cast(), out.cast())),
        Basic::CastPositions(CastPositions { dtype, positions }) => {
            let positions = positions.read().cast::<i32>().to_vec();
            vec![T::wrap(TensorData::new(positions, output.shape.clone()).convert_dtype(dtype))]
        }
        Basic::FirstNonFinite(FirstNonFinite { points }) => {
            vec![from_positions(vec![or_minus_one(cpu::first_non_finite(points.read()))])]
        }
        Basic::FindRuns(FindRuns { batch }) => {
            let mut starts = Buffer::<T>::zeros(&outputs[1]);
            let (runs, descent) = cpu::find_runs(batch.read(), starts.write().cast());
            Runs::<All<T>> { summary: from_positions(vec![runs as u32, or_minus_one(descent)]), starts: starts.0 }
                .into()
        }
        Basic::Knn(_) if output.len() == 0 => fresh(output, |_| {}),
        Basic::Knn(Knn { search, x, y }) => {
            let kernel_search = kernel_search(&search, x.shape()[1]);
            let x = cpu::Clouds { points: x.read(), offsets: &search.x_offsets };
            let y = cpu::Clouds { points: y.read(), offsets: &search.y_offsets };
            zeroed(output, |out| cpu::knn(kernel_search, x, y, out.cast()))
        }
        Basic::BestItems(BestItems { k, queries, items, known }) => fill(outputs, None, |outs| {
            let known = known.as_ref().map(|known| [known.offsets.positions(), known.items.positions()]);
            cpu::dense::top_k([queries.read().cast(), items.read().cast()], [queries.shape()[1], k], known, outs)
        }),
        Basic::FarthestPoints(FarthestPoints { sampling, x }) => {
            let clouds = cpu::Clouds { points: x.read(), offsets: &sampling.offsets };
            zeroed(output, |out| {
                cpu::farthest_points(x.shape()[1], clouds, &sampling.starts, &sampling.picks, out.cast())
            })
        }
        Basic::Dropout(Dropout { probability, x, key }) => {
            fresh(output, |out| cpu::dropout(x.read(), key.positions(), probability, out))
        }
        Basic::Centre(Centre { span, curve, src, slots, centres, factors }) => {
            let geometry = span.geometry(&output.shape, &centres.rough.shape());
            let (centring, factors) =
                (kernel_centring(curve, &centres, Buffer::read), factors.as_ref().map(Buffer::read));
            fresh(output, |out| cpu::centre(geometry, src.read(), slots.positions(), centring, factors, out.into()))
        }
        Basic::CentredSum(CentredSum { scatter, curve, aux, src, sorted, centres, .. }) => {
            let spec = kernel_spec(scatter, aux, false, &src.shape(), &output.shape);
            let centring = kernel_centring(curve, &centres, Buffer::read);
            fill(outputs, None, |[out, aux]| cpu::centred_reduce(spec, src.read(), centring, sorted.read(), out, aux))
        }
        Basic::Compact(Compact { count, slots }) => {
            let cpu::Compacted { ranks, order, offsets, touched } = cpu::compact(slots.positions(), count);
            Compacted { ranks: from_positions(ranks), sorted: sorted(order, offsets), touched: from_positions(touched) }
                .into()
        }
        Basic::Accumulate(Accumulate { formula, constant, dim, mut state, update, factor, touched }) => {
            let factor = factor.map_or(constant, |factor| cpu::first_as_f64(factor.read()));
            let touched = (touched.as_ref().zip(update.as_ref()))
                .map(|(slots, update)| kernel_touched(dim, &update.shape(), &output.shape, slots.positions()));
            cpu::accumulate(formula.blend(), factor, state.write(), update.as_ref().map(Buffer::read), touched);
            vec![state.0]
        }
        Basic::Descend(Descend { descent, mut state, gradient, touched }) => {
            let touched =
                touched.as_ref().map(|slots| kernel_touched(0, &gradient.shape(), &output.shape, slots.positions()));
            let moments = state.moments.as_mut().map(Buffer::write);
            cpu::descend(descent, state.parameter.write(), gradient.read(), moments, touched);
            state.map::<All<T>>(&mut |buffer, _| buffer.0).into()
        }
    }
}

fn sorted<T: HostTensor>(order: Vec<u32>, offsets: Vec<u32>) -> Sorted<All<T>> {
    Sorted { order: from_positions(order), offsets: from_positions(offsets) }
}
