//! Runs the primitives with the CubeCL kernels.

use burn::backend::TensorMetadata;
use burn_cubecl::kernel::cast;
use burn_cubecl::tensor::CubeTensor;
use burn_cubecl::{CubeBackend, CubeDevice};
use burn_scatter_cube::{self as cube, CsrSource, Shaping};

use super::cube_inputs::{Tensors, messages, rows};
use super::describe::*;
use super::{cube_overrides, on_one_type};
use crate::Reduce;
use crate::arguments::Values;
use crate::primitives::*;

impl Kernels for CubeBackend {
    fn overrides(op: &Composite<Shapes>) -> bool {
        cube_overrides::has_kernel(op)
    }

    fn launch(op: Op<Self>, outputs: &[Meta]) -> Vec<Values<Self>> {
        on_one_type(op, outputs, |op| match op {
            Op::Basic(op) => launch(op, outputs),
            Op::Composite(op) => cube_overrides::launch(*op, outputs),
        })
    }
}

/// The adapter's or the kernels' limit, in words, that a tensor of this size would pass.
pub fn passed_limit(device: &CubeDevice, elements: usize, bytes: usize, is_packed: bool) -> Option<String> {
    let client = device.client();
    let (buffer, bindings) = (client.properties().memory.max_page_size, client.properties().hardware.max_bindings);
    let share = buffer / cube::MAX_PACKED as u64;
    if bytes as u64 > buffer {
        Some(format!("{buffer} bytes in one buffer on this adapter, with {bytes} bytes"))
    } else if is_packed && cube::packs(&client) && bytes as u64 > share {
        Some(format!("{share} bytes on this adapter, which binds so few buffers that inputs share one, with {bytes}"))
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

/// Makes the outputs on the device of `like`, the first from `base` if there is one. Unless that
/// is empty, `kernel` gets it and the second.
fn fill(
    like: &CubeTensor,
    base: Option<CubeTensor>,
    outputs: &[Meta],
    kernel: impl FnOnce(&CubeTensor, Option<&CubeTensor>),
) -> Vec<CubeTensor> {
    let mut tensors: Vec<_> = base.map(cube::writable).into_iter().collect();
    tensors.extend(outputs[tensors.len()..].iter().map(|meta| cube::allocate(like, meta.shape.clone(), meta.dtype)));
    if !is_empty(&tensors[0]) {
        kernel(&tensors[0], tensors.get(1));
    }
    tensors
}

fn sort(slots: &CubeTensor, count: usize) -> Sorted<Tensors> {
    let (order, offsets) = cube::sort(slots, count);
    Sorted { order, offsets }
}

fn launch(op: Basic<Tensors>, outputs: &[Meta]) -> Vec<CubeTensor> {
    let shape = &outputs[0].shape;
    let fresh = |like: &CubeTensor, kernel: &dyn Fn(&CubeTensor)| fill(like, None, outputs, |out, _| kernel(out));
    match op {
        Basic::FirstBadIndex(FirstBadIndex { size, wraps, index }) => vec![cube::first_bad_index(&index, size, wraps)],
        Basic::IndexToSlots(IndexToSlots { layout, index }) => {
            fresh(&index, &|out| cube::index_to_slots(&index, kernel_layout(&layout), out))
        }
        Basic::Sort(Sort { count, slots }) => sort(&slots, count).into(),
        Basic::SegmentReduce(SegmentReduce { scatter, aux, src, groups, base }) => {
            let spec = kernel_spec(scatter, aux, base.is_some(), &src.shape(), shape);
            fill(&src, base, outputs, |out, aux| {
                let sorted = groups.sorted.unwrap_or_else(|| sort(&groups.slots, spec.geometry.slots));
                cube::reduce(spec, rows(&src, &sorted), out, aux)
            })
        }
        Basic::Propagate(Propagate { reduce, aux, x, incoming, weight }) => {
            let spec = message_spec(reduce, aux, &x.shape(), shape);
            fill(&x, None, outputs, |out, aux| cube::reduce(spec, messages(&x, &incoming, weight.as_ref()), out, aux))
        }
        Basic::ExtremumGradient(ExtremumGradient { x, extrema, shares, outgoing, weight }) => {
            let source =
                CsrSource { shaping: Shaping::Gated([&x, &extrema]), ..messages(&shares, &outgoing, weight.as_ref()) };
            fresh(&x, &|out| {
                cube::reduce(message_spec(Reduce::Sum, Aux::None, &shares.shape(), shape), source, out, None)
            })
        }
        Basic::Spread(op) => {
            let (geometry, gate) = (op.span.geometry(shape, &op.table.shape()), kernel_gate(&op, shape, |x| x, |x| x));
            fresh(&op.table, &|out| cube::spread(geometry, &op.table, &op.slots, gate, out))
        }
        Basic::Share(Share { gradient, counts }) => fresh(&gradient, &|out| cube::share(&gradient, &counts, out)),
        Basic::ProductGradient(ProductGradient { span, src, upstream, sorted }) => {
            let geometry = span.geometry(shape, &upstream.shape());
            fresh(&src, &|out| cube::product_gradient(geometry, rows(&src, &sorted), &upstream, out))
        }
        Basic::EdgeDot(EdgeDot { per_head, x, y, senders, receivers, won }) => {
            let (heads, gate) = (dot_shape(&x.shape(), per_head), won.as_ref().map(|won| [&won.weight, &won.extrema]));
            fresh(&x, &|out| cube::edge_dot(heads, [&x, &y], [&senders, &receivers], gate, out))
        }
        Basic::NormalizeLabels(NormalizeLabels { classes, labels }) => {
            fresh(&labels, &|out| cube::normalize_labels(&labels, classes, out))
        }
        Basic::UpdateInRows(UpdateInRows { x, labels }) => {
            fill(&labels, Some(x), outputs, |out, _| cube::update_in_rows(out, &labels))
        }
        Basic::SelectFromRows(SelectFromRows { x, labels }) => {
            fresh(&x, &|out| cube::select_from_rows(&x, &labels, out))
        }
        Basic::PlaceInRows(PlaceInRows { values, labels, .. }) => {
            fresh(&values, &|out| cube::place_in_rows(&values, &labels, out))
        }
        Basic::Logarithm(Logarithm { x }) => fresh(&x, &|out| cube::logarithm(&x, out)),
        Basic::CastPositions(CastPositions { positions, .. }) if is_empty(&positions) => fresh(&positions, &|_| {}),
        Basic::CastPositions(CastPositions { dtype, positions }) => vec![cast(positions, dtype)],
        Basic::FirstNonFinite(FirstNonFinite { points }) => vec![cube::first_non_finite(&points)],
        Basic::FindRuns(FindRuns { batch }) => {
            let (summary, starts) = cube::find_runs(&batch);
            Runs::<Tensors> { summary, starts }.into()
        }
        Basic::Knn(Knn { search, x, y }) => fresh(&x, &|out| {
            cube::knn(kernel_search(&search, x.shape()[1]), [&x, &y], [&search.x_offsets, &search.y_offsets], out)
        }),
        Basic::BestItems(BestItems { k, queries, items, known }) => {
            cube::top_k([&queries, &items], k, known.as_ref().map(|known| [&known.offsets, &known.items])).into()
        }
        Basic::FarthestPoints(FarthestPoints { sampling, x }) => {
            fresh(&x, &|out| cube::farthest_points(&x, &sampling.offsets, &sampling.starts, &sampling.picks, out))
        }
        Basic::Dropout(Dropout { probability, x, key }) => fresh(&x, &|out| cube::dropout(&x, &key, probability, out)),
        Basic::Centre(Centre { span, curve, src, slots, centres, factors }) => {
            let (geometry, centring) =
                (span.geometry(shape, &centres.rough.shape()), kernel_centring(curve, &centres, |x| x));
            fresh(&src, &|out| cube::centre(geometry, &src, &slots, centring, factors.as_ref(), out))
        }
        Basic::CentredSum(CentredSum { scatter, curve, aux, src, sorted, centres, .. }) => {
            let spec = kernel_spec(scatter, aux, false, &src.shape(), shape);
            let shaping = Shaping::Centred(kernel_centring(curve, &centres, |x| x));
            fill(&src, None, outputs, |out, aux| {
                cube::reduce(spec, CsrSource { shaping, ..rows(&src, &sorted) }, out, aux)
            })
        }
        Basic::Compact(Compact { count, slots }) => {
            let [ranks, order, offsets, touched] = cube::compact(&slots, count);
            Compacted::<Tensors> { ranks, sorted: Sorted { order, offsets }, touched }.into()
        }
        Basic::Accumulate(Accumulate { formula, constant, dim, state, update, factor, touched }) => {
            let touched = (touched.as_ref().zip(update.as_ref()))
                .map(|(slots, update)| kernel_touched(dim, &update.shape(), shape, slots));
            let state = cube::writable(state);
            cube::accumulate(formula.blend(), (constant, factor.as_ref()), &state, update.as_ref(), touched);
            vec![state]
        }
        Basic::Descend(Descend { descent, state, gradient, touched }) => {
            let touched = touched.as_ref().map(|slots| kernel_touched(0, &gradient.shape(), shape, slots));
            let state: State<Tensors> = state.map(&mut |tensor, _| cube::writable(tensor));
            cube::descend(descent, &state.parameter, &gradient, state.moments.as_ref(), touched);
            state.into()
        }
    }
}
