//! Our modules beside Burn's, and the gradients that pass through a ReLU's zeros.

use anyhow::Result;
use burn::module::Module;
use burn::nn as stock;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::dense::{Epilogue, linear};
use burn_scatter::dropout;
use burn_scatter::nn::{BatchNormConfig, DropoutConfig, LayerNormConfig, relu};
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;
use burn_store::{BurnpackStore, ModuleSnapshot};

use crate::support::{floats, lock_generators, panics, read};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(suite, dropout_follows_the_mode);
    suite.only(
        |target| target == Target::Flex,
        |suite| {
            tests!(
                suite,
                norms_compute_and_store_what_burns_do,
                skipping_zeros_changes_no_gradient,
                a_weight_that_is_not_finite_shows,
                a_row_s_product_keeps_its_bits_among_any_others
            )
        },
    );
}

fn sample<const D: usize>(seed: u64, shape: [usize; D], device: &Device) -> Tensor<D> {
    floats(Random::new(seed).multiples(shape.iter().product(), 1000, 1e-3), shape, DType::F32, device)
}

#[track_caller]
fn assert_near<const D: usize>(ours: Tensor<D>, expected: Tensor<D>, case: &str) {
    assert_eq!(ours.dims(), expected.dims(), "{case}");
    let (ours, expected) = (read(ours), read(expected));
    let largest = expected.iter().fold(1e-3, |largest, value| value.abs().max(largest));
    for (ours, expected) in ours.into_iter().zip(expected) {
        assert!((ours - expected).abs() <= 1e-4 * largest, "{case}: {ours} for {expected}");
    }
}

fn loaded<M: Module, N: Module>(mut module: M, from: &N) -> Result<M> {
    let mut store = BurnpackStore::from_bytes(None);
    from.save_into(&mut store)?;
    let outcome = module.load_from(&mut BurnpackStore::from_bytes(Some(store.get_bytes()?)))?;
    assert!(outcome.missing.is_empty() && outcome.unused.is_empty() && !outcome.applied.is_empty());
    Ok(module)
}

fn norms_compute_and_store_what_burns_do(_: Target, device: &Device) -> Result<()> {
    let device = &device.clone().autodiff();
    let (x, table) =
        (sample(1, [6, 4, 5], device), |seed, len| burn::module::Param::from_tensor(sample(seed, [len], device)));

    let config = stock::BatchNormConfig::new(4).with_epsilon(0.1).with_momentum(0.3);
    let theirs = stock::BatchNorm { gamma: table(2, 4), beta: table(3, 4), ..config.init(device) };
    let ours = loaded(BatchNormConfig::new(4).with_epsilon(0.1).with_momentum(0.3).init(device), &theirs)?;
    assert_near(ours.forward(x.clone()), theirs.forward(x.clone()), "a batch of rank 3");
    let rows = x.clone().reshape([30, 4]);
    assert_near(ours.forward(rows.clone()), theirs.forward(rows.clone()), "a batch of rows");
    let (rows, expected) = (rows.without_autodiff(), theirs.valid());
    assert_near(ours.valid().forward(rows.clone()), expected.forward(rows.clone()), "running statistics");
    let back = loaded(config.init(device), &ours.valid())?.valid();
    assert_near(back.forward(rows.clone()), expected.forward(rows), "ours, loaded into Burn's");
    panics(|| ours.forward(sample(1, [6, 5], device)), "`norm`");
    assert_eq!(ours.forward(Tensor::<3>::zeros([2, 4, 0], device)).dims(), [2, 4, 0]);
    assert_eq!(LayerNormConfig::new(5).init(device).forward(Tensor::<3>::zeros([2, 0, 5], device)).dims(), [2, 0, 5]);

    for bias in [true, false] {
        let mut theirs = stock::LayerNormConfig::new(5).with_epsilon(0.1).with_bias(bias).init(device);
        (theirs.gamma, theirs.beta) = (table(4, 5), bias.then(|| table(5, 5)));
        let ours = loaded(LayerNormConfig::new(5).with_epsilon(0.1).with_bias(bias).init(device), &theirs)?;
        assert_near(ours.forward(x.clone()), theirs.forward(x.clone()), "a layer's norm");
        assert_near(ours.forward_with(x.clone(), Epilogue::RELU), relu(theirs.forward(x.clone())), "with a ReLU");
    }
    Ok(())
}

fn dropout_follows_the_mode(_: Target, device: &Device) -> Result<()> {
    let (_turn, module) = (lock_generators(), DropoutConfig::new(0.5).init());
    let x = Tensor::<1>::ones([200], &device.clone().autodiff());
    device.seed(1);
    let expected = read(dropout(x.clone(), 0.5)?);
    device.seed(1);
    assert!(expected.contains(&0.0) && read(module.forward(x.clone())) == expected);
    assert_eq!(read(module.valid().forward(x.clone())), [1.0; 200]);
    assert_eq!(read(module.forward(x.without_autodiff())), [1.0; 200]);
    Ok(())
}

/// Large enough for every product to skip zeros.
const SHAPE: [usize; 2] = [600, 256];

/// Some of these discard the gradient at their zeros, and some only look as if they did.
fn skipping_zeros_changes_no_gradient(_: Target, device: &Device) -> Result<()> {
    type Hidden = fn(Tensor<2>) -> Result<Tensor<2>>;
    fn zeros_of(x: Tensor<2>) -> Tensor<2> {
        x.clone() - (x.clone() - relu(x)).detach()
    }
    let cases: [(&str, Hidden); 7] = [
        ("a ReLU", |x| Ok(relu(x))),
        ("a ReLU and dropout", |x| Ok(dropout(relu(x), 0.5)?)),
        ("the module after a ReLU", |x| Ok(DropoutConfig::new(0.5).init().forward(relu(x)))),
        ("a fused norm", |x| {
            let epilogue = Epilogue::RELU.with_dropout_of(&DropoutConfig::new(0.7).init());
            Ok(BatchNormConfig::new(SHAPE[1]).init(&x.device()).forward_with(x, epilogue))
        }),
        ("a fused product", |x| Ok(linear(x.clone(), Tensor::eye(SHAPE[1], &x.device()), None, Epilogue::RELU)?)),
        ("zeros that no ReLU made", |x| Ok(zeros_of(x))),
        ("dropout of such zeros", |x| Ok(DropoutConfig::new(0.5).init().forward(dropout(zeros_of(x), 0.5)?))),
    ];
    let (_turn, device) = (lock_generators(), &device.clone().autodiff());
    for (name, hidden) in cases {
        let run = |product: fn(Tensor<2>, Tensor<2>) -> Result<Tensor<2>>| -> Result<[Tensor<2>; 3]> {
            device.seed(3);
            let [x, weight] =
                [sample(1, SHAPE, device) - 0.7, sample(2, [SHAPE[1]; 2], device)].map(Tensor::require_grad);
            // The hidden layer has a second use, whose gradient is whole.
            let hidden = hidden(x.clone())?;
            let out = product(hidden.clone(), weight.clone())? + hidden;
            let gradients = (out.clone() * sample(3, SHAPE, device)).sum().backward();
            let [x, weight] = [x, weight].map(|input| input.grad(&gradients).expect("it is tracked"));
            Ok([out, x, weight])
        };
        let ours = run(|x, weight| Ok(linear(x, weight, None, Epilogue::NONE)?))?;
        let expected = run(|x, weight| Ok(x.matmul(weight)))?;
        ours.into_iter().zip(expected).for_each(|(ours, expected)| assert_near(ours, expected, name));
    }
    Ok(())
}

fn a_weight_that_is_not_finite_shows(_: Target, device: &Device) -> Result<()> {
    for value in [f32::INFINITY, f32::NAN] {
        let weight = sample(2, [SHAPE[1]; 2], device).slice_fill([7..8, 200..201], value);
        let out = linear(Tensor::zeros(SHAPE, device), weight, None, Epilogue::NONE)?;
        assert!(read(out).into_iter().enumerate().all(|(at, value)| value.is_nan() == (at % SHAPE[1] == 200)));
    }
    Ok(())
}

/// A prediction for one time must not change with the rows of later ones.
fn a_row_s_product_keeps_its_bits_among_any_others(_: Target, device: &Device) -> Result<()> {
    // The last three are shapes for which the dense product has loops of its own: 385 rows leave a run of one.
    for [rows, inputs, outputs] in [[600, 256, 256], [385, 600, 256], [300, 514, 64], [300, 4096, 1]] {
        let (x, weight) = (sample(1, [rows, inputs], device), sample(2, [inputs, outputs], device));
        let [among_zeros, among_values] = [0.0, 1.0].map(|others| {
            let x = x.clone().slice_fill([0..rows - 3, 0..inputs], others);
            linear(x, weight.clone(), None, Epilogue::NONE).map(|out| read(out.narrow(0, rows - 3, 3)))
        });
        assert!(among_zeros? == among_values?, "{rows} rows of {inputs} by {outputs}");
    }
    Ok(())
}
