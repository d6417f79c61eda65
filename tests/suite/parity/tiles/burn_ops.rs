//! Burn's own operations run on the tiles, and give what Flex gives.

use anyhow::Result;
use burn::backend::flex::FlexDevice;
use burn::backend::{Backend, Flex, TensorData, read_sync};
use burn::nn::{BatchNormConfig, LayerNormConfig};
use burn::tensor::IndexingUpdateOp::Add;
use burn::tensor::activation::*;
use burn::tensor::module::{embedding, linear};
use burn::tensor::{DType, Device, Int, Tensor, s};
use burn_scatter_tests::reference::Random;
use burn_scatter_tile::{MachineSpec, Report, TileBackend, TileServer, Tiles};
use libtest_mimic::Trial;

use super::{randomly_mapped, trial};
use crate::support::{floats, ids, read};

const SHAPE: [usize; 3] = [3, 70, 5];

type Floats = Tensor<3>;
type Integers = Tensor<3, Int>;
type Table<T> = Vec<(&'static str, fn(T, T) -> T)>;

/// Each expression, with its text.
macro_rules! table {
    ($kind:ty, |$x:ident, $y:ident| $($expression:expr),* $(,)?) => {
        [$((stringify!($expression), (|$x, $y| { let _ = (&$x, &$y); $expression }) as fn($kind, $kind) -> $kind)),*]
    };
}

fn positions(shape: [usize; 3], end: usize, like: &Floats) -> Integers {
    ids(&Random::new(3).slots(shape.iter().product(), end, 0), &like.device()).reshape(shape)
}

fn some_rows(like: &Floats) -> Tensor<1, Int> {
    ids(&[69, 0, 7, 7, 31], &like.device())
}

/// Of two tensors between -2 and 2, with ties and zeros.
fn differentiable() -> Table<Floats> {
    table![
        Floats,
        |x, y| x * y.clone() + y - 0.5,
        x / (y.abs() + 1.0) / 3.0,
        x.slice(s![.., 0..1, ..]) * y.slice(s![0..1, .., 2..3]),
        -x.exp() + (y + 3.0).log(),
        (x + 3.0).sqrt().recip() + (y + 3.0).log1p(),
        x.sin() + y.cos().tanh(),
        (x * 0.4).tan() + y.erf(),
        x.sinh().asinh() + y.cosh(),
        (x * 0.4).asin() + (y * 0.4).acos(),
        (x * 0.4).atanh() + (y + 4.0).acosh().atan(),
        x.atan2(y + 3.0),
        (x + 3.0).powf(y.clone()) + y.powi_scalar(3),
        (x + 3.0).powf_scalar(1.5),
        x.clamp(-0.5, 1.0) + y.clone().clamp_min(0.25) + y.clamp_max(0.25),
        x.clone().mask_where(x.greater(y.clone()), y),
        x.clone().mask_fill(x.lower_equal_elem(0.0).bool_or(y.equal_elem(1.0)).bool_not(), 7.0),
        relu(x) + leaky_relu(y, 0.2),
        sigmoid(x) + log_sigmoid(y),
        hard_sigmoid(x, 0.3, 0.45) + y.cumsum(1),
        softmax(x, 1) * y.clone() + log_softmax(y.clone(), 2) + softmin(y, 0),
        x.sum_dim(1) + y.mean_dim(0),
        x.sum_dims(&[0, 2]) + y.mean().unsqueeze(),
        x.max_dim(1) + y.min_dim(2),
        x.swap_dims(0, 2).flip([1]) + y.permute([2, 1, 0]),
        x.slice(s![1.., 3..60;4, ..;-2]),
        x.slice_assign(s![.., 10..20, 1..3], y.slice(s![.., 0..10, 0..2])),
        Tensor::cat(vec![x.clone(), y, x.slice(s![.., 0..3])], 1),
        x.slice(s![.., 0..1]).expand([3, 9, 5]).repeat_dim(2, 2),
        x.matmul(y.swap_dims(1, 2)),
        x.swap_dims(1, 2).matmul(y.slice(s![0..1])),
        x.slice(s![0..1]).matmul(y.slice(s![.., 0..5])),
        linear(x, y.clone().slice(s![0, 0..5]).reshape([5, 5]), Some(y.slice(s![1, 0]).reshape([5]))),
        x.select(1, some_rows(&y)),
        x.select_assign(1, some_rows(&y), y.slice(s![.., 0..5]), Add),
        x.gather(1, positions([3, 9, 5], 70, &y)),
        x.scatter(2, positions(SHAPE, 5, &y), y, Add),
        embedding(x.reshape([210, 5]), positions([1, 4, 80], 210, &y).reshape([4, 80])),
        LayerNormConfig::new(5).init(&x.device()).forward(x) * y,
    ]
    .into()
}

fn of_floats() -> Table<Floats> {
    table![
        Floats,
        |x, y| x.clone().round() + x.floor() * y.clone().ceil() + y.trunc(),
        x.clone().sign() + x.remainder(y.abs() + 0.5),
        x.clone().remainder_scalar(-0.75) + x.int().float(),
        (x.clone() / y.clone()).is_nan().float() + (x / y).is_inf().float() * 2.0,
        x.clone().greater_equal(y.clone()).bool_xor(x.clone().not_equal(y.clone())).bool_and(x.lower(y)).float(),
        (x * 0.1).cast(DType::F16).cast(DType::F32) + (y * 0.1).cast(DType::BF16).cast(DType::F32),
        x.cast(DType::F16).matmul(y.cast(DType::F16).swap_dims(1, 2)).cast(DType::F32),
        (x.argmax(1) + y.argmin(1) * 100).float(),
        x.min_dim_with_indices(2).1.float() + y.max_dim_with_indices(2).0,
        x.prod_dim(2) + y.max_abs_dim(0),
        (x.clone().max() + x.min() * 3.0 + y.clone().sum() + y.max_abs()).unsqueeze(),
        x.greater_elem(1.0).any_dim(2).float() + y.greater_elem(-1.5).all_dim(2).float() * 2.0,
        (x.greater_elem(9.0).any().float() + y.greater_elem(-9.0).all().float() * 2.0).unsqueeze(),
        x.unfold::<4, _>(1, 4, 3).flatten(2, 3),
        prelu(x, y.slice(s![0, .., 0]).reshape([70])),
        BatchNormConfig::new(70).init(&x.device()).forward(x),
        x.ones_like() + x.zeros_like() + y.full_like(2.5),
    ]
    .into()
}

fn of_integers() -> Table<Integers> {
    table![
        Integers,
        |x, y| x * y.clone() - y.abs() + 3,
        x.clone() / (y.abs() + 1) + x / -3,
        x.clone().remainder(y * 2 + 1) + x.remainder_scalar(3),
        x.clone().sign() - x.powi_scalar(3) + y.clamp(-2, 3),
        x.clone().bitwise_and(y.clone()).bitwise_or_scalar(2).bitwise_xor(y.bitwise_not()) + x,
        x.clone().bitwise_left_shift(y.abs()) + x.bitwise_right_shift_scalar(1),
        x.sum_dim(1) + y.mean_dim(1),
        x.max_dim(0) + y.cumsum(1),
        x.argmin(0),
        x.clone().mask_fill(x.equal(y), -9),
        x.select(1, ids(&[3, 3, 69], &y.device())).flip([0]),
    ]
    .into()
}

/// Burn's fusion takes these apart before a server sees them, so they are called on the backend.
fn modules<B: Backend>(device: &B::Device) -> Vec<(&'static str, Vec<f64>)> {
    let tensor = |seed, shape: &[usize]| {
        let values = Random::new(seed).multiples(shape.iter().product(), 8, 0.25);
        B::float_from_data(TensorData::new(values, shape.to_vec()).convert::<f32>(), device)
    };
    let (x, y, weight) = (|| tensor(1, &SHAPE), || tensor(2, &SHAPE), || tensor(3, &[5, 5]));
    let (row, channels) = (|seed| tensor(seed, &[5]), |seed| tensor(seed, &[70]));
    let words = || {
        B::int_from_data(
            TensorData::new(Random::new(4).slots(210, 5, 0).iter().map(|&word| word as i32).collect(), [3, 70]),
            device,
        )
    };
    macro_rules! results {
        ($($call:expr),* $(,)?) => {
            vec![$((stringify!($call), read_sync(B::float_into_data($call)).unwrap().iter().collect())),*]
        };
    }
    results![
        B::relu(x()),
        B::relu_backward(B::relu(x()), y()),
        B::leaky_relu(x(), 0.2.into()),
        B::prelu(x(), tensor(5, &[1, 70, 1])),
        B::gelu(x()),
        B::gelu_backward(x(), y()),
        B::sigmoid(x()),
        B::sigmoid_backward(B::sigmoid(x()), y()),
        B::hard_sigmoid(x(), 0.3.into(), 0.45.into()),
        B::log_sigmoid(x()),
        B::log_sigmoid_backward(x(), y()),
        B::softmax(x(), 1),
        B::softmin(x(), 0),
        B::log_softmax(x(), 2),
        B::linear(x(), weight(), None),
        B::linear(x(), weight(), Some(row(5))),
        B::linear_x_backward(weight(), y()),
        B::linear_weight_backward(x(), y()),
        B::linear_bias_backward(y()),
        B::embedding(weight(), words()),
        B::embedding_backward(weight(), y(), words()),
        B::layer_norm(x(), row(5), None, 1e-3),
        B::layer_norm(x(), row(5), Some(row(6)), 1e-3),
        B::batch_norm(x(), channels(5), channels(6), channels(7), B::float_exp(channels(8)), 1e-3),
    ]
}

fn check(text: &str, actual: Vec<f64>, expected: Vec<f64>, report: Report) {
    assert_eq!(actual.len(), expected.len(), "{text}");
    for (at, (actual, expected)) in actual.into_iter().zip(expected).enumerate() {
        let is_close = (actual - expected).abs() <= 2e-5 * expected.abs().max(1.0);
        assert!(is_close, "{text}: element {at} is {actual}, not {expected}");
    }
    assert_eq!(report.operations.into_iter().find(|operation| !operation.modelled), None, "{text}");
}

fn activations_and_modules() -> Result<()> {
    let tiles = Tiles::new(MachineSpec::GC200);
    for ((text, actual), (_, expected)) in
        modules::<TileBackend>(&tiles.device()).into_iter().zip(modules::<Flex>(&FlexDevice))
    {
        check(text, actual, expected, tiles.report());
    }
    Ok(())
}

/// `results` gives the same on Flex, on a GC200 and under random mappings, where nothing is left to the host.
fn agrees<F>(table: Vec<(&str, F)>, results: impl Fn(&F, [Floats; 2]) -> Vec<f64>) -> Result<()> {
    let inputs = |device: &Device| {
        [1, 2]
            .map(|seed| floats(Random::new(seed).multiples(SHAPE.iter().product(), 8, 0.25), SHAPE, DType::F32, device))
    };
    for tiles in [TileServer::start(MachineSpec::GC200)?, randomly_mapped()] {
        for (text, function) in &table {
            let [expected, actual] = [Device::flex(), tiles.device()].map(|device| results(function, inputs(&device)));
            check(text, actual, expected, tiles.report());
        }
    }
    Ok(())
}

fn values_and_gradients() -> Result<()> {
    agrees(differentiable(), |function, inputs| {
        let [x, y] = inputs.map(|input| input.autodiff().require_grad());
        let out = function(x.clone(), y.clone());
        let gradients = out.clone().sum().backward();
        [Some(out), x.grad(&gradients), y.grad(&gradients)].into_iter().flatten().flat_map(read).collect()
    })
}

fn other_floats() -> Result<()> {
    agrees(of_floats(), |function, [x, y]| read(function(x, y)))
}

fn integers() -> Result<()> {
    agrees(of_integers(), |function, [x, y]| read(function((x * 4.0).int(), (y * 4.0).int())))
}

fn the_host_does_the_rest_and_says_so() -> Result<()> {
    let tiles = TileServer::start(MachineSpec::GC200)?;
    let x = Tensor::<1>::from_data([1.0, 2.0, 3.0], &tiles.device());
    tiles.begin_step();
    assert_eq!(read(x.cumprod(0)), [1.0, 2.0, 6.0]);
    let report = tiles.report();
    assert!(report.operations.iter().any(|operation| operation.name == "burn::CumProd" && !operation.modelled));
    assert_eq!(report.step.not_modelled, 0.5);
    Ok(())
}

fn an_index_out_of_range_is_an_error() -> Result<()> {
    let tiles = TileServer::start(MachineSpec::GC200)?;
    let picked = Tensor::<1>::ones([3], &tiles.device()).select(0, ids(&[0, 3], &tiles.device()));
    assert!(picked.try_into_data().unwrap_err().to_string().contains("position 1 is outside 0..3"));
    Ok(())
}

pub fn trials() -> [Trial; 6] {
    named![
        values_and_gradients,
        other_floats,
        activations_and_modules,
        integers,
        the_host_does_the_rest_and_says_so,
        an_index_out_of_range_is_an_error
    ]
}
