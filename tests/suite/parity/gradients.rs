//! Gradients against central finite differences, under both checkpointing strategies.

use std::sync::OnceLock;

use anyhow::Result;
use approx::assert_abs_diff_eq;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::prelude::*;
use burn_scatter_tests::reference::Random;

use crate::Suite;
use crate::skips::has;
use crate::support::{MESSAGE_REDUCTIONS, REDUCTIONS, floats, ids, read};

const SHAPE: [usize; 2] = [4, 2];
const LEN: usize = SHAPE[0] * SHAPE[1];
const INDEX: [usize; 4] = [2, 0, 2, 2];

type Operation = dyn Fn(Tensor<2>, Tensor<2>, &Device) -> Result<Tensor<2>> + Send + Sync;

pub fn add(suite: &mut Suite) {
    let mut add = |name: String, operation: Box<Operation>| {
        let expected = OnceLock::new();
        suite.test(format!("gradients::{}", name.to_lowercase()), move |_, device| {
            check(&*operation, expected.get_or_init(|| differentiate(&*operation)), device)
        });
    };
    let edges = |device: &Device| Edges::new(ids(&[1, 1, 3, 0], device), ids(&INDEX, device), 4);
    for reduce in REDUCTIONS {
        add(
            format!("scatter_{reduce:?}"),
            Box::new(move |a, b, on| Ok(scatter_reduce(a, 0, ids(&INDEX, on), 4, reduce)? * b)),
        );
        for role in [Base::Include, Base::Exclude] {
            let into = move |a, b, on: &Device| Ok(scatter_reduce_into(b, 0, ids(&INDEX, on), a, reduce, role)?);
            add(format!("scatter_{reduce:?}_{role:?}"), Box::new(into));
        }
    }
    for reduce in MESSAGE_REDUCTIONS {
        let weighted = move |a, b: Tensor<2>, on: &Device| {
            Ok(edges(on)?.propagate_weighted(a, b.sum_dim(1).reshape([4]), reduce)?)
        };
        add(format!("propagate_{reduce:?}"), Box::new(weighted));
    }
    type Statistic = fn(&Segments, Tensor<2>) -> burn_scatter::Result<Tensor<2>>;
    let statistics: [(&str, Statistic); 5] = [
        ("softmax", |slots, a| slots.softmax(a, 0)),
        ("log_softmax", |slots, a| slots.log_softmax(a, 0)),
        ("logsumexp", |slots, a| slots.select(slots.logsumexp(a, 0)?, 0)),
        ("var", |slots, a| slots.var(a, 0, 1)),
        ("std", |slots, a| slots.std(a, 0, 0)),
    ];
    for (name, statistic) in statistics {
        add(name.into(), Box::new(move |a, b, on| Ok(statistic(&Segments::new(ids(&INDEX, on), 4)?, a)? * b)));
    }
    let kinds = [
        ("decay_add", Accumulation::DecayAdd as fn(_) -> _),
        ("moving_average_square", Accumulation::MovingAverageSquare),
        ("infinity", Accumulation::Infinity),
        ("mean", Accumulation::Mean),
    ];
    for (name, kind) in kinds {
        let blended = move |mut a: Tensor<2>, b: Tensor<2>, _: &Device| {
            accumulate(&mut a, b.clone(), kind((b.mean() + 1.1).into()))?;
            Ok(a)
        };
        add(format!("accumulate_{name}"), Box::new(blended));
    }
    add("one_tensor_twice".into(), Box::new(|a, b, on| Ok(index_add(a.clone(), 0, ids(&INDEX, on), a, 1.5)? * b)));
    add("arg".into(), Box::new(|a, b, on| Ok(scatter_arg(a, 0, ids(&INDEX, on), 4, Extremum::Min)?.0 * b)));
    add("select".into(), Box::new(|a, b, on| Ok(index_select(a, 0, ids(&INDEX, on))? * b)));
    add("edge_dot".into(), Box::new(move |a, b, on| Ok(edges(on)?.edge_dot::<2, 1>(a, b)?.unsqueeze())));
    add("update_rows".into(), Box::new(|a, b, on| Ok(update_scalar_in_rows(a, ids(&[0, 1, 1, 0], on))? * b)));
    add(
        "select_rows".into(),
        Box::new(|a, b, on| Ok(select_scalar_from_rows(a * b, ids(&[0, 1, 1, 0], on))?.unsqueeze())),
    );
    add(
        "cross_entropy".into(),
        Box::new(|a, b, on| Ok(sparse_cross_entropy(a * b, ids(&[0, 1, 1, 0], on))?.unsqueeze())),
    );
}

/// No two values, or products of them, are within a step of a tie.
fn point() -> Vec<f64> {
    (0..2 * LEN).map(|at| (at * 7 % 16) as f64 * 0.11 - 0.8).collect()
}

fn inputs(point: &[f64], dtype: DType, device: &Device) -> [Tensor<2>; 2] {
    [0, LEN].map(|start| floats(point[start..][..LEN].to_vec(), SHAPE, dtype, device))
}

fn loss(operation: &Operation, [a, b]: [Tensor<2>; 2]) -> Result<Tensor<1>> {
    let device = a.device();
    // Checkpointing recomputes these cheap steps, where it would keep a leaf.
    let out = operation(a * 1.25, b + 0.03, &device)?;
    let upstream = Random::new(5).multiples(out.shape().num_elements(), 8, 0.25).into_iter().map(|value| value + 0.1);
    Ok((floats(upstream.collect(), out.dims(), out.dtype(), &device) * out).sum())
}

/// The loss at the point, and its slope along each element.
struct Expected {
    loss: f64,
    slopes: Vec<f64>,
}

/// On Flex in f64, once for all targets.
fn differentiate(operation: &Operation) -> Expected {
    const STEP: f64 = 1e-6;
    let nudged = |at: usize, by: f64| {
        let mut point = point();
        point[at] += by;
        read(loss(operation, inputs(&point, DType::F64, &Device::flex())).expect("Flex gives the reference"))[0]
    };
    let slopes: Vec<_> = (0..2 * LEN).map(|at| (nudged(at, STEP) - nudged(at, -STEP)) / (2.0 * STEP)).collect();
    assert!(slopes.iter().any(|slope| slope.abs() > 0.01));
    Expected { loss: nudged(0, 0.0), slopes }
}

fn check(operation: &Operation, expected: &Expected, device: &Device) -> Result<()> {
    let (dtype, epsilon) = if has(device, DType::F64) { (DType::F64, 1e-7) } else { (DType::F32, 1e-4) };
    let untracked = loss(operation, inputs(&point(), dtype, device))?;
    assert_abs_diff_eq!(read(untracked)[0], expected.loss, epsilon = epsilon);
    for device in [device.clone().autodiff(), device.clone().autodiff().gradient_checkpointing()] {
        for tracked in [[true, true], [true, false], [false, true]] {
            let [a, b] = inputs(&point(), dtype, &device);
            let leaves = [a.set_require_grad(tracked[0]), b.set_require_grad(tracked[1])];
            let gradients = loss(operation, leaves.clone())?.backward();
            for at in (0..2).filter(|&at| tracked[at]) {
                let actual = read(leaves[at].grad(&gradients).expect("a tracked input has a gradient"));
                assert_abs_diff_eq!(actual[..], expected.slopes[at * LEN..][..LEN], epsilon = epsilon);
            }
        }
    }
    Ok(())
}
