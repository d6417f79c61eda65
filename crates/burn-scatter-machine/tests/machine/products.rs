use burn_scatter_machine::internal::{Factor, PRODUCT_RATES, priced_blockings};
use burn_scatter_machine::{Dtype, Machine, MachineSpec, Operation};

use crate::support::{FLOATS, Host, machine, on_every_machine};

fn run(machine: &Machine, extent @ [groups, rows, inner, columns]: [usize; 4], dtype: Dtype) -> Operation {
    let tensors = [rows, columns].map(|len| machine.zeros("factor", &[groups, len, inner], dtype, None).unwrap());
    let factors = tensors.each_ref().map(|tensor| Factor { tensor, is_transposed: false });
    machine.start("product", &[]).matmul(extent, factors, &[groups, rows, columns]).unwrap();
    machine.report().operations.pop().unwrap()
}

#[test]
fn every_split_gives_the_product() {
    on_every_machine(|trial| {
        let extent @ [groups, rows, inner, columns] = [trial.len(3), trial.len(12), trial.len(40), trial.len(9)];
        let (dtype, transposed) = (trial.one_of(&FLOATS), [0; 2].map(|_| trial.below(2) == 1));
        let both = [rows, columns].map(|len| trial.numbers(dtype, groups * len * inner));
        let factors = [0, 1].map(|at| Factor { tensor: &both[at].tiles, is_transposed: transposed[at] });
        let out = trial.program().matmul(extent, factors, &[groups, rows, columns]).unwrap();

        let values = both.map(|both| both.host.to_f64());
        let element = |side: usize, group: usize, [down, across]: [usize; 2], [height, width]: [usize; 2]| {
            let within = if transposed[side] { across * height + down } else { down * width + across };
            values[side][group * height * width + within]
        };
        let expected = (0..groups * rows * columns).map(|at| {
            let (group, row, column) = (at / columns / rows, at / columns % rows, at % columns);
            let term =
                |k| element(0, group, [row, k], [rows, inner]) * element(1, group, [k, column], [inner, columns]);
            (0..inner).map(term).sum()
        });
        trial.assert_same(&out, &Host::of(dtype, expected.collect()));
    });
}

#[test]
fn what_is_calibrated_is_what_running_reports() {
    for (spec, extent, dtype) in [
        (MachineSpec::GC200, [1, 200, 256, 10_000], Dtype::F16),
        (MachineSpec::GC2, [1, 1000, 512, 20_000], Dtype::F16),
        (MachineSpec::BOW, [8, 512, 2048, 64], Dtype::F32),
    ] {
        let plans = priced_blockings(&spec, extent, dtype).unwrap().into_iter();
        let cycles =
            plans.map(|(fabric, work)| (0..work.len()).fold(fabric, |sum, at| sum + work[at] * PRODUCT_RATES[at]));
        let ran = run(&Machine::new(spec).planning(), extent, dtype);
        // The estimate does not know which bytes are on the right tile already.
        let ratio = ran.cycles.total() as f64 / cycles.fold(f64::INFINITY, f64::min);
        assert!((0.97..1.03).contains(&ratio), "{ratio}: {ran:?}");
    }
}

#[test]
fn the_split_follows_the_shape_and_the_memory() {
    let planned = |extent, dtype| run(&Machine::new(MachineSpec::BOW).planning(), extent, dtype);
    assert!(planned([1, 16, 100_000, 16], Dtype::F32).plan.contains("inner"));
    assert!(!planned([1, 100_000, 16, 16], Dtype::F32).plan.contains("inner"));
    assert!(planned([1000, 16, 16, 16], Dtype::F32).plan.contains("groups"));
    let [half, single] = [Dtype::F16, Dtype::F32].map(|dtype| planned([1, 2048, 2048, 2048], dtype).cycles.total());
    assert!(half < single, "{half} {single}");

    let tight = machine(4, 16);
    assert!(run(&tight, [1, 64, 64, 64], Dtype::F32).plan.contains("passes"));
    assert!(tight.report().peak_bytes.iter().all(|bytes| (13 << 10..=16 << 10).contains(bytes)));
}
