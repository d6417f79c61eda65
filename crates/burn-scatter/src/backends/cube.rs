//! Runs the primitives with the CubeCL kernels.

use burn::backend::TensorMetadata;
use burn_cubecl::kernel::{cast, into_contiguous};
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{CubeBackend, CubeDevice};
use burn_scatter_cpu::{Centring, Moments};
use burn_scatter_cube::{self as cube, Shaping};

use super::{dot_shape, kernel_gate, kernel_layout, kernel_search, kernel_spec, kernel_touched, on_primitives};
use crate::Reduce;
use crate::executor::{Execute, Inputs, Note, Op, Spec};
use crate::ops::{Scatter, Span, Values};

impl Execute for CubeBackend {
    fn execute(op: &Op, inputs: Inputs<Values<Self>>) -> Vec<Values<Self>> {
        on_primitives(op, inputs, |inputs, outputs| run(op, inputs, outputs))
    }
}

/// The adapter's or the kernels' limit, in words, that a tensor of this size would pass.
pub fn passed_limit(device: &CubeDevice, elements: usize, bytes: usize) -> Option<String> {
    let client = device.client();
    let (buffer, bindings) = (client.properties().memory.max_page_size, client.properties().hardware.max_bindings);
    if bytes as u64 > buffer {
        Some(format!("{buffer} bytes in one buffer on this adapter, with {bytes} bytes"))
    } else if elements > cube::MAX_ELEMENTS {
        Some(format!("{} elements in one tensor on a GPU", cube::MAX_ELEMENTS))
    } else if bindings < cube::MAX_BINDINGS {
        Some(format!("{bindings} buffers in one kernel on this adapter, where {} are needed", cube::MAX_BINDINGS))
    } else {
        None
    }
}

fn is_empty(tensor: &CubeTensor) -> bool {
    tensor.shape().num_elements() == 0
}

fn run(op: &Op, inputs: Inputs<CubeTensor>, specs: &[Spec]) -> Vec<CubeTensor> {
    let mut inputs = inputs.map(|tensor| if is_empty(&tensor) { tensor } else { into_contiguous(tensor) });
    let updated = match *op {
        Op::FirstBadIndex { size, wraps } => return vec![cube::first_bad_index(inputs.first(), size, wraps)],
        Op::Sort { count } => return <[_; 2]>::from(cube::sort(inputs.first(), count)).into(),
        Op::FirstNonFinite => return vec![cube::first_non_finite(inputs.first())],
        Op::FindRuns => return <[_; 2]>::from(cube::find_runs(inputs.first())).into(),
        Op::CastPositions { dtype } if !is_empty(inputs.first()) => return vec![cast(inputs.first().clone(), dtype)],
        Op::Compact { count } => return cube::compact(inputs.first(), count).into(),
        Op::Accumulate { formula, constant, dim } => {
            let ([state], [update, factor, touched]) = inputs.unpack();
            let touched = (touched.as_ref().zip(update.as_ref()))
                .map(|(slots, update)| kernel_touched(dim, &update.shape(), &state.shape(), slots));
            let state = cube::writable(state);
            cube::accumulate(formula.blend(), (constant, factor.as_ref()), &state, update.as_ref(), touched);
            return vec![state];
        }
        Op::Descend(descent) => {
            let ([parameter, gradient, second], [first, peak, touched]) = inputs.unpack();
            let touched = touched.as_ref().map(|slots| kernel_touched(0, &gradient.shape(), &parameter.shape(), slots));
            let (parameter, moments) = (cube::writable(parameter), Moments { second, first, peak }.map(cube::writable));
            cube::descend(descent, &parameter, &gradient, moments.as_ref(), touched);
            return [parameter].into_iter().chain(moments.present()).collect();
        }
        Op::Reduce { .. } => inputs.0.pop().flatten(),
        Op::UpdateInRows => inputs.0.remove(0),
        _ => None,
    };
    let in_place = updated.is_some();
    let mut outputs: Vec<_> = updated.map(cube::writable).into_iter().collect();
    outputs.extend(
        specs[outputs.len()..].iter().map(|spec| cube::allocate(inputs.first(), spec.shape.clone(), spec.dtype)),
    );
    if !is_empty(&outputs[0]) {
        fill(op, inputs.as_ref(), &outputs[0], outputs.get(1), in_place);
    }
    outputs
}

/// Launches the kernels. An input that is updated `in_place` has moved from `inputs` to `out`.
fn fill(op: &Op, inputs: Inputs<&CubeTensor>, out: &CubeTensor, notes: Option<&CubeTensor>, in_place: bool) {
    let shape = out.shape();
    let along_edges = |reduce, note, src: &CubeTensor| {
        kernel_spec(Scatter::new(Span::along(0), shape[0], reduce), note, false, &src.shape(), &shape)
    };
    match *op {
        Op::FirstBadIndex { .. }
        | Op::Sort { .. }
        | Op::FirstNonFinite
        | Op::FindRuns
        | Op::CastPositions { .. }
        | Op::Compact { .. }
        | Op::Accumulate { .. }
        | Op::Descend(_) => {
            unreachable!("these allocate their own outputs")
        }
        Op::IndexToSlots(ref layout) => cube::index_to_slots(inputs.first(), kernel_layout(layout), out),
        Op::Reduce { scatter, note } => {
            let ([src, slots], [order, offsets]) = inputs.unpack();
            let spec = kernel_spec(scatter, note, in_place, &src.shape(), &shape);
            let (order, offsets) =
                order.cloned().zip(offsets.cloned()).unwrap_or_else(|| cube::sort(slots, spec.geometry.slots));
            cube::reduce(spec, cube::Rows::plain(src, &order, &offsets), out, notes);
        }
        Op::Propagate { reduce, note } => {
            let ([src, order, offsets, peers], [weights]) = inputs.unpack();
            let rows = cube::Rows { src, order, offsets, peers, weights, shaping: Shaping::None };
            cube::reduce(along_edges(reduce, note, src), rows, out, notes);
        }
        Op::ExtremumGradient => {
            let ([x, extrema, src, order, offsets, peers], [weights]) = inputs.unpack();
            let rows = cube::Rows { src, order, offsets, peers, weights, shaping: Shaping::Gated([x, extrema]) };
            cube::reduce(along_edges(Reduce::Sum, Note::None, src), rows, out, None);
        }
        Op::Spread { span, gate, .. } => {
            let ([table, slots], [src, extrema, winners]) = inputs.unpack();
            let gate = kernel_gate(gate, span, &shape, [src, extrema], winners);
            cube::spread(span.geometry(&shape, &table.shape()), table, slots, gate, out);
        }
        Op::Share => {
            let [gradient, sharers] = inputs.required();
            cube::share(gradient, sharers, out);
        }
        Op::ProductGradient { span } => {
            let [src, upstream, order, offsets] = inputs.required();
            let geometry = span.geometry(&shape, &upstream.shape());
            cube::product_gradient(geometry, cube::Rows::plain(src, order, offsets), upstream, out);
        }
        Op::EdgeDot { per_head } => {
            let ([x, y, senders, receivers], [weight, extrema]) = inputs.unpack();
            let gate = weight.zip(extrema).map(Into::into);
            cube::edge_dot(dot_shape(&x.shape(), per_head), [x, y], [senders, receivers], gate, out);
        }
        Op::NormalizeLabels { classes } => cube::normalize_labels(inputs.first(), classes, out),
        Op::UpdateInRows => cube::update_in_rows(out, inputs.first()),
        Op::SelectFromRows => {
            let [x, labels] = inputs.required();
            cube::select_from_rows(x, labels, out);
        }
        Op::PlaceInRows { .. } => {
            let [values, labels] = inputs.required();
            cube::place_in_rows(values, labels, out);
        }
        Op::Logarithm => cube::logarithm(inputs.first(), out),
        Op::Knn(ref search) => {
            let [x, y] = inputs.required();
            cube::knn(kernel_search(search, x.shape()[1]), [x, y], [&search.x_offsets, &search.y_offsets], out);
        }
        Op::FarthestPoints(ref sampling) => {
            cube::farthest_points(inputs.first(), &sampling.offsets, &sampling.starts, &sampling.picks, out);
        }
        Op::Dropout { probability } => {
            let [x, key] = inputs.required();
            cube::dropout(x, key, probability, out);
        }
        Op::Centre { span, curve } => {
            let ([src, slots, centres], [shifts, factors]) = inputs.unpack();
            let geometry = span.geometry(&shape, &centres.shape());
            cube::centre(geometry, src, slots, Centring { curve, centres, shifts }, factors, out);
        }
        Op::CentredSum { scatter, curve, note } => {
            let ([src, _, order, offsets, centres], [shifts]) = inputs.unpack();
            let shaping = Shaping::Centred(Centring { curve, centres, shifts });
            let rows = cube::Rows { shaping, ..cube::Rows::plain(src, order, offsets) };
            cube::reduce(kernel_spec(scatter, note, false, &src.shape(), &shape), rows, out, notes);
        }
    }
}
