//! Layers in f16, and with quantised weights.

use burn::module::{Lora, Module, ModuleMapper, Param, QLora, Quantizer};
use burn::tensor::DType::{self, F16, F32};
use burn::tensor::Tensor;
use burn::tensor::quantization::{Calibration, QuantValue};
use burn_scatter_gnn::*;

use crate::{assert_close, assert_refused, device, edges, for_each_layer, ids, varied};

/// Gives each weight values of about this size that an f16 holds, in this dtype.
struct Fill(f64, DType);

impl ModuleMapper for Fill {
    fn map_float<const D: usize>(&mut self, weight: Param<Tensor<D>>) -> Param<Tensor<D>> {
        weight.map(|old| (varied(old.dims(), F32) * self.0).cast(F16).cast(self.1).detach().require_grad())
    }
}

/// Node 0 hears the others 200 times each.
fn hub(dtype: DType) -> EdgeList {
    let edges = edges(&Vec::from_iter((0..600).map(|edge| (1 + edge % 3, 0))), 4);
    let list = EdgeList::weighted(edges, varied([600], F16).cast(dtype)).unwrap();
    list.with_features(varied([600, 2], F16).cast(dtype)).unwrap().with_relations(ids([0, 1].repeat(300)), 2).unwrap()
}

/// Neither the edges that its one edge stands for, nor its message times its mask, fit an f16.
fn masked_sample(dtype: DType) -> EdgeList {
    let edges = edges(&[(1, 0)], 4).with_sampling_weights(Tensor::from_data([1e5], &device())).unwrap();
    let list = EdgeList::weighted(edges, varied([1], F16).cast(dtype)).unwrap().with_relations(ids([0]), 2).unwrap();
    let mask = Tensor::from_data([2.0], (&device(), dtype));
    list.with_features(varied([1, 2], F16).cast(dtype)).unwrap().with_mask(mask).unwrap()
}

/// Its sum, the squares of its deviations and its scores are all too large for an f16.
fn large(dtype: DType) -> Tensor<2> {
    let rows = [[3000.0, 9000.0], [60_000.0, 20_000.0], [-2000.0, 50_000.0], [32_000.0, 61_024.0]];
    Tensor::<2>::from_data(rows, (&device(), F16)).cast(dtype)
}

fn assert_rounded_once<M: Module + Conv>(new: impl Fn() -> M) {
    let mut compared = 0;
    for (size, is_sampled) in [(1.0, false), (0.1, true), (0.01, false), (1e-3, false), (1e-4, false), (1e-7, true)] {
        let edges = |dtype| if is_sampled { masked_sample(dtype) } else { hub(dtype) };
        let run = |dtype| new().map(&mut Fill(size, dtype)).convolve(large(dtype).into(), None, &edges(dtype)).unwrap();
        let (half, expected) = (run(F16), run(F32));
        assert_eq!(half.dtype(), F16);
        // Only where the result fits.
        let fits = expected.clone().abs().lower_elem(65_000.0);
        compared += usize::from(fits.clone().all().into_scalar::<bool>());
        let [half, expected] = [half.cast(F32), expected].map(|rows| rows.mask_fill(fits.clone().bool_not(), 0.0));
        assert_close(half, expected, 1e-3);
    }
    assert!(compared > 0);
}

#[test]
fn nothing_overflows_within_a_layer_in_f16() {
    for_each_layer!(assert_rounded_once);
}

#[test]
fn the_deviation_of_pna_fits_where_its_square_does_not() {
    let config = PnaConvConfig::new(1, 1, vec![0, 1]).with_aggregators(vec![PnaAggregator::Std]);
    let mut layer = config.with_scalers(vec![PnaScaler::Identity]).init(&device());
    let of = |weight: Tensor<2>| burn::nn::Linear { weight: Param::from_tensor(weight.cast(F16).detach()), bias: None };
    let second = || of(Tensor::from_data([[0.0], [1.0]], &device()));
    (layer.pre_nns[0].lins[0], layer.post_nns[0].lins[0]) = (second(), second());
    layer.lin = of(Tensor::ones([1, 1], &device()));
    let x = Tensor::<2>::from_data([[-300.0], [300.0]], (&device(), F16));
    let out = layer.forward(x, &edges(&[(0, 0), (1, 0)], 2), None);
    assert_close(out.clone(), Tensor::from_data([[300.0], [0.0]], &device()), 0.0);
    let gradient = layer.lin.weight.grad(&out.backward()).unwrap();
    assert_eq!((gradient.dtype(), gradient.cast(F32).into_scalar::<f32>()), (F16, 300.0));
}

#[test]
fn sums_that_were_made_beforehand_and_hidden_layers_do_not_overflow() {
    let run = |dtype| {
        let config = SageConvConfig::new(2, 2).with_aggregation(Aggregation::Sum);
        let sums = Aggregated::sage(large(dtype), hub(dtype).edges(), Aggregation::Sum).unwrap();
        let mlp = MlpConfig::new(vec![2, 3, 2]).with_batch_norm(true).init(&device()).map(&mut Fill(1.0, dtype));
        let sage = config.init(&device()).map(&mut Fill(1e-4, dtype));
        Tensor::cat(
            vec![sage.forward_aggregated(&sums), mlp.forward(large(dtype)), mlp.valid().forward(large(dtype))],
            0,
        )
    };
    assert_close(run(F16), run(F32), 1e-3);
}

#[test]
fn f16_on_one_side_only_is_refused() {
    let layer = |dtype| SageConvConfig::new(2, 2).init(&device()).map(&mut Fill(1.0, dtype));
    for [weights, senders, receivers] in [[F32, F16, F16], [F16, F32, F32], [F16, F16, F32]] {
        let outcome = layer(weights).convolve(large(senders).into(), Some(large(receivers).into()), &hub(F32));
        assert_refused(outcome, "SageConv::convolve: `");
    }
}

fn assert_runs_quantised<M: Module + Conv>(new: impl Fn() -> M) {
    let scheme = device().settings().quantization.scheme.with_value(QuantValue::Q8S);
    let (quantizer, layer) = (|| Quantizer::new(Calibration::MinMax, scheme), || new().map(&mut Fill(0.1, F32)));
    let run = |layer: &M| layer.convolve(varied([4, 2], F32).into(), None, &hub(F32)).unwrap();
    assert_close(run(&layer().valid().quantize_weights(&mut quantizer())), run(&layer().valid()), 2e-2);

    // An adapter starts at zero, and is what learns.
    let adapted = layer().apply_qlora(QLora::new(Lora::new(1, 1.0), quantizer()));
    assert_close(run(&adapted), run(&layer()), 2e-2);
    assert!(!burn::optim::GradientsParams::from_grads(run(&adapted).backward(), &adapted).is_empty());
}

#[test]
fn every_layer_runs_with_quantised_weights() {
    for_each_layer!(assert_runs_quantised);
}

/// Casts every weight.
pub struct Cast(pub DType);

impl ModuleMapper for Cast {
    fn map_float<const D: usize>(&mut self, weight: Param<Tensor<D>>) -> Param<Tensor<D>> {
        weight.map(|weight| weight.cast(self.0))
    }
}
