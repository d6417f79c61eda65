//! A zero among finite values gives the product 0, even where the others overflow.

use anyhow::Result;
use burn::tensor::{DType, Device};
use burn_scatter::prelude::*;
use burn_scatter_tests::Target;

use crate::support::{float_dtypes, floats, ids, read};
use crate::{Suite, tests};

pub fn add(suite: &mut Suite) {
    tests!(suite, a_zero_wins_in_any_order, a_base_takes_part, infinity_times_zero_stays_nan);
}

/// A power of two of which eleven overflow the type that the product is taken in.
fn large(dtype: DType) -> f64 {
    match dtype {
        DType::F16 => 2f64.powi(15),
        DType::F64 => 2f64.powi(600),
        _ => 2f64.powi(70),
    }
}

fn a_zero_wins_in_any_order(_: Target, device: &Device) -> Result<()> {
    let device = device.clone().autodiff();
    for dtype in float_dtypes(&device) {
        for (rows, width, zero) in [(12, 1, 0), (12, 1, 11), (24, 5, 12), (600, 4, 599)] {
            let values = (0..rows * width).map(|at| if at / width == zero { 0.0 } else { -large(dtype) });
            let x = floats(values.collect(), [rows, width], dtype, &device).require_grad();
            let index = ids(&vec![0; rows], &device);
            assert_eq!(
                read(Segments::new(index.clone(), 1)?.reduce(x.clone().inner(), 0, Reduce::Prod)?),
                vec![0.0; width]
            );
            let product = scatter_reduce(x.clone(), 0, index, 1, Reduce::Prod)?;
            assert_eq!(read(product.clone()), vec![0.0; width], "{dtype:?}");
            // The zero's own gradient is the product of the others, which does overflow.
            let expected = (0..rows * width).map(|at| if at / width == zero { f64::NEG_INFINITY } else { 0.0 });
            assert_eq!(read(x.grad(&product.backward()).unwrap()), expected.collect::<Vec<_>>(), "{dtype:?}");
        }
    }
    Ok(())
}

fn a_base_takes_part(_: Target, device: &Device) -> Result<()> {
    let (device, large) = (device.clone().autodiff(), large(DType::F32));
    let base = floats(vec![0.0, large, 7.0], [3], DType::F32, &device).require_grad();
    let src = floats(vec![large, large, large, large, large, 0.0, 0.0], [7], DType::F32, &device).require_grad();
    let index = ids(&[0, 0, 0, 1, 1, 1, 1], &device);
    let product = scatter_reduce_into(base.clone(), 0, index, src.clone(), Reduce::Prod, Base::Include)?;
    assert_eq!(read(product.clone()), [0.0, 0.0, 7.0]);
    let gradients = product.backward();
    assert_eq!(read(base.grad(&gradients).unwrap()), [f64::INFINITY, 0.0, 1.0]);
    assert_eq!(read(src.grad(&gradients).unwrap()), [0.0; 7]);
    Ok(())
}

fn infinity_times_zero_stays_nan(_: Target, device: &Device) -> Result<()> {
    let src = floats(vec![f64::INFINITY, 0.0, 0.0, f64::NAN, 1e20, 1e20], [6], DType::F32, device);
    let products = read(scatter_reduce(src, 0, ids(&[0, 0, 1, 1, 2, 2], device), 3, Reduce::Prod)?);
    assert!(products[0].is_nan() && products[1].is_nan() && products[2] == f64::INFINITY, "{products:?}");
    Ok(())
}
