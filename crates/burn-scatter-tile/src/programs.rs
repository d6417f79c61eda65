//! Runs burn-scatter's primitives as tile programs.

use burn_ir::TensorIr;
use burn_scatter::internal::backend::*;
use burn_scatter::ops::Span;
use burn_scatter_machine::{self as machine, Machine, Program, Tensor};

use crate::{Result, names};

type Tensors = All<Tensor>;

pub fn run(machine: &Machine, op: Basic<Bare>, inputs: Vec<Tensor>, outputs: &[TensorIr]) -> Result<Vec<Tensor>> {
    let mut program = machine.start(&names::of_primitive(&op), &inputs.iter().collect::<Vec<_>>());
    let mut inputs = inputs.into_iter();
    let op = op.map(&mut |_, _| inputs.next().expect("an input is missing"));
    let results = dispatch(&mut program, op, &outputs[0].shape)?.into_iter().zip(outputs);
    results.map(|(tensor, output)| Ok(tensor.reshape(&output.shape)?)).collect()
}

fn reduced((values, aux): (Tensor, Option<Tensor>)) -> Vec<Tensor> {
    Reduced::<Tensors> { values, aux }.into()
}

fn parts(csr: &Csr<Tensors>) -> [&Tensor; 3] {
    [&csr.sorted.order, &csr.sorted.offsets, &csr.neighbors]
}

/// `shape` is that of the first output.
fn dispatch(tiles: &mut Program, op: Basic<Tensors>, shape: &[usize]) -> machine::Result<Vec<Tensor>> {
    let only = match op {
        Basic::Sort(Sort { count, slots }) => {
            return tiles.sort(&slots, count).map(|[order, offsets]| Sorted::<Tensors> { order, offsets }.into());
        }
        Basic::Compact(Compact { count, slots }) => {
            let [ranks, order, offsets, touched] = tiles.compact(&slots, count)?;
            return Ok(Compacted::<Tensors> { ranks, sorted: Sorted { order, offsets }, touched }.into());
        }
        Basic::FirstBadIndex(FirstBadIndex { size, wraps, index }) => tiles.first_bad_index(&index, size, wraps),
        Basic::IndexToSlots(IndexToSlots { layout, index }) => tiles.index_to_slots(&index, kernel_layout(&layout)),
        Basic::SegmentReduce(SegmentReduce { scatter, aux, src, groups, base }) => {
            // A shard cannot be sent just its own rows, since that would depend on the index. So the order is no use.
            drop(groups.sorted);
            let spec = kernel_spec(scatter, aux, base.is_some(), src.shape(), shape);
            return tiles.scatter(spec, &src, &groups.slots, base).map(reduced);
        }
        Basic::Propagate(Propagate { reduce, aux, x, incoming, weight }) => {
            let spec = message_spec(reduce, aux, x.shape(), shape);
            return tiles.propagate(spec, &x, parts(&incoming), weight.as_ref()).map(reduced);
        }
        Basic::ExtremumGradient(ExtremumGradient { x, extrema, shares, outgoing, weight }) => {
            let geometry = Span::along(0).geometry(extrema.shape(), shape);
            tiles.extremum_gradient(geometry, [&x, &extrema, &shares], parts(&outgoing), weight.as_ref())
        }
        Basic::Spread(op) => {
            let gate = kernel_gate(&op, shape, |x| x, |x| x);
            tiles.spread(op.span.geometry(shape, op.table.shape()), &op.table, &op.slots, gate)
        }
        Basic::Share(Share { gradient, counts }) => tiles.share(&gradient, &counts),
        Basic::ProductGradient(ProductGradient { span, src, upstream, sorted }) => {
            let geometry = span.geometry(shape, upstream.shape());
            tiles.product_gradient(geometry, [&src, &upstream], [&sorted.order, &sorted.offsets])
        }
        Basic::EdgeDot(EdgeDot { per_head, x, y, senders, receivers, won }) => {
            let gate = won.as_ref().map(|won| [&won.weight, &won.extrema]);
            tiles.edge_dot(dot_shape(x.shape(), per_head), [&x, &y], [&senders, &receivers], gate)
        }
        Basic::NormalizeLabels(NormalizeLabels { classes, labels }) => tiles.normalize_labels(&labels, classes),
        Basic::UpdateInRows(UpdateInRows { x, labels }) => tiles.update_in_rows(x, &labels),
        Basic::SelectFromRows(SelectFromRows { x, labels }) => tiles.select_from_rows(&x, &labels),
        Basic::PlaceInRows(PlaceInRows { classes, values, labels }) => tiles.place_in_rows(&values, &labels, classes),
        Basic::Dropout(Dropout { probability, x, key }) => tiles.dropout(&x, &key, probability),
        Basic::Logarithm(Logarithm { x }) => tiles.logarithm(&x),
        Basic::CastPositions(CastPositions { dtype, positions }) => {
            tiles.cast_positions(&positions, kernel_dtype(dtype))
        }
        Basic::FirstNonFinite(FirstNonFinite { points }) => tiles.first_non_finite(&points),
        Basic::FindRuns(FindRuns { batch }) => {
            return tiles.find_runs(&batch).map(|[summary, starts]| Runs::<Tensors> { summary, starts }.into());
        }
        Basic::Knn(Knn { search, x, y }) => {
            tiles.knn(kernel_search(&search, x.shape()[1]), [&x, &y], [&search.x_offsets, &search.y_offsets])
        }
        Basic::BestItems(_) => {
            return Err(machine::Error::Argument("the tiles cannot find the top K by inner product".into()));
        }
        Basic::FarthestPoints(FarthestPoints { sampling, x }) => {
            tiles.farthest_points(x.shape()[1], &x, [&sampling.offsets, &sampling.starts, &sampling.picks])
        }
        Basic::Centre(Centre { span, curve, src, slots, centres, factors }) => {
            let geometry = span.geometry(shape, centres.rough.shape());
            tiles.centre(geometry, [&src, &slots], kernel_centring(curve, &centres, |x| x), factors.as_ref())
        }
        Basic::CentredSum(CentredSum { scatter, curve, aux, src, slots, sorted, centres }) => {
            drop(sorted);
            let spec = kernel_spec(scatter, aux, false, src.shape(), shape);
            let terms = tiles.centre(spec.geometry, [&src, &slots], kernel_centring(curve, &centres, |x| x), None)?;
            return tiles.scatter(spec, &terms, &slots, None).map(reduced);
        }
        Basic::Accumulate(Accumulate { formula, constant, dim, state, update, factor, touched }) => {
            let touched = touched.as_ref().zip(update.as_ref());
            let touched = touched.map(|(slots, update)| kernel_touched(dim, update.shape(), shape, slots));
            tiles.accumulate(formula.blend(), (factor.as_ref(), constant), state, update.as_ref(), touched)
        }
        Basic::Descend(Descend { descent, state, gradient, touched }) => {
            let touched = touched.as_ref().map(|slots| kernel_touched(0, gradient.shape(), shape, slots));
            let (parameter, moments) = tiles.descend(descent, state.parameter, &gradient, state.moments, touched)?;
            return Ok(State::<Tensors> { parameter, moments }.into());
        }
    };
    Ok(vec![only?])
}
