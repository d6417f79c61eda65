use burn_scatter_core::Spec;
use burn_scatter_machine::internal::{Axes, Factor, Fold, Split, Strided};
use burn_scatter_machine::{Dtype, Geometry, Machine, MachineSpec, Result, Tensor};

use crate::support::machine;

/// A product, a gather, a scatter, a sort, a transpose and a sum.
fn layer(machine: &Machine, [nodes, width, edges]: [usize; 3]) -> Result<Tensor> {
    let x = machine.zeros("x", &[nodes, width], Dtype::F32, None)?;
    let (weight, index) = (
        machine.zeros("weight", &[width, width], Dtype::F32, None)?,
        machine.zeros("index", &[edges], Dtype::I32, None)?,
    );
    let factors = [&x, &weight].map(|tensor| Factor { tensor, is_transposed: false });
    let hidden = machine.start("product", &[]).matmul([1, nodes, width, width], factors, x.shape())?;
    let geometry = Geometry { planes: 1, rows: edges, slots: nodes, width };
    let messages = machine.start("gather", &[]).gather(geometry, &hidden, &index)?;
    let (sums, _) = machine.start("scatter", &[]).scatter(Spec::sum(geometry), &messages, &index, None)?;
    machine.start("sort", &[]).sort(&index, nodes)?;
    let mut turned = Strided::whole(sums.shape());
    turned.dims.reverse();
    let turned = machine.start("transpose", &[]).rearrange(&sums, &turned)?;
    machine.start("sum", &[]).fold(Fold::Sum, &turned, 0..2, Dtype::F32)
}

#[test]
fn planning_reports_what_computing_does() {
    for spec in [MachineSpec::BOW, MachineSpec::custom(5, 80).unwrap()] {
        let machines = [Machine::new(spec), Machine::new(spec).planning()];
        assert_eq!(
            machines.each_ref().map(|machine| layer(machine, [300, 24, 2000]).unwrap().has_values()),
            [true, false]
        );
        assert_eq!(machines[0].report(), machines[1].report());
    }
}

#[test]
fn a_plan_counts_the_passes_that_it_skips() {
    let geometry = Geometry { planes: 1, rows: 20_000, slots: 400, width: 12 };
    let [computed, planned] =
        [Machine::new(MachineSpec::BOW), Machine::new(MachineSpec::BOW).planning()].map(|machine| {
            let machine = machine.with_split(Split {
                parts: Axes { groups: 1, lookups: 7, sources: 3, targets: 3, columns: 4 },
                passes: 45,
            });
            let (table, index) = (
                machine.zeros("x", &[400, 12], Dtype::F32, None).unwrap(),
                machine.zeros("index", &[20_000], Dtype::I32, None).unwrap(),
            );
            let rows = machine.start("gather", &[&table]).gather(geometry, &table, &index).unwrap();
            machine.start("scatter", &[&rows]).scatter(Spec::sum(geometry), &rows, &index, None).unwrap();
            machine.report().operations
        });
    for (computed, planned) in computed.iter().zip(&planned) {
        assert!(computed.plan.ends_with("in 45 passes"), "{computed:?}");
        assert_eq!((planned.steps, planned.cycles.compute), (computed.steps, computed.cycles.compute));
        let ratio = planned.cycles.total() as f64 / computed.cycles.total() as f64;
        assert!((0.98..1.02).contains(&ratio), "{planned:?} {computed:?}");
    }
}

#[test]
fn a_plan_goes_on_after_an_overflow_and_says_what_to_shrink() {
    let (shape, planning) = ([300, 24, 20_000], machine(4, 64).planning());
    layer(&machine(4, 64), shape).unwrap_err();
    layer(&planning, shape).unwrap();
    let report = planning.report();
    assert!(report.overflow.is_some() && report.operations.iter().any(|operation| operation.name == "sum"));
    assert_eq!(report.advice.unwrap().shrink, "gather f32[20000, 24]");
}

#[test]
fn a_plan_needs_no_memory_for_its_floats() {
    let machine = Machine::new(MachineSpec::GC200).planning();
    assert!(!machine.zeros("a petabyte", &[1 << 24, 1 << 24], Dtype::F32, None).unwrap().has_values());
}
