//! The dense steps and their gradients, against their formulas in f64.

use std::f64::consts::FRAC_1_SQRT_2;

use anyhow::Result;
use burn::module::{Module, Param, RunningState};
use burn::nn::{BatchNorm, BatchNormConfig, DropoutConfig};
use burn::tensor::activation::log_softmax;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::dense::{Epilogue, activate, batch_norm, layer_norm, linear, linear_sum};
use burn_scatter::{Attention, Edges, dropout, sparse_cross_entropy};
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;

use crate::skips::has;
use crate::support::{float_dtypes, floats, ids, lock_generators, read, refuses};
use crate::{Suite, tests};

const EPSILON: f64 = 1e-5;

type Matrix = Tensor<2>;

/// A step and its formula. They take matrices, of which vectors have one row.
#[derive(Clone, Copy)]
struct Step {
    name: &'static str,
    /// From the rows, the inputs and the outputs.
    shapes: fn([usize; 3]) -> Vec<[usize; 2]>,
    run: fn(Vec<Matrix>, Epilogue) -> burn_scatter::Result<Matrix>,
    formula: fn(Vec<Matrix>) -> Matrix,
}

fn parts<const N: usize>(inputs: Vec<Matrix>) -> [Matrix; N] {
    inputs.try_into().expect("the step has that many inputs")
}

fn vector(row: Matrix) -> Tensor<1> {
    row.flatten(0, 1)
}

const STEPS: [Step; 5] = [
    Step {
        name: "activate",
        shapes: |[rows, width, _]| vec![[rows, width]],
        run: |mut inputs, epilogue| activate(inputs.remove(0), epilogue),
        formula: |mut inputs| inputs.remove(0),
    },
    Step {
        name: "linear",
        shapes: |[rows, inputs, outputs]| vec![[rows, inputs], [inputs, outputs], [1, outputs]],
        run: |inputs, epilogue| {
            let [x, weight, bias] = parts(inputs);
            linear(x, weight, Some(vector(bias)), epilogue)
        },
        formula: |inputs| {
            let [x, weight, bias] = parts(inputs);
            x.matmul(weight) + bias
        },
    },
    Step {
        name: "linear_sum",
        shapes: |[rows, inputs, outputs]| vec![[rows, inputs], [inputs, outputs], [rows, 3], [3, outputs]],
        run: |inputs, epilogue| {
            let [x, weight, y, other] = parts(inputs);
            linear_sum((x, weight), (y, other), None, epilogue)
        },
        formula: |inputs| {
            let [x, weight, y, other] = parts(inputs);
            x.matmul(weight) + y.matmul(other)
        },
    },
    Step {
        name: "batch_norm",
        shapes: |[rows, width, _]| vec![[rows, width], [1, width], [1, width]],
        run: |inputs, epilogue| {
            let [x, gamma, beta] = parts(inputs);
            batch_norm(x, &norm_of(vector(gamma), vector(beta)), epilogue)
        },
        formula: |inputs| normalized(inputs, 0),
    },
    Step {
        name: "layer_norm",
        shapes: |[rows, width, _]| vec![[rows, width], [1, width], [1, width]],
        run: |inputs, epilogue| {
            let [x, gamma, beta] = parts(inputs);
            layer_norm(x, vector(gamma), Some(vector(beta)), EPSILON, epilogue)
        },
        formula: |inputs| normalized(inputs, 1),
    },
];

/// An activation with its formula.
type Activation = (Epilogue, fn(Matrix) -> Matrix);

const NONE: Activation = (Epilogue::NONE, |x| x);
const RELU: Activation = (Epilogue::RELU, |x| where_not_positive(x.clone() * 0.0, x));
const ELU: Activation = (Epilogue::ELU, |x| where_not_positive(x.clone().clamp_max(0.0).exp() - 1.0, x));
const SMOOTH: [Activation; 3] = [
    (Epilogue::SILU, |x| x.clone() / ((-x).exp() + 1.0)),
    (Epilogue::GELU, |x| ((x.clone() * FRAC_1_SQRT_2).erf() + 1.0) * x * 0.5),
    (Epilogue::TANH, |x| 1.0 - ((x * 2.0).exp() + 1.0).recip() * 2.0),
];

/// Each with its probability of dropout.
const EPILOGUES: [(Activation, f64); 9] = [
    (NONE, 0.0),
    (NONE, 0.5),
    (RELU, 0.25),
    ((Epilogue::leaky_relu(0.25), |x| where_not_positive(x.clone() * 0.25, x)), 0.5),
    ((Epilogue::leaky_relu(-0.5), |x| where_not_positive(x.clone() * -0.5, x)), 0.5),
    (ELU, 0.5),
    (SMOOTH[0], 0.5),
    (SMOOTH[1], 0.0),
    (SMOOTH[2], 0.25),
];

fn where_not_positive(below: Matrix, x: Matrix) -> Matrix {
    x.clone().mask_where(x.lower_equal_elem(0.0), below)
}

pub fn add(suite: &mut Suite) {
    for step in STEPS {
        suite.test(format!("dense::{}_with_each_epilogue", step.name), move |_, device| {
            EPILOGUES.into_iter().try_for_each(|epilogue| check(step, [7, 5, 3], DType::F32, epilogue, device))
        });
        suite.test(format!("dense::{}_in_each_dtype", step.name), move |_, device| {
            float_dtypes(device).into_iter().try_for_each(|dtype| check(step, [9, 6, 4], dtype, (ELU, 0.5), device))
        });
        // Several runs of rows, a weight of several bands, and a square weight, which allows work in place.
        suite.test(format!("dense::{}_in_several_tasks", step.name), move |target, device| {
            let large = [[1_100, 33, 33], [1_030, 260, 17], [130, 68, 132]];
            let large = large.into_iter().filter(|_| matches!(target, Target::Flex | Target::Wgpu));
            let mut sizes = large.chain([[70, 17, 17], [2, 1, 1]]);
            sizes.try_for_each(|sizes| check(step, sizes, DType::F32, (RELU, 0.5), device))
        });
    }
    suite.only(|target| matches!(target, Target::Flex | Target::Wgpu), |suite| tests!(suite, long_sums_are_whole));
    tests!(
        suite,
        smooth_activations_keep_their_digits_at_any_size,
        activations_keep_nan,
        a_product_keeps_every_digit,
        batch_norm_keeps_burns_running_statistics,
        a_large_mean_costs_no_digits,
        the_loss_follows_its_formula,
        nothing_is_dropped_without_autodiff,
        an_evaluated_model_drops_nothing_for_an_input_with_a_gradient,
        a_running_variance_may_pass_the_range_of_f16,
        no_rows_give_no_rows,
        misfits_are_refused,
    );
}

fn norm_of(gamma: Tensor<1>, beta: Tensor<1>) -> BatchNorm {
    let mut norm = BatchNormConfig::new(gamma.dims()[0]).with_epsilon(EPSILON).init(&gamma.device());
    let zeros = gamma.zeros_like().detach();
    (norm.running_mean, norm.running_var) = (RunningState::new(zeros.clone()), RunningState::new(zeros + 1.0));
    (norm.gamma, norm.beta) = (Param::initialized(norm.gamma.id, gamma), Param::initialized(norm.beta.id, beta));
    norm
}

fn normalized(inputs: Vec<Matrix>, dim: usize) -> Matrix {
    let [x, gamma, beta] = parts(inputs);
    let mean = |x: Matrix| (x.clone() * (1.0 / x.dims()[dim] as f64)).sum_dim(dim);
    let centred = x.clone() - mean(x);
    centred.clone() * ((mean(centred.clone() * centred) + EPSILON).log() * -0.5).exp() * gamma + beta
}

/// Values that every dtype holds exactly.
fn sample(seed: usize, shape: [usize; 2], dtype: DType, device: &Device) -> Matrix {
    floats(Random::new(seed as u64 + 1).multiples(shape[0] * shape[1], 100, 1.0 / 64.0), shape, dtype, device)
}

/// The output, and the gradient of each input. `run` gets inputs that nothing else holds.
pub fn with_gradients(
    shapes: &[[usize; 2]],
    dtype: DType,
    device: &Device,
    run: impl FnOnce(Vec<Matrix>) -> burn_scatter::Result<Matrix>,
) -> Result<Vec<Vec<f64>>> {
    let device = device.clone().autodiff();
    let leaves = shapes.iter().enumerate().map(|(seed, &shape)| sample(seed, shape, dtype, &device).require_grad());
    let leaves: Vec<_> = leaves.collect();
    let out = run(leaves.iter().map(|leaf| leaf.clone() * 1.0).collect())?;
    assert_eq!(out.dtype(), dtype);
    let gradients = (out.clone() * sample(9, out.dims(), dtype, &device)).sum().backward();
    let gradients = leaves.iter().map(|leaf| leaf.grad(&gradients).expect("every input gets a gradient"));
    Ok([out].into_iter().chain(gradients).map(read).collect())
}

fn check(step: Step, sizes: [usize; 3], dtype: DType, epilogue: (Activation, f64), device: &Device) -> Result<()> {
    let (shapes, ((epilogue, formula), probability)) = ((step.shapes)(sizes), epilogue);
    let _turn = lock_generators();
    device.seed(3);
    let ours = with_gradients(&shapes, dtype, device, |inputs| (step.run)(inputs, epilogue.with_dropout(probability)))?;
    let expected = with_gradients(&shapes, DType::F64, &Device::flex(), |inputs| {
        let x = (step.formula)(inputs);
        device.seed(3);
        let mask = read(dropout(Tensor::<2>::ones(x.dims(), (device, dtype)), probability)?);
        let mask = floats(mask, x.dims(), DType::F64, &x.device());
        Ok(formula(x) * mask)
    })?;
    assert_near(&ours, &expected, dtype, &format!("{sizes:?}, {epilogue:?}"));
    Ok(())
}

/// Sums cancel, so the error follows the largest element. That would hide the small ones of a half type, which are held
/// to their own size and the mean: a dense step rounds its terms too, and those are of about the mean's size.
#[track_caller]
pub fn assert_near(ours: &[Vec<f64>], expected: &[Vec<f64>], dtype: DType, case: &str) {
    let tolerance = match dtype {
        DType::F64 => 1e-12,
        DType::F32 => 4e-6,
        DType::F16 => 4e-3,
        _ => 3e-2,
    };
    for (number, (ours, expected)) in ours.iter().zip(expected).enumerate() {
        assert_eq!(ours.len(), expected.len());
        let largest = expected.iter().fold(1.0, |largest, value| value.abs().max(largest));
        let mean = expected.iter().map(|value| value.abs()).sum::<f64>() / expected.len() as f64;
        for (at, (ours, expected)) in ours.iter().zip(expected).enumerate() {
            let bound = tolerance * if dtype.size() == 2 { (expected.abs() + mean) / 2.0 } else { largest };
            assert!((ours - expected).abs() <= bound, "{dtype:?}, {case}: {ours}, not {expected}, at {number}[{at}]");
        }
    }
}

/// A tiny probability of dropout makes a GPU take its kernel in place of the steps.
fn smooth_activations_keep_their_digits_at_any_size(_: Target, device: &Device) -> Result<()> {
    let x = [0.0, 2f64.powi(-20), -0.0078125, 0.015625, 0.125, -0.1875, 0.5, -1.0, 2.5, -4.0, 6.0, -12.0, 30.0];
    let run = |x: &[f64], dtype, device: &Device, activation: &dyn Fn(Matrix) -> Matrix| {
        let x = floats(x.to_vec(), [1, x.len()], dtype, &device.clone().autodiff()).require_grad();
        let out = activation(x.clone());
        [read(out.clone()), read(x.grad(&out.backward()).expect("x is tracked"))]
    };
    let _turn = lock_generators();
    for (dtype, (epilogue, formula)) in float_dtypes(device).into_iter().flat_map(|dtype| SMOOTH.map(|it| (dtype, it)))
    {
        for probability in [0.0, 1e-300] {
            let ours = |x: &[f64]| run(x, dtype, device, &|x| activate(x, epilogue.with_dropout(probability)).unwrap());
            let case = format!("{epilogue:?} in {dtype:?}");
            for (at, (ours, expected)) in
                ours(&x).concat().into_iter().zip(run(&x, DType::F64, &Device::flex(), &formula).concat()).enumerate()
            {
                assert_near(&[vec![ours, 0.25]], &[vec![expected, 0.25]], dtype, &format!("{case}, at {at}"));
            }
            let [values, slopes] = ours(&[f64::NEG_INFINITY, -60_000.0, 4096.0, f64::INFINITY]);
            match epilogue == Epilogue::TANH {
                true => assert_eq!([values, slopes], [[-1.0, -1.0, 1.0, 1.0], [0.0; 4]], "{case}"),
                false => {
                    assert_eq!([values, slopes], [[0.0, 0.0, 4096.0, f64::INFINITY], [0.0, 0.0, 1.0, 1.0]], "{case}")
                }
            }
            assert!(ours(&[f64::NAN])[0][0].is_nan(), "{case}");
        }
    }
    Ok(())
}

/// Otherwise a model that has diverged would give a finite loss.
fn activations_keep_nan(_: Target, device: &Device) -> Result<()> {
    let _turn = lock_generators();
    for (dtype, ((epilogue, _), _)) in
        float_dtypes(device).into_iter().flat_map(|dtype| EPILOGUES.map(|it| (dtype, it)))
    {
        for probability in [0.0, 1e-300] {
            let x = floats(vec![f64::NAN; 4], [1, 4], dtype, &device.clone().autodiff());
            let out = read(activate(x, epilogue.with_dropout(probability))?);
            assert!(
                out.iter().all(|value| value.is_nan()),
                "{epilogue:?} in {dtype:?}, dropout {probability:e}: {out:?}"
            );
        }
    }
    Ok(())
}

/// CUDA's matrix units keep 11 bits of an f32. The factors here have 24, and are transposed, padded and repeated.
fn a_product_keeps_every_digit(_: Target, device: &Device) -> Result<()> {
    let product = |dtype, device: &Device| {
        with_gradients(&[[48, 40], [48, 40], [1, 32]], dtype, device, |inputs| {
            let [x, weight, row] = parts(inputs).map(|input| input * 0.7);
            let (x, weight) = (x.transpose(), weight.narrow(1, 0, 32));
            linear_sum((x, weight.clone()), (row.expand([40, 32]), weight.narrow(0, 0, 32)), None, Epilogue::NONE)
        })
    };
    assert_near(&product(DType::F32, device)?, &product(DType::F64, &Device::flex())?, DType::F32, "a product");
    Ok(())
}

/// They are longer than the software adapter lets one thread loop, and exact in any order.
fn long_sums_are_whole(_: Target, device: &Device) -> Result<()> {
    const LONG: usize = 70_000;
    let device = device.clone().autodiff();
    for dtype in [DType::F32, DType::F64].into_iter().filter(|&dtype| has(&device, dtype)) {
        let ones = |shape: [usize; 2]| floats(vec![1.0; shape[0] * shape[1]], shape, dtype, &device).require_grad();
        assert_eq!(read(linear(ones([1, LONG]), ones([LONG, 2]), None, Epilogue::NONE)?), [LONG as f64; 2]);
        let (weight, bias) = (ones([2, 3]), ones([1, 3]));
        let gradients = linear(ones([LONG, 2]), weight.clone(), Some(vector(bias.clone())), Epilogue::NONE)?.backward();
        assert_eq!(read(weight.grad(&gradients).unwrap()), [LONG as f64; 6]);
        assert_eq!(read(bias.grad(&gradients).unwrap()), [LONG as f64; 3]);

        let signs = Vec::from_iter((0..LONG).map(|row| if row < LONG / 2 { -1.0 } else { 1.0 }));
        let norm = norm_of(vector(ones([1, 1])), vector(ones([1, 1])));
        let out = batch_norm(floats(signs.clone(), [LONG, 1], dtype, &device), &norm, Epilogue::NONE)?;
        let expected = signs.iter().map(|sign| sign / (1.0 + EPSILON).sqrt() + 1.0).collect();
        assert_near(&[read(out)], &[expected], dtype, "a long batch");
    }
    Ok(())
}

fn batch_norm_keeps_burns_running_statistics(_: Target, device: &Device) -> Result<()> {
    let outputs = |device: &Device, run: fn(Matrix, &BatchNorm) -> Matrix| {
        let training = device.clone().autodiff();
        let norm = BatchNormConfig::new(5).init(&training);
        let trained = [0, 1].map(|seed| read(run(sample(seed, [8, 5], DType::F32, &training) + 3.0, &norm)));
        // Burn's frozen layer lags by one update until `valid` has been called.
        let valid = read(run(sample(2, [8, 5], DType::F32, device), &norm.valid()));
        [trained, [valid, read(run(sample(3, [8, 5], DType::F32, &training), &norm.freeze()))]].concat()
    };
    let ours = outputs(device, |x, norm| batch_norm(x, norm, Epilogue::NONE).unwrap());
    assert_near(&ours, &outputs(&Device::flex(), |x, norm| norm.forward(x)), DType::F32, "running statistics");
    Ok(())
}

fn a_large_mean_costs_no_digits(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    let values = (0..64).map(|at| 10_000.0 + f64::from((at / 8 + at) % 2 * 2 - 1));
    let (x, ones) = (floats(values.collect(), [8, 8], DType::F32, &device), Tensor::ones([8], &device));
    let expected = [read(x.clone() - 10_000.0).iter().map(|sign| sign / (1.0 + EPSILON).sqrt()).collect()];
    let by_column = batch_norm(x.clone(), &BatchNormConfig::new(8).init(&device), Epilogue::NONE)?;
    for out in [by_column, layer_norm(x, ones, None, EPSILON, Epilogue::NONE)?] {
        assert_near(&[read(out)], &expected, DType::F32, "a mean of 10,000");
    }
    Ok(())
}

fn the_loss_follows_its_formula(_: Target, device: &Device) -> Result<()> {
    for [rows, classes] in [[5, 3], [2_000, 40]] {
        let labels = Random::new(4).slots(rows, classes, 1);
        let ours = with_gradients(&[[rows, classes]], DType::F32, device, |mut inputs| {
            Ok(sparse_cross_entropy(inputs.remove(0) * 20.0, ids(&labels, device))?.unsqueeze())
        })?;
        let expected = with_gradients(&[[rows, classes]], DType::F64, &Device::flex(), |mut inputs| {
            let shares = (0..rows * classes).map(|at| f64::from(labels[at / classes] == at % classes) / rows as f64);
            let shares = floats(shares.collect(), [rows, classes], DType::F64, &inputs[0].device());
            Ok(-(log_softmax(inputs.remove(0) * 20.0, 1) * shares).sum().unsqueeze())
        })?;
        assert_near(&ours, &expected, DType::F32, "the loss");
    }
    Ok(())
}

fn nothing_is_dropped_without_autodiff(_: Target, device: &Device) -> Result<()> {
    let x = Tensor::<1>::from_data([-1.0, 2.0, f32::INFINITY], device);
    assert_eq!(read(activate(x, Epilogue::RELU.with_dropout(1.0))?), [0.0, 2.0, f64::INFINITY]);
    Ok(())
}

fn an_evaluated_model_drops_nothing_for_an_input_with_a_gradient(_: Target, device: &Device) -> Result<()> {
    let on = &device.clone().autodiff();
    let (x, norm) =
        (Tensor::<2>::ones([2, 1], on).require_grad(), BatchNormConfig::new(1).with_epsilon(1e-20).init(on));
    let edges = Edges::new(ids(&[0, 1], device), ids(&[0, 1], device), 2)?;
    let attend = |options| {
        let rows = || x.clone().unsqueeze_dim(2);
        edges.attend(rows(), rows(), rows(), options).map(|out| out.squeeze_dim(2))
    };
    // Of ones, each gives ones in evaluation. In training it drops or doubles them.
    let outputs = |one: Matrix, norm: &BatchNorm, module| -> Result<Vec<Vec<f64>>> {
        let half = Epilogue::RELU.with_dropout(0.5);
        let outs = [
            batch_norm(x.clone(), norm, half)?,
            layer_norm(x.clone(), vector(one.clone()), Some(vector(one.clone())), EPSILON, half)?,
            linear(x.clone(), one.clone(), None, half)?,
            activate(x.clone(), Epilogue::RELU.with_dropout_of(&module))?,
            attend(Attention::additive(one, 0.2).with_dropout(0.5))?,
            attend(Attention::dot(1.0).with_dropout_of(&module))?,
        ];
        Ok(outs.map(read).into())
    };
    let (module, _turn) = (DropoutConfig::new(0.5).init(), lock_generators());
    assert_eq!(outputs(Tensor::ones([1, 1], device), &norm.valid(), module.valid())?, [[1.0; 2]; 6]);
    let of_module = Epilogue::NONE.with_dropout_of(&module);
    assert!(!read(linear(x.clone(), Tensor::ones([1, 1], device), None, of_module)?).contains(&1.0));
    // Frozen weights are still those of a model in training.
    let in_training = outputs(Tensor::ones([1, 1], on), &norm.freeze(), module)?.concat();
    assert!(in_training.iter().all(|value| [0.0, 2.0].contains(value)), "{in_training:?}");
    Ok(())
}

fn a_running_variance_may_pass_the_range_of_f16(_: Target, device: &Device) -> Result<()> {
    if !has(device, DType::F16) {
        return Ok(());
    }
    let of = |values: &[f64]| floats(values.into(), [values.len(), 1], DType::F16, &device.clone().autodiff());
    let norm = norm_of(vector(of(&[1.0])), vector(of(&[0.0])));
    for (batches, variance) in [(1, 9_000.9), (29, 90_000.0 - 89_999.0 * 0.9f64.powi(30))] {
        for _ in 0..batches {
            assert_eq!(read(batch_norm(of(&[-300.0, 300.0]), &norm, Epilogue::NONE)?), [-1.0, 1.0]);
        }
        assert_near(&[read(norm.valid().running_var.value())], &[vec![variance]], DType::F32, "the variance");
        let out = batch_norm(of(&[300.0]).without_autodiff(), &norm.valid(), Epilogue::NONE)?;
        assert_near(&[read(out)], &[vec![300.0 / variance.sqrt()]], DType::F16, "evaluation");
    }
    Ok(())
}

fn no_rows_give_no_rows(_: Target, device: &Device) -> Result<()> {
    for step in STEPS {
        let inputs = (step.shapes)([0, 4, 4]).into_iter().map(|shape| Tensor::ones(shape, device));
        assert_eq!((step.run)(inputs.collect(), Epilogue::RELU)?.dims(), [0, 4], "{}", step.name);
    }
    let no_inputs = [Tensor::ones([2, 0], device), Tensor::ones([0, 1], device), Tensor::ones([1, 1], device)];
    assert_eq!(read((STEPS[1].run)(no_inputs.into(), Epilogue::NONE)?), [1.0, 1.0]);
    Ok(())
}

fn misfits_are_refused(_: Target, device: &Device) -> Result<()> {
    let (ones, none) = (|rows, columns| Tensor::<2>::ones([rows, columns], device), Epilogue::NONE);
    refuses(linear(ones(2, 3), ones(4, 5), None, none), "`weight`");
    refuses(linear(ones(2, 3), ones(3, 5), Some(vector(ones(1, 1))), none), "`bias`");
    refuses(linear_sum((ones(2, 3), ones(3, 5)), (ones(1, 3), ones(3, 5)), None, none), "`second.0`");
    refuses(linear_sum((ones(2, 3), ones(3, 5)), (ones(2, 3), ones(3, 1)), None, none), "`second.1`");
    refuses(batch_norm(ones(2, 3), &BatchNormConfig::new(1).init(device), none), "`norm`");
    refuses(layer_norm(ones(2, 3), vector(ones(1, 1)), None, EPSILON, none), "`gamma`");
    refuses(layer_norm(ones(2, 3), vector(ones(1, 3)), None, 0.0, none), "`epsilon`");
    refuses(activate(ones(2, 3), none.with_dropout(1.5)), "`epilogue`");
    if has(device, DType::F64) {
        refuses(linear(ones(2, 3), ones(3, 5).cast(DType::F64), None, none), "`weight`");
    }
    Ok(())
}
