//! What the accumulators' cases cannot express.

use anyhow::Result;
use approx::assert_abs_diff_eq;
use burn::module::Param;
use burn::nn::LinearConfig;
use burn::optim::GradientsParams;
use burn::tensor::{DType, Device, Int, Tensor};
use burn_scatter::optim::GradientAccumulator;
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;

use crate::skips::has;
use crate::support::{floats, ids, read, refuses};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(
        suite,
        a_shared_state_is_left_alone,
        a_refusal_leaves_the_state,
        integers_are_added_and_zeroed,
        nan_wins_the_infinity_norm,
        half_updates_reach_f32_state_unrounded,
        every_thread_gets_its_part,
        micro_batches_equal_one_batch,
        a_missing_gradient_counts_as_zero,
        half_gradients_are_summed_in_f32,
        a_refused_micro_batch_adds_nothing,
    );
}

fn vector(values: &[f64], dtype: DType, device: &Device) -> Tensor<1> {
    floats(values.to_vec(), [values.len()], dtype, device)
}

fn a_shared_state_is_left_alone(_: Target, device: &Device) -> Result<()> {
    let held = vector(&[1.0, 2.0], DType::F32, device);
    let [mut added, mut scaled, mut zeroed, mut sparse] = [(); 4].map(|()| held.clone());
    accumulate(&mut added, held.clone(), Accumulation::Add)?;
    accumulator_scale(&mut scaled, 3)?;
    accumulator_zero(&mut zeroed)?;
    sparse_accumulate(&mut sparse, 0, ids(&[1, 1], device), held.clone(), 1)?;
    let mut expanded = held.clone().narrow(0, 0, 1).expand([2]);
    accumulate(&mut expanded, held.clone(), Accumulation::Add)?;
    let results = [added, scaled, zeroed, sparse, expanded, held].map(read);
    assert_eq!(results, [[2.0, 4.0], [3.0, 6.0], [0.0, 0.0], [1.0, 5.0], [2.0, 3.0], [1.0, 2.0]]);
    Ok(())
}

fn a_refusal_leaves_the_state(_: Target, device: &Device) -> Result<()> {
    let ones = |len| Tensor::<1>::ones([len], device);
    let mut state = vector(&[1.0, 2.0], DType::F32, device);
    refuses(accumulate(&mut state, ones(3), Accumulation::Add), "`update` has shape [3]");
    refuses(accumulate(&mut state, ones(2), Accumulation::DecayAdd(ones(2).into())), "`factor` has shape [2]");
    refuses(accumulator_scale(&mut state, Tensor::<2>::ones([1, 0], device)), "`factor` has shape [1, 0]");
    refuses(accumulate(&mut state, ones(2), Accumulation::Mean((-1).into())), "`step` is -1");
    refuses(accumulator_scale(&mut state, f64::NAN), "finite");
    refuses(sparse_accumulate(&mut state, 0, ids(&[0, 2], device), ones(2), 1), "holds 2 at position 1");
    refuses(sparse_accumulate(&mut state, 0, ids(&[0], device), ones(2), 1), "`update` has shape [2]");
    refuses(sparse_accumulate(&mut state, 0, ids(&[0], device), ones(1).unsqueeze::<2>(), 1), "rank 2");
    if has(device, DType::F64) {
        refuses(accumulate(&mut state, ones(2).cast(DType::F64), Accumulation::Add), "dtype f64");
    }
    assert_eq!(read(state), [1.0, 2.0]);
    Ok(())
}

fn integers_are_added_and_zeroed(_: Target, device: &Device) -> Result<()> {
    let of = |values: [i32; 2]| Tensor::<1, Int>::from_data(values, (device, DType::I32));
    let mut counts = of([i32::MAX - 2, 7]);
    sparse_accumulate(&mut counts, 0, ids(&[0, 0], device), of([1, 1]), 1)?;
    refuses(accumulator_scale(&mut counts, 2), "dtype i32");
    refuses(accumulate(&mut counts, of([1, 1]), Accumulation::DecayAdd(1.into())), "dtype i32");
    refuses(sparse_accumulate(&mut counts, 0, ids(&[0, 0], device), of([1, 1]), 2), "dtype i32");
    assert_eq!(counts.try_to_vec_as::<i32>()?, [i32::MAX, 7]);
    accumulator_zero(&mut counts)?;
    assert_eq!(read(counts), [0.0, 0.0]);
    Ok(())
}

fn nan_wins_the_infinity_norm(_: Target, device: &Device) -> Result<()> {
    let mut state = vector(&[f64::NAN, 1.0, 1.0], DType::F32, device);
    let update = vector(&[1.0, f64::NAN, f64::NEG_INFINITY], DType::F32, device);
    accumulate(&mut state, update, Accumulation::Infinity(0.5.into()))?;
    assert_eq!(format!("{:?}", read(state)), "[NaN, NaN, inf]");
    Ok(())
}

fn half_updates_reach_f32_state_unrounded(_: Target, device: &Device) -> Result<()> {
    for half in [DType::F16, DType::BF16].into_iter().filter(|&half| has(device, half)) {
        let device = device.clone().autodiff();
        let mut state = vector(&[0.0, 0.5], DType::F32, &device);
        let update = vector(&[2048.0, 1.0], half, &device).require_grad();
        sparse_accumulate(&mut state, 0, ids(&[1, 1], &device), update.clone(), vector(&[2.0], half, &device))?;
        let gradient = update.grad(&state.clone().sum().backward()).expect("the update is tracked");
        assert_eq!((state.dtype(), read(state)), (DType::F32, vec![0.0, 4098.5]));
        assert_eq!((gradient.dtype(), read(gradient)), (half, vec![2.0, 2.0]));
    }
    Ok(())
}

fn every_thread_gets_its_part(_: Target, device: &Device) -> Result<()> {
    const LEN: usize = 140_001;
    let [t, x] = [1, 2].map(|seed| Random::new(seed).multiples(LEN, 16, 0.25));
    let factor = vector(&[0.75], DType::F32, &device.clone().autodiff()).require_grad();
    let mut state = vector(&t, DType::F32, &factor.device());
    accumulate(&mut state, vector(&x, DType::F32, device), Accumulation::MovingAverageSquare(factor.clone().into()))?;
    let gradient = factor.grad(&state.clone().backward()).expect("the factor is tracked");
    assert!(read(state).into_iter().eq(t.iter().zip(&x).map(|(t, x)| 0.75 * t + 0.25 * x * x)));
    assert_eq!(read(gradient), [t.iter().zip(&x).map(|(t, x)| t - x * x).sum::<f64>()]);
    Ok(())
}

fn micro_batches_equal_one_batch(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    let mut model = LinearConfig::new(3, 2).init(&device);
    model.weight = Param::from_tensor(floats(Random::new(3).multiples(6, 8, 0.1), [3, 2], DType::F32, &device));
    model.bias = Some(Param::from_tensor(vector(&[0.3, -0.2], DType::F32, &device)));
    let batch = floats(Random::new(4).multiples(48, 8, 0.1), [16, 3], DType::F32, &device);
    let gradients = |x| GradientsParams::from_grads(model.forward::<2>(x).square().mean().backward(), &model);
    let flat = |gradients: GradientsParams| {
        let (weight, bias) = (gradients.get::<2>(model.weight.id), gradients.get::<1>(model.bias.as_ref()?.id));
        Some([read(weight?), read(bias?)].concat())
    };
    let whole = flat(gradients(batch.clone())).expect("both parameters have gradients");
    for (mut accumulator, times) in [(GradientAccumulator::mean(), 1.0), (GradientAccumulator::sum(), 4.0)] {
        // The second round starts afresh.
        for _ in 0..2 {
            batch.clone().chunk(4, 0).into_iter().try_for_each(|part| accumulator.add(&model, gradients(part)))?;
            assert_eq!(accumulator.batches(), 4);
            let expected: Vec<_> = whole.iter().map(|value| value * times).collect();
            assert_abs_diff_eq!(flat(accumulator.take(&model)?).unwrap_or_default()[..], expected[..], epsilon = 1e-6);
        }
    }
    Ok(())
}

fn gradients_of(pairs: &[(&Param<Tensor<1>>, Tensor<1>)]) -> GradientsParams {
    let mut gradients = GradientsParams::new();
    pairs.iter().for_each(|(param, gradient)| gradients.register(param.id, gradient.clone()));
    gradients
}

fn a_missing_gradient_counts_as_zero(_: Target, device: &Device) -> Result<()> {
    let of = |value| vector(&[value], DType::F32, device);
    let (param, mut accumulator) = (Param::from_tensor(of(0.0)), GradientAccumulator::mean());
    for gradient in [None, Some(8.0), None, Some(16.0), None, None, None, None] {
        accumulator.add(&param, gradients_of(gradient.map(|value| (&param, of(value))).as_slice()))?;
    }
    assert_abs_diff_eq!(read(accumulator.take(&param)?.remove::<1>(param.id).unwrap())[0], 3.0, epsilon = 1e-6);
    Ok(())
}

fn half_gradients_are_summed_in_f32(_: Target, device: &Device) -> Result<()> {
    for half in [DType::F16, DType::BF16].into_iter().filter(|&half| has(device, half)) {
        let of = |value| vector(&[value], half, device);
        let (param, mut accumulator) = (Param::from_tensor(of(0.0)), GradientAccumulator::sum());
        for value in [4096.0, 1.0, -4096.0] {
            accumulator.add(&param, gradients_of(&[(&param, of(value))]))?;
        }
        let sum = accumulator.take(&param)?.remove::<1>(param.id).unwrap();
        assert_eq!((sum.dtype(), read(sum)), (half, vec![1.0]));
    }
    Ok(())
}

fn a_refused_micro_batch_adds_nothing(_: Target, device: &Device) -> Result<()> {
    let ones = |len| Tensor::<1>::ones([len], device);
    let (model, mut accumulator) = ([1, 2].map(|len| Param::from_tensor(ones(len))), GradientAccumulator::sum());
    accumulator.add(&model, gradients_of(&[(&model[0], ones(1)), (&model[1], ones(2))]))?;
    refuses(accumulator.add(&model, gradients_of(&[(&model[0], ones(1)), (&model[1], ones(3))])), "shape [3]");
    refuses(accumulator.take(&model[0]), "1 of the 2 parameters");
    assert_eq!(accumulator.batches(), 1);
    assert_eq!(read(accumulator.take(&model)?.remove::<1>(model[0].id).unwrap()), [1.0]);
    Ok(())
}
