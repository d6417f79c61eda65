//! Small helpers for the checks that are not cases.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use burn::tensor::kind::Basic;
use burn::tensor::{DType, Device, Int, Tensor, TensorData};
use burn_scatter::Reduce;
use burn_scatter_tests::reference::Random;

use crate::skips::has;

pub const REDUCTIONS: [Reduce; 6] = [Reduce::Sum, Reduce::Mean, Reduce::Prod, Reduce::Min, Reduce::Max, Reduce::Assign];

pub const MESSAGE_REDUCTIONS: [Reduce; 4] = [Reduce::Sum, Reduce::Mean, Reduce::Min, Reduce::Max];

/// Burn's generators are global, so the tests that use them take turns.
pub fn lock_generators() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn ids(values: &[usize], device: &Device) -> Tensor<1, Int> {
    let values: Vec<_> = values.iter().map(|&value| value as i32).collect();
    let len = values.len();
    Tensor::from_data(TensorData::new(values, [len]), device)
}

pub fn floats<const D: usize>(values: Vec<f64>, shape: [usize; D], dtype: DType, device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape).convert_dtype(dtype), (device, dtype))
}

/// Values near 1 whose sums and products are rounded, and which seldom tie.
pub fn uneven(random: &mut Random, len: usize) -> Vec<f64> {
    random.multiples(len, 1_000_000, 1e-7).into_iter().map(|value| value + 1.0).collect()
}

pub fn read<const D: usize, K: Basic>(tensor: Tensor<D, K>) -> Vec<f64> {
    let data = tensor.into_data();
    if data.num_elements() == 0 { Vec::new() } else { data.iter().collect() }
}

/// The float types that a device has.
pub fn float_dtypes(device: &Device) -> Vec<DType> {
    [DType::F16, DType::BF16, DType::F32, DType::F64].into_iter().filter(|&dtype| has(device, dtype)).collect()
}

#[track_caller]
pub fn panics<T>(work: impl FnOnce() -> T, mention: &str) {
    let panic = catch_unwind(AssertUnwindSafe(work)).map(drop).expect_err("the call should panic");
    let message = panic.downcast_ref::<String>().expect("the panic has a message");
    assert!(message.contains(mention), "`{mention}` is not in: {message}");
}

#[track_caller]
pub fn refuses(result: burn_scatter::Result<impl Debug>, mention: &str) {
    let message = result.expect_err("the call should be refused").to_string();
    assert!(message.contains(mention), "`{mention}` is not in: {message}");
}
