//! The planned programs agree with the CPU kernels.

use burn_scatter_cpu::{self as cpu, Adjacency, Axis, Base, EdgeGate, Gate, Note, Reduction, Sorted, Spec, Weights};
use burn_scatter_machine::{Dtype, Geometry, Tensor};

use crate::support::{Both, FLOATS, Host, Trial, WIDE_FLOATS, machine, on_every_machine};

const VALUES: [Dtype; 6] = [Dtype::F16, Dtype::Bf16, Dtype::F32, Dtype::F64, Dtype::I32, Dtype::I64];

fn sizes(geometry: Geometry) -> [usize; 2] {
    [geometry.rows, geometry.slots].map(|rows| geometry.planes * rows * geometry.width)
}

fn assert_reduced(trial: &Trial, (out, notes): (Tensor, Option<Tensor>), spec: Spec, expected: [Host; 2]) {
    trial.assert_same(&out, &expected[0]);
    assert_eq!(notes.is_none(), matches!(spec.note, Note::None));
    notes.iter().for_each(|notes| trial.assert_same(notes, &expected[1]));
}

#[test]
fn scatter() {
    use Reduction::*;
    for reduction in [Sum, Mean, Prod, Min, Max, Assign] {
        on_every_machine(|trial| {
            let (geometry, dtype) = (trial.geometry(), trial.one_of(&VALUES));
            let winner = Note::Winner(Axis { len: geometry.rows as u32, stride: 1 });
            let note = match reduction {
                Sum | Mean | Prod => trial.one_of(&[Note::None, Note::Sharers]),
                Min | Max => trial.one_of(&[Note::None, Note::Sharers, winner]),
                Assign => trial.one_of(&[Note::None, winner]),
            };
            let base = match (reduction, note) {
                (Min | Max, Note::Winner(_)) => Base::None,
                _ => trial.one_of(&[Base::None, Base::Included, Base::Excluded]),
            };
            let scale = if reduction == Sum { trial.one_of(&[1.0, -2.0]) } else { 1.0 };
            let (spec, [rows, slots]) = (Spec { geometry, reduction, base, note, scale }, sizes(geometry));
            let src = match note {
                // The ties of a NaN are unspecified.
                Note::Sharers => trial.numbers(dtype, rows),
                _ => trial.drawn(dtype, rows, &[[-1.0, 0.0, 1.0, 2.0].repeat(8), vec![f64::NAN]].concat()),
            };
            let (index, start) = (trial.slots(geometry.rows, geometry.slots), trial.numbers(dtype, slots));

            let (mut out, mut notes) = (start.host.clone(), Host::zeros(Dtype::I32, slots));
            cpu::reduce(spec, src.values(), index.ids(), None, out.room(), notes.room());
            let base = (base != Base::None).then(|| start.tiles.clone());
            let actual = trial.program().scatter(spec, &src.tiles, &index.tiles, base).unwrap();
            assert_reduced(trial, actual, spec, [out, notes]);
            trial.assert_same(&start.tiles, &start.host);
        });
    }
}

#[test]
fn the_mean_of_extreme_integers_is_exact() {
    let machine = machine(4, 64);
    let src = machine.upload("src", &[4], Dtype::I64, &[i64::MAX, i64::MAX - 3, i64::MIN, i64::MIN + 1]).unwrap();
    let slots = machine.upload("slots", &[4], Dtype::I32, &[0, 0, 1, 1]).unwrap();
    let spec = Spec { reduction: Reduction::Mean, ..Spec::sum(Geometry { planes: 1, rows: 4, slots: 2, width: 1 }) };
    let (means, _) = machine.start("mean", &[]).scatter(spec, &src, &slots, None).unwrap();
    assert_eq!(means.read::<i64>(), [i64::MAX - 2, i64::MIN]);
}

#[test]
fn spread() {
    on_every_machine(|trial| {
        let (geometry, dtype) = (trial.geometry(), trial.one_of(&VALUES));
        let [rows, slots] = sizes(geometry);
        let [table, extrema, src] = [slots, slots, rows].map(|len| trial.numbers(dtype, len));
        let (index, winners) = (trial.slots(geometry.rows, geometry.slots), trial.slots(slots, 4));
        let axis = Axis { len: geometry.rows as u32, stride: 1 };
        for (on_host, on_tiles) in [
            (Gate::Scaled(1.0), Gate::Scaled(1.0)),
            (Gate::Scaled(-3.0), Gate::Scaled(-3.0)),
            (
                Gate::Equal { src: src.values(), extrema: extrema.values() },
                Gate::Equal { src: &src.tiles, extrema: &extrema.tiles },
            ),
            (Gate::Winner(winners.ids(), axis), Gate::Winner(&winners.tiles, axis)),
        ] {
            let expected =
                Host::made(dtype, rows, |out| cpu::spread(geometry, table.values(), index.ids(), on_host, out.into()));
            let actual = trial.program().spread(geometry, &table.tiles, &index.tiles, on_tiles).unwrap();
            trial.assert_same(&actual, &expected);
        }
    });
}

fn sorted(trial: &Trial, slots: &Both, count: usize) -> [Both; 2] {
    <[_; 2]>::from(cpu::sort(slots.ids(), count)).map(|positions| trial.positions(positions))
}

#[test]
fn product_gradient() {
    on_every_machine(|trial| {
        let (geometry, dtype) = (trial.geometry(), trial.one_of(&WIDE_FLOATS));
        let [src, upstream] = sizes(geometry).map(|len| trial.numbers(dtype, len));
        let [order, offsets] = sorted(trial, &trial.slots(geometry.rows, geometry.slots), geometry.slots);
        let sorted = Sorted { order: order.ids(), offsets: offsets.ids() };
        let expected = Host::made(dtype, sizes(geometry)[0], |out| {
            cpu::product_gradient(geometry, src.values(), upstream.values(), sorted, out);
        });
        let mut program = trial.program();
        let actual = program.product_gradient(geometry, [&src.tiles, &upstream.tiles], [&order.tiles, &offsets.tiles]);
        trial.assert_same(&actual.unwrap(), &expected);
    });
}

/// Random edges from the rows of `geometry` to its slots.
struct Graph {
    geometry: Geometry,
    heads: usize,
    edges: usize,
    ends: [Both; 2],
    /// The order, the offsets and the peers.
    sorted: [Both; 3],
    weights: Option<Both>,
}

impl Graph {
    fn new(trial: &Trial, dtype: Dtype) -> Self {
        let ([heads, rows, slots, width], edges) = ([3, 9, 9, 5].map(|most| 1 + trial.below(most)), trial.len(50));
        let ends = [rows, slots].map(|count| trial.slots(edges, count));
        let [order, offsets] = sorted(trial, &ends[1], slots);
        let peers = trial.positions(order.ids().iter().map(|&edge| ends[0].ids()[edge as usize]));
        let weights = (trial.below(3) > 0).then(|| trial.numbers(dtype, edges * heads));
        let geometry = Geometry { planes: 1, rows, slots, width: heads * width };
        Self { geometry, heads, edges, ends, sorted: [order, offsets, peers], weights }
    }

    fn on_host(&self) -> (Adjacency<'_>, Option<Weights<'_>>) {
        let [order, offsets, peers] = self.sorted.each_ref().map(Both::ids);
        let weights = self.weights.as_ref().map(|weights| Weights { values: weights.values(), heads: self.heads });
        (Adjacency { sorted: Sorted { order, offsets }, peers }, weights)
    }

    fn on_tiles(&self) -> ([&Tensor; 3], Option<&Tensor>) {
        (self.sorted.each_ref().map(|list| &list.tiles), self.weights.as_ref().map(|weights| &weights.tiles))
    }
}

#[test]
fn propagate() {
    for reduction in [Reduction::Sum, Reduction::Mean, Reduction::Min, Reduction::Max] {
        on_every_machine(|trial| {
            let dtype = trial.one_of(&FLOATS);
            let graph = Graph::new(trial, dtype);
            let spec =
                Spec { reduction, note: trial.one_of(&[Note::None, Note::Sharers]), ..Spec::sum(graph.geometry) };
            let [rows, slots] = sizes(graph.geometry);
            let (x, (incoming, weights)) = (trial.numbers(dtype, rows), graph.on_host());
            let [mut out, mut notes] = [dtype, Dtype::I32].map(|dtype| Host::zeros(dtype, slots));
            cpu::propagate(spec, x.values(), incoming, weights, out.room(), notes.room());
            let (incoming, weights) = graph.on_tiles();
            let actual = trial.program().propagate(spec, &x.tiles, incoming, weights).unwrap();
            assert_reduced(trial, actual, spec, [out, notes]);
        });
    }
}

#[test]
fn extremum_gradient() {
    on_every_machine(|trial| {
        let dtype = trial.one_of(&WIDE_FLOATS);
        let graph = Graph::new(trial, dtype);
        let [rows, slots] = sizes(graph.geometry);
        let tables = [slots, rows, rows].map(|len| trial.numbers(dtype, len));
        let (mut expected, (outgoing, weights)) = (Host::zeros(dtype, slots), graph.on_host());
        cpu::extremum_gradient(graph.geometry, tables.each_ref().map(Both::values), outgoing, weights, expected.room());
        let (tables, (outgoing, weights)) = (tables.each_ref().map(|table| &table.tiles), graph.on_tiles());
        let actual = trial.program().extremum_gradient(graph.geometry, tables, outgoing, weights).unwrap();
        trial.assert_same(&actual, &expected);
    });
}

#[test]
fn edge_dot() {
    on_every_machine(|trial| {
        let dtype = trial.one_of(&FLOATS);
        let Graph { geometry, heads, edges, ends, weights, .. } = Graph::new(trial, dtype);
        let ([rows, slots], shape) = (sizes(geometry), [heads, geometry.width / heads]);
        let [x, y, extrema] = [rows, slots, slots].map(|len| trial.numbers(dtype, len));
        let gate = weights.as_ref().map(|weights| EdgeGate { weights: weights.values(), extrema: extrema.values() });
        let expected = Host::made(dtype, edges * heads, |out| {
            cpu::edge_dot(shape, [x.values(), y.values()], ends.each_ref().map(Both::ids), gate, out);
        });
        let gate = weights.as_ref().map(|weights| [&weights.tiles, &extrema.tiles]);
        let actual = trial.program().edge_dot(shape, [&x.tiles, &y.tiles], [&ends[0].tiles, &ends[1].tiles], gate);
        trial.assert_same(&actual.unwrap(), &expected);
    });
}
