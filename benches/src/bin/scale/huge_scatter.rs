//! One sum with more source elements than an i32 can number.

use std::time::Instant;

use anyhow::{Result, bail, ensure};
use burn::tensor::{DType, Device, Tensor, TensorData, f16};
use burn_scatter::{Reduce, scatter_reduce};

use crate::memory::Baseline;
use crate::random::Draws;

const ROWS: usize = 34_000_000;
const WIDTH: usize = 64;
const _: () = assert!(ROWS * WIDTH > 1 << 31);

const SLOTS: Draws = Draws { seed: 0, bound: 100_000 };
/// Each row of the source is one of a few, which makes it quick to fill.
const KINDS: Draws = Draws { seed: 1, bound: 1024 };
/// Whole numbers from −2 to 2, whose sums are exact in f16 in any order.
const VALUES: Draws = Draws { seed: 2, bound: 5 };

type Row = [i16; WIDTH];

/// Prints the time and memory, and checks every element of the result.
pub fn measure() -> Result<()> {
    let device = Device::flex();
    let values: Vec<_> = VALUES.first(KINDS.bound * WIDTH).map(|draw| draw as i16 - 2).collect();
    let kinds: &[Row] = values.as_chunks().0;
    let (src, index) = (source(kinds, &device), SLOTS.index(ROWS, &device));
    let baseline = Baseline::now();

    let start = Instant::now();
    let out = scatter_reduce(src.clone(), 0, index.clone(), SLOTS.bound, Reduce::Sum)?;
    device.sync()?;
    let (time, elements) = (start.elapsed(), ROWS * WIDTH);
    let nanoseconds = time.as_secs_f64() * 1e9 / elements as f64;
    println!("  {elements} elements into {} rows: {time:.1?}, or {nanoseconds:.2} ns an element", SLOTS.bound);
    baseline.print_peak(SLOTS.bound * WIDTH * size_of::<f16>());

    verify(&out.try_into_vec_as::<f32>()?, plain_sums(kinds).as_flattened())
}

fn source(kinds: &[Row], device: &Device) -> Tensor<2> {
    let kinds: Vec<_> = kinds.iter().map(|kind| kind.map(|value| f16::from_f32(value.into()))).collect();
    let rows: Vec<_> = KINDS.first(ROWS).map(|kind| kinds[kind]).collect();
    Tensor::from_data(TensorData::new(rows.into_flattened(), [ROWS, WIDTH]), (device, DType::F16))
}

fn plain_sums(kinds: &[Row]) -> Vec<Row> {
    let mut sums = vec![[0; WIDTH]; SLOTS.bound];
    for (slot, kind) in SLOTS.first(ROWS).zip(KINDS.first(ROWS)) {
        for (sum, value) in sums[slot].iter_mut().zip(kinds[kind]) {
            *sum += value;
        }
    }
    sums
}

fn verify(found: &[f32], expected: &[i16]) -> Result<()> {
    ensure!(found.len() == expected.len(), "the result has {} elements, expected {}", found.len(), expected.len());
    if let Some(at) = found.iter().zip(expected).position(|(&found, &expected)| found != f32::from(expected)) {
        bail!("element {at} of the result is {}, expected {}", found[at], expected[at]);
    }
    println!("  all {} sums equal those of a plain loop", found.len());
    Ok(())
}
