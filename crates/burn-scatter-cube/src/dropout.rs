//! Dropout with the mask of the CPU kernel.

use burn_scatter_core::{DROPOUT_MULTIPLIERS, dropout_threshold};

use crate::prelude::*;

const FIRST_MULTIPLIER: u32 = DROPOUT_MULTIPLIERS[0];
const SECOND_MULTIPLIER: u32 = DROPOUT_MULTIPLIERS[1];

/// Zeroes each element with the given probability and scales the others to keep the mean.
pub fn dropout(x: &CubeTensor, key: &CubeTensor, probability: f64, out: &CubeTensor) {
    let vector = vector_size(len(out));
    let threads = len(out) / vector;
    dropout_kernel::launch(
        &out.client,
        cube_count(out, threads),
        cube_dim(),
        vector,
        input(x, vector),
        buffer(key),
        buffer(out),
        threads,
        dropout_threshold(probability),
        factor(out, 1.0 / (1.0 - probability)),
        element_and_number(out),
    );
}

#[cube(launch)]
fn dropout_kernel<T: Numeric, A: Numeric, N: Size>(
    x: &Input<Vector<T, N>>,
    key: &[u32],
    out: &mut [Vector<T, N>],
    threads: usize,
    threshold: u32,
    scale: InputScalar,
    #[define(T, A)] _types: [ElemType; 2],
) {
    if ABSOLUTE_POS < threads {
        let scaled = Vector::<A, N>::cast_from(x.at(ABSOLUTE_POS)) * Vector::new(scale.get::<A>());
        out[ABSOLUTE_POS] = Vector::cast_from(keep::<A, N>(scaled, key, ABSOLUTE_POS, threshold));
    }
}

/// Zeroes the dropped elements of the vector at this position.
#[cube]
pub fn keep<T: Numeric, N: Size>(x: Vector<T, N>, key: &[u32], at: usize, threshold: u32) -> Vector<T, N> {
    let mut kept = x;
    let first = at * kept.vector_size();
    #[unroll]
    for lane in 0..kept.vector_size() {
        kept.insert(lane, select(is_kept(key, first + lane, threshold), kept.extract(lane), T::from_int(0)));
    }
    kept
}

#[cube]
pub fn is_kept(key: &[u32], position: usize, threshold: u32) -> bool {
    let counter = ((key[0] << 16) ^ key[1]) + position as u32;
    mix(mix(counter) ^ ((key[2] << 16) ^ key[3])) >> 1 >= threshold
}

#[cube]
fn mix(bits: u32) -> u32 {
    let once = (bits ^ (bits >> 16)) * FIRST_MULTIPLIER;
    let twice = (once ^ (once >> 15)) * SECOND_MULTIPLIER;
    twice ^ (twice >> 16)
}
