//! The planned programs agree with the CPU kernels.

use burn_scatter_core::{Aux, Axis, Base, Gate, Reduction, Spec};
use burn_scatter_cpu::{self as cpu, Csr, EdgeGate, Sorted, Weights};
use burn_scatter_machine::{Dtype, Geometry, Tensor};

use crate::support::{Both, FLOATS, Host, Trial, WIDE_FLOATS, machine, on_every_machine};

const VALUES: [Dtype; 6] = [Dtype::F16, Dtype::Bf16, Dtype::F32, Dtype::F64, Dtype::I32, Dtype::I64];

fn sizes(geometry: Geometry) -> [usize; 2] {
    [geometry.rows, geometry.slots].map(|rows| geometry.planes * rows * geometry.width)
}

fn assert_reduced(trial: &Trial, (out, aux_values): (Tensor, Option<Tensor>), spec: Spec, expected: [Host; 2]) {
    trial.assert_same(&out, &expected[0]);
    assert_eq!(aux_values.is_none(), matches!(spec.aux, Aux::None));
    aux_values.iter().for_each(|aux_values| trial.assert_same(aux_values, &expected[1]));
}

#[test]
fn scatter() {
    use Reduction::*;
    for reduction in [Sum, Mean, Prod, Min, Max, Assign] {
        on_every_machine(|trial| {
            let (geometry, dtype) = (trial.geometry(), trial.one_of(&VALUES));
            let winner = Aux::Arg(Axis { len: geometry.rows as u32, stride: 1 });
            let aux = match reduction {
                Sum | Mean | Prod => trial.one_of(&[Aux::None, Aux::Count]),
                Min | Max => trial.one_of(&[Aux::None, Aux::Count, winner]),
                Assign => trial.one_of(&[Aux::None, winner]),
            };
            let base = match (reduction, aux) {
                (Min | Max, Aux::Arg(_)) => Base::None,
                _ => trial.one_of(&[Base::None, Base::Included, Base::Excluded]),
            };
            let scale = if reduction == Sum { trial.one_of(&[1.0, -2.0]) } else { 1.0 };
            let (spec, [rows, slots]) = (Spec { geometry, reduction, base, aux, scale }, sizes(geometry));
            let src = match aux {
                // The ties of a NaN are unspecified.
                Aux::Count => trial.numbers(dtype, rows),
                _ => trial.drawn(dtype, rows, &[[-1.0, 0.0, 1.0, 2.0].repeat(8), vec![f64::NAN]].concat()),
            };
            let (index, start) = (trial.slots(geometry.rows, geometry.slots), trial.numbers(dtype, slots));

            let (mut out, mut aux_values) = (start.host.clone(), Host::zeros(Dtype::I32, slots));
            cpu::reduce(spec, src.values(), index.ids(), None, out.out_buffer(), aux_values.out_buffer());
            let base = (base != Base::None).then(|| start.tiles.clone());
            let actual = trial.program().scatter(spec, &src.tiles, &index.tiles, base).unwrap();
            assert_reduced(trial, actual, spec, [out, aux_values]);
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
    /// The order, the offsets and the neighbours.
    sorted: [Both; 3],
    weights: Option<Both>,
}

impl Graph {
    fn new(trial: &Trial, dtype: Dtype) -> Self {
        let ([heads, rows, slots, width], edges) = ([3, 9, 9, 5].map(|most| 1 + trial.below(most)), trial.len(50));
        let ends = [rows, slots].map(|count| trial.slots(edges, count));
        let [order, offsets] = sorted(trial, &ends[1], slots);
        let neighbors = trial.positions(order.ids().iter().map(|&edge| ends[0].ids()[edge as usize]));
        let weights = (trial.below(3) > 0).then(|| trial.numbers(dtype, edges * heads));
        let geometry = Geometry { planes: 1, rows, slots, width: heads * width };
        Self { geometry, heads, edges, ends, sorted: [order, offsets, neighbors], weights }
    }

    fn on_host(&self) -> (Csr<'_>, Option<Weights<'_>>) {
        let [order, offsets, neighbors] = self.sorted.each_ref().map(Both::ids);
        let weights = self.weights.as_ref().map(|weights| Weights { values: weights.values(), heads: self.heads });
        (Csr { sorted: Sorted { order, offsets }, neighbors }, weights)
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
            let spec = Spec { reduction, aux: trial.one_of(&[Aux::None, Aux::Count]), ..Spec::sum(graph.geometry) };
            let [rows, slots] = sizes(graph.geometry);
            let (x, (incoming, weights)) = (trial.numbers(dtype, rows), graph.on_host());
            let [mut out, mut aux_values] = [dtype, Dtype::I32].map(|dtype| Host::zeros(dtype, slots));
            cpu::propagate(spec, x.values(), incoming, weights, out.out_buffer(), aux_values.out_buffer());
            let (incoming, weights) = graph.on_tiles();
            let actual = trial.program().propagate(spec, &x.tiles, incoming, weights).unwrap();
            assert_reduced(trial, actual, spec, [out, aux_values]);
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
        cpu::extremum_gradient(
            graph.geometry,
            tables.each_ref().map(Both::values),
            outgoing,
            weights,
            expected.out_buffer(),
        );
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
