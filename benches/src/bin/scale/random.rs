//! Random numbers that can be drawn again, so that checking a result needs no copy of the inputs.

use burn::tensor::{DType, Device, Int, Tensor, TensorData};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// Uniform numbers in `0..bound`.
#[derive(Clone, Copy)]
pub struct Draws {
    pub seed: u64,
    pub bound: usize,
}

impl Draws {
    pub fn first(self, len: usize) -> impl Iterator<Item = usize> {
        let mut generator = StdRng::seed_from_u64(self.seed);
        (0..len).map(move |_| generator.random_range(0..self.bound))
    }

    pub fn index(self, len: usize, device: &Device) -> Tensor<1, Int> {
        let numbers = self.first(len).map(|number| number as i32).collect();
        Tensor::from_data(TensorData::new(numbers, [len]), (device, DType::I32))
    }
}
