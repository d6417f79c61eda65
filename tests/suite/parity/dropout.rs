//! Dropout's rate, scale, gradient and seeding.

use anyhow::Result;
use approx::assert_abs_diff_eq;
use burn::backend::Dispatch;
use burn::tensor::{DType, Device, Int, Tensor};
use burn_scatter::dropout;
use burn_scatter::ops::DropoutOps;
use burn_scatter_tests::Target;

use crate::support::{float_dtypes, lock_generators, read};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(suite, drops_independently_at_the_rate, follows_the_seed, has_its_mask_as_gradient, takes_the_extreme_rates);
    suite.follows_flex("dropout::one_key_gives_one_mask", 0.0, mask_of_one_key);
}

fn drops_independently_at_the_rate(_: Target, device: &Device) -> Result<()> {
    const LEN: usize = 200_000;
    let _turn = lock_generators();
    device.seed(1);
    let [first, second] = [(); 2].map(|()| dropout(Tensor::<1>::ones([LEN], device), 0.75).map(read));
    let (first, second) = (first?, second?);
    assert!(first.iter().all(|&value| value == 0.0 || value == 4.0));
    let kept_in_both = |a: &[f64], b: &[f64]| a.iter().zip(b).filter(|&(a, b)| a * b > 0.0).count() as f64 / LEN as f64;
    assert_abs_diff_eq!(kept_in_both(&first, &first), 0.25, epsilon = 0.005);
    for other in [&second[..], &first[1..], &first[16..]] {
        assert_abs_diff_eq!(kept_in_both(&first, other), 0.0625, epsilon = 0.003);
    }
    Ok(())
}

fn follows_the_seed(_: Target, device: &Device) -> Result<()> {
    let _turn = lock_generators();
    let mask = |seed| {
        device.seed(seed);
        dropout(Tensor::<1>::ones([257], device), 0.5).map(read)
    };
    assert_eq!(mask(3)?, mask(3)?);
    assert_ne!(mask(3)?, mask(4)?);
    Ok(())
}

fn has_its_mask_as_gradient(_: Target, device: &Device) -> Result<()> {
    let _turn = lock_generators();
    for dtype in float_dtypes(device) {
        let x = Tensor::<2>::ones([9, 12], (&device.clone().autodiff(), dtype)).require_grad();
        let out = dropout(x.clone().transpose(), 0.5)?;
        assert_eq!(out.dtype(), dtype);
        assert_eq!(read(x.grad(&out.clone().sum().backward()).unwrap().transpose()), read(out));
    }
    Ok(())
}

fn takes_the_extreme_rates(_: Target, device: &Device) -> Result<()> {
    let _turn = lock_generators();
    let x = Tensor::<1>::from_data([1.0, f32::INFINITY], device);
    assert_eq!(read(dropout(x.clone(), 0.0)?), [1.0, f64::INFINITY]);
    assert_eq!(read(dropout(x, 1.0)?), [0.0, 0.0]);
    assert_eq!(dropout(Tensor::<2>::zeros([0, 3], device), 0.5)?.dims(), [0, 3]);
    Ok(())
}

fn mask_of_one_key(device: &Device) -> Result<Vec<f64>> {
    let mask = |len| {
        let key = Tensor::<1, Int>::from_data([65_535, 65_000, 3, 4], (device, DType::I32)).into_dispatch();
        let ones = Tensor::<1>::ones([len], device).into_dispatch();
        read(Tensor::<1>::from_dispatch(Dispatch::keyed_dropout(ones, key, 0.5)))
    };
    Ok([40_000, 40_001].map(mask).concat())
}
