//! Every width at which a kernel changes its blocks, against plain loops in f64.

use burn_scatter_core::{Descent, Dtype, Geometry, Moments, Reduction, Spec, Touched};
use burn_scatter_cpu::{
    Csr, OutBuffer, Sorted, Values, ValuesMut, Weights, compact, descend, descend_rows, propagate, reduce, softmax,
    sort,
};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::f16;

const EDGES: usize = 700;
const NODES: usize = 23;

fn widths() -> impl Iterator<Item = usize> {
    (1..=34).chain([48, 63, 64, 65, 97, 112, 113, 128, 129, 255, 256, 257])
}

/// Multiples of 1/8, which every float type holds, and whose sums are exact in f32.
fn eighths(len: usize) -> Vec<f32> {
    (0..len).map(|at| (at * at * 7 + at / 3) % 41).map(|number| (number as f32 - 20.0) / 8.0).collect()
}

/// Slot 5 is a hub, and the slots beside it and the first are empty.
fn receivers() -> Vec<u32> {
    let slot = |edge: usize| if edge.is_multiple_of(2) { 5 } else { [1, 2, 3, 7, 11, 22][edge * edge / 7 % 6] };
    (0..EDGES).map(slot).collect()
}

/// What `fill` writes over NaNs.
fn filled<T: Pod>(len: usize, fill: impl FnOnce(OutBuffer)) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    let bytes: &mut [u8] = cast_slice_mut(&mut values);
    bytes.fill(u8::MAX);
    fill(bytes.into());
    values
}

/// Gives `kernel` the inputs in `dtype`, and returns its `len` outputs.
fn run<const K: usize>(
    dtype: Dtype,
    inputs: [&[f32]; K],
    len: usize,
    kernel: impl Fn([Values; K], OutBuffer),
) -> Vec<f32> {
    if dtype == Dtype::F32 {
        return filled(len, |out| kernel(inputs.map(floats), out));
    }
    let halves = inputs.map(|input| input.iter().copied().map(f16::from_f32).collect::<Vec<_>>());
    let inputs = halves.each_ref().map(|halves| Values { dtype, bytes: cast_slice(halves) });
    filled(len, |out| kernel(inputs, out)).into_iter().map(f16::to_f32).collect()
}

fn floats(values: &[f32]) -> Values<'_> {
    Values { dtype: Dtype::F32, bytes: cast_slice(values) }
}

#[test]
fn messages_reach_their_own_columns() {
    let (receivers, senders): (_, Vec<_>) = (receivers(), (0..EDGES).map(|edge| edge * 5 % NODES).collect());
    let (order, offsets) = sort(&receivers, NODES);
    let neighbors: Vec<_> = order.iter().map(|&edge| senders[edge as usize] as u32).collect();
    let incoming = Csr { sorted: Sorted { order: &order, offsets: &offsets }, neighbors: &neighbors };
    let shapes = widths().flat_map(|width| [None, Some(1), Some(3), Some(8)].map(|heads| (heads, width)));
    for ((heads, head_width), reduction) in shapes.flat_map(|shape| [(shape, Reduction::Sum), (shape, Reduction::Max)])
    {
        let width = heads.unwrap_or(1) * head_width;
        let (x, weights) = (eighths(NODES * width), eighths(EDGES * heads.unwrap_or(1)));
        let mut expected = vec![None; NODES * width];
        for (edge, column) in (0..EDGES).flat_map(|edge| (0..width).map(move |column| (edge, column))) {
            let weight = heads.map_or(1.0, |heads| weights[edge * heads + column / head_width]);
            let message = x[senders[edge] * width + column] * weight;
            let slot = &mut expected[receivers[edge] as usize * width + column];
            let combine = |held: f32| if reduction == Reduction::Sum { held + message } else { held.max(message) };
            *slot = Some(slot.map_or(message, combine));
        }
        let spec = Spec { reduction, ..Spec::sum(Geometry { planes: 1, rows: NODES, slots: NODES, width }) };
        for dtype in [Dtype::F32, Dtype::F16] {
            let actual = run(dtype, [&x, &weights], NODES * width, |[x, values], out| {
                propagate(spec, x, incoming, heads.map(|heads| Weights { values, heads }), out, OutBuffer::none())
            });
            let round = |value: f32| if dtype == Dtype::F16 { f16::from_f32(value).to_f32() } else { value };
            let expected: Vec<_> = expected.iter().map(|value| round(value.unwrap_or(0.0))).collect();
            assert!(actual == expected, "{reduction:?} of {heads:?} heads of {head_width} in {dtype:?}");
        }
    }
}

#[test]
fn a_softmax_keeps_its_planes_and_columns_apart() {
    let slots = receivers();
    let (order, offsets) = sort(&slots, NODES);
    for width in widths() {
        let geometry = Geometry { planes: 2, rows: EDGES, slots: NODES, width };
        let src = eighths(2 * EDGES * width);
        let place = |at: usize| (at / width / EDGES * NODES + slots[at / width % EDGES] as usize) * width + at % width;
        let mut totals = vec![0.0; 2 * NODES * width];
        (0..src.len()).for_each(|at| totals[place(at)] += f64::from(src[at]).exp());
        // Below 2⁻¹⁴, f16 has a fixed spacing.
        for (dtype, relative, absolute) in [(Dtype::F32, 4e-6, 0.0), (Dtype::F16, 5e-4, 3e-8)] {
            let actual = run(dtype, [&src], src.len(), |[src], out| {
                softmax(geometry, src, &slots, Sorted { order: &order, offsets: &offsets }, out)
            });
            for (at, actual) in actual.into_iter().enumerate() {
                let expected = f64::from(src[at]).exp() / totals[place(at)];
                let error = (f64::from(actual) - expected).abs();
                assert!(error <= relative * expected + absolute, "{actual} for {expected}, width {width}, {dtype:?}");
            }
        }
    }
}

/// Checks the softmax of one plane of `src`, in which a slot's +∞ or NaN must stay its own.
fn check_softmax(src: &[f32], slots: &[u32], count: usize) {
    let (width, (order, offsets)) = (src.len() / slots.len(), sort(slots, count));
    let geometry = Geometry { planes: 1, rows: slots.len(), slots: count, width };
    let place = |at: usize| slots[at / width] as usize * width + at % width;
    let mut totals = vec![0.0; count * width];
    (0..src.len()).for_each(|at| totals[place(at)] += f64::from(src[at]).exp());
    for (dtype, relative, absolute) in [(Dtype::F32, 4e-6, 1e-44), (Dtype::F16, 5e-4, 3e-8)] {
        let actual = run(dtype, [src], src.len(), |[src], out| {
            softmax(geometry, src, slots, Sorted { order: &order, offsets: &offsets }, out)
        });
        for (at, actual) in actual.into_iter().map(f64::from).enumerate() {
            let (term, total) = (f64::from(src[at]).exp(), totals[place(at)]);
            let is_right = match total {
                0.0 => actual == 0.0,
                _ if total.is_nan() => actual.is_nan(),
                _ if term == total => actual == 1.0,
                _ => (actual - term / total).abs() <= relative * term / total + absolute,
            };
            assert!(is_right, "{actual} for {term} / {total} at {at}, width {width}, {dtype:?}");
        }
    }
}

#[test]
fn a_softmax_of_narrow_rows_holds_at_every_magnitude() {
    // The last row has a slot to itself.
    let mut slots = receivers();
    slots[EDGES - 1] = 20;
    for width in 1..=17 {
        for shift in [0.0, 57.5, -77.5, 88.0, -104.0] {
            let src: Vec<_> = eighths(EDGES * width).iter().map(|value| value + shift).collect();
            check_softmax(&src, &slots, NODES);
        }
        for odd_one in [60.0, -80.0, 200.0, -200.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN] {
            for row in [2, EDGES - 1] {
                let mut src = eighths(EDGES * width);
                src[row * width] = odd_one;
                check_softmax(&src, &slots, NODES);
            }
        }
    }
}

#[test]
fn a_softmax_of_many_rows_joins_their_runs() {
    const ROWS: usize = 300_001;
    for (count, width) in [(3, 1), (40_000, 7)] {
        let slots: Vec<_> = (0..ROWS).map(|row| (row * 7919 % count) as u32).collect();
        let mut src = eighths(ROWS * width);
        check_softmax(&src, &slots, count);
        src[ROWS * width - 1] = 100.0;
        check_softmax(&src, &slots, count);
    }
}

#[test]
fn narrow_halves_reach_their_slots_unsorted() {
    const ROWS: usize = 140_001;
    const SLOTS: usize = 9001;
    let slots: Vec<_> = (0..ROWS).map(|row| (row * row % SLOTS) as u32).collect();
    for (width, reduction) in (1..=3).flat_map(|width| [(width, Reduction::Sum), (width, Reduction::Max)]) {
        let src = eighths(ROWS * width);
        let mut expected = vec![None::<f32>; SLOTS * width];
        for (at, &value) in src.iter().enumerate() {
            let held = &mut expected[slots[at / width] as usize * width + at % width];
            let join = |held: f32| if reduction == Reduction::Sum { held + value } else { held.max(value) };
            *held = Some(held.map_or(value, join));
        }
        let spec = Spec { reduction, ..Spec::sum(Geometry { planes: 1, rows: ROWS, slots: SLOTS, width }) };
        let actual = run(Dtype::F16, [&src], SLOTS * width, |[src], out| {
            reduce(spec, src, &slots, None, out, OutBuffer::none())
        });
        assert!(actual.into_iter().eq(expected.into_iter().map(Option::unwrap_or_default)), "{width}, {reduction:?}");
    }
}

#[test]
fn a_step_by_repeated_rows_equals_one_by_their_sums() {
    const ROWS: usize = 3000;
    let descent = Descent {
        penalty: 0.0,
        first_rate: 0.1,
        second_keep: 0.999,
        second_rate: 0.001,
        shrink: 1.0,
        opposed_shrink: 1.0,
        size: 0.01,
        root_scale: 1.0,
        epsilon: 1e-8,
        is_first: false,
    };
    for (count, width) in [(40, 1), (2000, 7), (30_000, 3), (30_000, 64)] {
        // A hub, pairs and single rows.
        let slot = |row: usize| if row.is_multiple_of(5) { 9 } else { (row % 2500 * 7919 % count) as u32 };
        let slots: Vec<_> = (0..ROWS).map(slot).collect();
        let gradient: Vec<_> = (0..ROWS * width).map(|at| (at as f32).sin()).collect();
        let step = |kernel: &dyn Fn(ValuesMut, Moments<ValuesMut>)| {
            let mut state = [eighths(count * width), vec![0.5; count * width], eighths(count * width)];
            let [parameter, second, first] =
                state.each_mut().map(|values| ValuesMut { dtype: Dtype::F32, bytes: cast_slice_mut(values) });
            kernel(parameter, Moments { second, first: Some(first), peak: None });
            state
        };
        let geometry = Geometry { planes: 1, rows: ROWS, slots: count, width };
        let fused = step(&|parameter, moments| {
            descend_rows(descent, parameter, floats(&gradient), moments, (geometry, &slots));
        });

        let compacted = compact(&slots, count);
        let (ranks, sorted) =
            (compacted.touched.len(), Sorted { order: &compacted.order, offsets: &compacted.offsets });
        let spec = Spec::sum(Geometry { slots: ranks, ..geometry });
        let sums =
            filled(ranks * width, |out| reduce(spec, floats(&gradient), &[], Some(sorted), out, OutBuffer::none()));
        let touched = Touched { geometry: Geometry { rows: ranks, ..geometry }, slots: compacted.touched.as_slice() };
        let in_turn = step(&|parameter, moments| descend(descent, parameter, floats(&sums), moments, Some(touched)));
        assert!(fused == in_turn, "{count} slots of width {width}");
        assert!(fused[0] != eighths(count * width));
    }
}
