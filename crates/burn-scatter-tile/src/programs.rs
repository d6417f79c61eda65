//! Runs burn-scatter's primitives as tile programs.

use burn_ir::TensorIr;
use burn_scatter::internal::executor::{
    Inputs, Op, dot_shape, kernel_dtype, kernel_gate, kernel_layout, kernel_search, kernel_spec, kernel_touched,
};
use burn_scatter::ops::{Scatter, Span};
use burn_scatter_cpu::{Centring, Moments};
use burn_scatter_machine::{self as machine, Machine, Program, Tensor};

use crate::{Result, names};

pub fn run(machine: &Machine, op: &Op, inputs: Inputs<Tensor>, outputs: &[TensorIr]) -> Result<Vec<Tensor>> {
    let mut program = machine.start(&names::of_primitive(op), &inputs.0.iter().flatten().collect::<Vec<_>>());
    let results = dispatch(&mut program, op, inputs, &outputs[0].shape)?.into_iter().zip(outputs);
    results.map(|(tensor, output)| Ok(tensor.reshape(&output.shape)?)).collect()
}

fn with_notes((out, notes): (Tensor, Option<Tensor>)) -> Vec<Tensor> {
    [out].into_iter().chain(notes).collect()
}

/// `shape` is that of the first output.
fn dispatch(tiles: &mut Program, op: &Op, inputs: Inputs<Tensor>, shape: &[usize]) -> machine::Result<Vec<Tensor>> {
    let only = match *op {
        Op::Sort { .. } | Op::Compact { .. } => unreachable!("the host sorts"),
        Op::FirstBadIndex { size, wraps } => tiles.first_bad_index(inputs.first(), size, wraps),
        Op::IndexToSlots(ref layout) => tiles.index_to_slots(inputs.first(), kernel_layout(layout)),
        Op::Reduce { scatter, note } => {
            // A shard cannot be sent just its own rows, since that would depend on the index. So the order is no use.
            let ([src, slots], [_, _, base]) = inputs.unpack();
            let spec = kernel_spec(scatter, note, base.is_some(), src.shape(), shape);
            return tiles.scatter(spec, &src, &slots, base).map(with_notes);
        }
        Op::Propagate { reduce, note } => {
            let ([x, incoming @ ..], [weight]) = inputs.unpack::<4, 1>();
            let spec = kernel_spec(Scatter::new(Span::along(0), shape[0], reduce), note, false, x.shape(), shape);
            return tiles.propagate(spec, &x, incoming.each_ref(), weight.as_ref()).map(with_notes);
        }
        Op::ExtremumGradient => {
            let ([x, extrema, shares, outgoing @ ..], [weight]) = inputs.unpack::<6, 1>();
            let geometry = Span::along(0).geometry(extrema.shape(), shape);
            tiles.extremum_gradient(geometry, [&x, &extrema, &shares], outgoing.each_ref(), weight.as_ref())
        }
        Op::Spread { span, gate, .. } => {
            let ([table, slots], [src, extrema, winners]) = inputs.unpack();
            let gate = kernel_gate(gate, span, shape, [src.as_ref(), extrema.as_ref()], winners.as_ref());
            tiles.spread(span.geometry(shape, table.shape()), &table, &slots, gate)
        }
        Op::Share => {
            let [gradient, sharers] = inputs.required();
            tiles.share(&gradient, &sharers)
        }
        Op::ProductGradient { span } => {
            let [src, upstream, order, offsets] = inputs.required();
            tiles.product_gradient(span.geometry(shape, upstream.shape()), [&src, &upstream], [&order, &offsets])
        }
        Op::EdgeDot { per_head } => {
            let ([x, y, senders, receivers], [weight, extrema]) = inputs.unpack();
            let gate = weight.as_ref().zip(extrema.as_ref()).map(Into::into);
            tiles.edge_dot(dot_shape(x.shape(), per_head), [&x, &y], [&senders, &receivers], gate)
        }
        Op::NormalizeLabels { classes } => tiles.normalize_labels(inputs.first(), classes),
        Op::UpdateInRows => {
            let [x, labels] = inputs.required();
            tiles.update_in_rows(x, &labels)
        }
        Op::SelectFromRows => {
            let [x, labels] = inputs.required();
            tiles.select_from_rows(&x, &labels)
        }
        Op::PlaceInRows { classes } => {
            let [values, labels] = inputs.required();
            tiles.place_in_rows(&values, &labels, classes)
        }
        Op::Dropout { probability } => {
            let [x, key] = inputs.required();
            tiles.dropout(&x, &key, probability)
        }
        Op::Logarithm => tiles.logarithm(inputs.first()),
        Op::CastPositions { dtype } => tiles.cast_positions(inputs.first(), kernel_dtype(dtype)),
        Op::FirstNonFinite => tiles.first_non_finite(inputs.first()),
        Op::FindRuns => return tiles.find_runs(inputs.first()).map(Into::into),
        Op::Knn(ref search) => {
            let [x, y] = inputs.required();
            tiles.knn(kernel_search(search, x.shape()[1]), [&x, &y], [&search.x_offsets, &search.y_offsets])
        }
        Op::FarthestPoints(ref sampling) => {
            let x = inputs.first();
            tiles.farthest_points(x.shape()[1], x, [&sampling.offsets, &sampling.starts, &sampling.picks])
        }
        Op::Centre { span, curve } => {
            let ([src, slots, centres], [shifts, factors]) = inputs.unpack();
            let centring = Centring { curve, centres: &centres, shifts: shifts.as_ref() };
            tiles.centre(span.geometry(shape, centres.shape()), [&src, &slots], centring, factors.as_ref())
        }
        Op::CentredSum { scatter, curve, note } => {
            let ([src, slots, _, _, centres], [shifts]) = inputs.unpack();
            let spec = kernel_spec(scatter, note, false, src.shape(), shape);
            let centring = Centring { curve, centres: &centres, shifts: shifts.as_ref() };
            let terms = tiles.centre(spec.geometry, [&src, &slots], centring, None)?;
            return tiles.scatter(spec, &terms, &slots, None).map(with_notes);
        }
        Op::Accumulate { formula, constant, dim } => {
            let ([state], [update, factor, touched]) = inputs.unpack();
            let touched = touched.as_ref().zip(update.as_ref());
            let touched = touched.map(|(slots, update)| kernel_touched(dim, update.shape(), shape, slots));
            tiles.accumulate(formula.blend(), (factor.as_ref(), constant), state, update.as_ref(), touched)
        }
        Op::Descend(descent) => {
            let ([parameter, gradient, second], [first, peak, touched]) = inputs.unpack();
            let touched = touched.as_ref().map(|slots| kernel_touched(0, gradient.shape(), shape, slots));
            let (parameter, moments) =
                tiles.descend(descent, parameter, &gradient, Moments { second, first, peak }, touched)?;
            return Ok([parameter].into_iter().chain(moments.present()).collect());
        }
    };
    Ok(vec![only?])
}
