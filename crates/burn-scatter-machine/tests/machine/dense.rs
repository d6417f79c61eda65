use std::cmp::Ordering;

use burn_scatter_machine::internal::{Class, Fold, Function, Operand, Strided};
use burn_scatter_machine::{Dtype, Machine, MachineSpec, Mapping};

use crate::support::{Host, Trial, machine, on_every_machine};

const TYPES: [Dtype; 4] = [Dtype::F32, Dtype::F64, Dtype::I32, Dtype::I64];

type Shape = [usize; 3];

fn shape(trial: &Trial) -> Shape {
    let mut shape = [trial.len(4), trial.len(7), trial.len(150)];
    shape.rotate_left(trial.below(3));
    shape
}

fn len(shape: Shape) -> usize {
    shape.iter().product()
}

fn positions([a, b, c]: Shape) -> impl Iterator<Item = Shape> {
    (0..a * b * c).map(move |at| [at / c / b, at / c % b, at % c])
}

/// A dim of length 1 is repeated.
fn offset(shape: Shape, position: Shape) -> usize {
    (0..3).fold(0, |offset, dim| offset * shape[dim] + position[dim] % shape[dim])
}

#[test]
fn functions_broadcast_their_operands() {
    let function = Function { class: Class::Arithmetic, float: |a, b, c| a * b + c, integer: |a, b, c| a * b + c };
    on_every_machine(|trial| {
        let (shape, dtype) = (shape(trial), trial.one_of(&[Dtype::F16, Dtype::Bf16, Dtype::F32, Dtype::I64]));
        let shapes = [0; 2].map(|_| shape.map(|len| trial.one_of(&[len, len, 1])));
        let tensors = shapes.map(|shape| trial.numbers(dtype, len(shape)));
        let [a, b] = [0, 1].map(|at| Operand::Tensor(tensors[at].shaped(&shapes[at])));
        let out = trial.program().elementwise(function, &[a, b, Operand::Number(3.0, 3)], &shape, dtype).unwrap();
        let [a, b] = tensors.map(|tensor| tensor.host.to_f64());
        let expected = positions(shape).map(|at| a[offset(shapes[0], at)] * b[offset(shapes[1], at)] + 3.0);
        trial.assert_same(&out, &Host::of(dtype, expected.collect()));
    });
}

#[test]
fn a_function_follows_its_input_and_exchanges_nothing() {
    let machine = machine(4, 64);
    let mapping = Mapping::explicit(1000, [(0..900, 3), (900..1000, 1)], machine.spec()).unwrap();
    let x = [Operand::Tensor(machine.zeros("x", &[1000], Dtype::F32, Some(&mapping)).unwrap())];
    let cycles = [Class::Arithmetic, Class::Scalar, Class::Routine].map(|class| {
        let out = machine.start("map", &[]).elementwise(Function { class, ..Function::COPY }, &x, &[1000], Dtype::F32);
        assert_eq!(out.unwrap().mapping(), &mapping);
        let call = machine.report().operations.pop().unwrap();
        assert_eq!((call.steps, call.exchanged_bytes), (1, 0));
        call.cycles.compute
    });
    assert!(cycles[0] < cycles[1] && cycles[1] < cycles[2], "{cycles:?}");
}

#[test]
fn folds_reduce_any_dim() {
    on_every_machine(|trial| {
        let (shape, dim, dtype) = (shape(trial).map(|len| len.max(1)), trial.below(3), trial.one_of(&TYPES));
        let (x, mut kept) = (trial.drawn(dtype, len(shape), &[-2.0, -1.0, -1.0, 0.0, 0.0, 1.0, 1.0, 1.0]), shape);
        kept[dim] = 1;
        let mut lanes = vec![Vec::new(); len(kept)];
        positions(shape).zip(x.host.to_f64()).for_each(|(at, value)| lanes[offset(kept, at)].push(value));
        let check = |fold, expected: fn(&Vec<f64>) -> f64| {
            let out = trial.program().fold(fold, &x.shaped(&shape), dim..dim + 1, dtype).unwrap();
            trial.assert_same(&out, &Host::of(dtype, lanes.iter().map(expected).collect()));
            out
        };
        check(Fold::Sum, |lane| lane.iter().sum());
        check(Fold::Mean, |lane| lane.iter().sum::<f64>() / lane.len() as f64);
        check(Fold::Product, |lane| lane.iter().product());
        let least = check(Fold::Extremum(Ordering::Less), |lane| lane.iter().copied().fold(f64::MAX, f64::min));
        let firsts = lanes.iter().map(|lane| lane.iter().position(|x| lane.iter().all(|y| x <= y)).unwrap() as f64);
        let located = trial.program().locate(&x.shaped(&shape), &least, dim, Dtype::I64).unwrap();
        trial.assert_same(&located, &Host::of(Dtype::I64, firsts.collect()));
    });
}

#[test]
fn scans_sum_along_any_dim() {
    on_every_machine(|trial| {
        let (shape, dim) = trial.one_of(&[(shape(trial), trial.below(3)), ([2, 2100, 1], 1)]);
        let (dtype, stride) = (trial.one_of(&TYPES), shape[dim + 1..].iter().product::<usize>());
        let x = trial.numbers(dtype, len(shape));
        let mut sums = x.host.to_f64();
        positions(shape).enumerate().filter(|(_, at)| at[dim] > 0).for_each(|(at, _)| sums[at] += sums[at - stride]);
        trial.assert_same(&trial.program().scan(&x.shaped(&shape), dim).unwrap(), &Host::of(dtype, sums));
    });
}

#[test]
fn a_long_sum_of_halves_is_rounded_once() {
    let machine = Machine::new(MachineSpec::GC200);
    let ones = machine.upload("ones", &[50_000], Dtype::F16, &[half::f16::ONE; 50_000]).unwrap();
    let mean = machine.start("mean", &[]).fold(Fold::Mean, &ones, 0..1, Dtype::F16).unwrap();
    assert_eq!(mean.read::<half::f16>(), [half::f16::ONE]);
}

#[test]
fn slices_and_transposes_are_read_and_written() {
    on_every_machine(|trial| {
        let (shape, dtype) = (shape(trial).map(|len| len.max(1)), trial.one_of(&TYPES));
        let (mut view, dim, step) = (Strided::whole(&shape), trial.below(3), trial.one_of(&[1, 1, 2, -1, -3]));
        let first = trial.below(shape[dim]);
        let room = if step > 0 { shape[dim] - first } else { first + 1 };
        view.narrow(dim, first, trial.len(room.div_ceil(isize::unsigned_abs(step))), step);
        view.dims.swap(trial.below(3), trial.below(3));
        let lens = [0, 1, 2].map(|dim| view.dims[dim].0);
        let source = |at: Shape| (0..3).fold(view.start as isize, |sum, dim| sum + at[dim] as isize * view.dims[dim].1);
        let mut numbers: Vec<_> = (0..len(shape)).map(|at| at as f64).collect();

        let x = trial.upload(Host::of(dtype, numbers.clone())).shaped(&shape);
        let read = trial.program().rearrange(&x, &view).unwrap();
        trial.assert_same(&read, &Host::of(dtype, positions(lens).map(|at| source(at) as f64).collect()));

        let values = trial.numbers(dtype, len(lens));
        positions(lens).zip(values.host.to_f64()).for_each(|(at, value)| numbers[source(at) as usize] = value);
        trial.assert_same(&trial.program().assign(x, &view, &values.tiles).unwrap(), &Host::of(dtype, numbers));
    });
}

#[test]
fn parts_are_joined_along_any_dim() {
    on_every_machine(|trial| {
        let (mut shapes, dim, dtype) = ([shape(trial); 3], trial.below(3), trial.one_of(&TYPES));
        shapes[1][dim] = trial.len(5);
        shapes[2][dim] += shapes[1][dim];
        let parts = [0, 1].map(|at| trial.numbers(dtype, len(shapes[at])));
        let out = trial.program().concatenate(&[0, 1].map(|at| parts[at].shaped(&shapes[at])), dim, &shapes[2]);
        let mut values = parts.map(|part| part.host.to_f64().into_iter());
        let expected = positions(shapes[2]).map(|at| values[usize::from(at[dim] >= shapes[0][dim])].next().unwrap());
        trial.assert_same(&out.unwrap(), &Host::of(dtype, expected.collect()));
    });
}
