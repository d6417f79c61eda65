use burn_scatter_core::{Reduction, Spec};
use burn_scatter_machine::{Dtype, Geometry, Lookup, Machine, MachineSpec, Operation, estimate};

fn run(lookup: Lookup, reduction: Reduction, [inputs, width, outputs]: [usize; 3]) -> Operation {
    let machine = Machine::new(MachineSpec::BOW);
    let zeros = |shape: &[usize], dtype| machine.zeros("input", shape, dtype, None).unwrap();
    let (input, mut program) = (zeros(&[inputs, width], Dtype::F32), machine.start("test", &[]));
    if lookup == Lookup::Gather {
        let geometry = Geometry { planes: 1, rows: outputs, slots: inputs, width };
        program.gather(geometry, &input, &zeros(&[outputs], Dtype::I32)).unwrap();
    } else {
        let spec = Spec { reduction, ..Spec::sum(Geometry { planes: 1, rows: inputs, slots: outputs, width }) };
        program.scatter(spec, &input, &zeros(&[inputs], Dtype::I32), None).unwrap();
    }
    drop(program);
    machine.report().operations.remove(0)
}

#[test]
fn an_estimate_is_what_running_reports() {
    for lookup in [Lookup::Gather, Lookup::ScatterAdd] {
        for shape in [[16, 16, 32], [100, 30, 5000], [4096, 128, 512], [2048, 32, 16384], [50_000, 1, 50_000]] {
            let (expected, ran) =
                (estimate(&MachineSpec::BOW, lookup, shape).unwrap(), run(lookup, Reduction::Sum, shape));
            assert!(ran.plan.ends_with(&expected.plan), "{ran:?} {expected:?}");
            assert_eq!(ran.cycles.sync, expected.cycles.sync);
            // The estimate does not know which bytes are on the right tile already.
            let ratio = ran.cycles.total() as f64 / expected.cycles.total() as f64;
            assert!((0.97..1.03).contains(&ratio), "{ran:?} {expected:?}");
        }
    }
}

#[test]
fn the_split_follows_the_shape() {
    let plan = |lookup, shape| estimate(&MachineSpec::BOW, lookup, shape).unwrap().plan;
    assert!(!plan(Lookup::Gather, [16, 16, 32768]).contains("rows"));
    assert!(plan(Lookup::Gather, [1_000_000, 4, 64]).contains("source rows"));
    assert!(plan(Lookup::ScatterAdd, [1_000_000, 4, 4]).contains("lookups"));
    assert!(!run(Lookup::ScatterAdd, Reduction::Assign, [20_000, 4, 4]).plan.contains("lookups"));
}
