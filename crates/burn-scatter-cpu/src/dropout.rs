//! Dropout whose mask is a hash of each element's position, so that it is never stored.

use burn_scatter_core::{DROPOUT_MULTIPLIERS, dropout_threshold};

use crate::number::{Element, Holds, Number};
use crate::parallel;
use crate::simd::vectorized;
use crate::values::{Values, ValuesMut, with_type};

/// Zeroes each element with the given probability and scales the others to keep the mean. The
/// same key gives the same mask.
pub fn dropout(x: Values, key: &[u32], probability: f64, out: ValuesMut) {
    let key = [key[0] << 16 ^ key[1], key[2] << 16 ^ key[3]];
    with_type!(float T = x.dtype => dropout_as::<T>(x.cast(), key, probability, out.cast()))
}

fn dropout_as<T: Element>(x: &[T], key: [u32; 2], probability: f64, out: &mut [T]) {
    let threshold = dropout_threshold(probability);
    let scale = T::Number::from_f64(1.0 / (1.0 - probability));
    parallel::for_rows(out, 1, 1, &|first, out| {
        // A task never straddles a multiple of 2³².
        let outer_key = key[1] ^ mix((first as u64 >> 32) as u32);
        let counter = key[0].wrapping_add(first as u32);
        vectorized!(for (offset, (out, &value)) in out.iter_mut().zip(&x[first..]).enumerate() {
            let hash = mix(mix(counter.wrapping_add(offset as u32)) ^ outer_key);
            let kept = T::Number::load(value).times(scale);
            *out = if hash >> 1 >= threshold { kept } else { Number::ZERO }.store();
        })
    });
}

#[inline(always)]
fn mix(mut bits: u32) -> u32 {
    bits = (bits ^ bits >> 16).wrapping_mul(DROPOUT_MULTIPLIERS[0]);
    bits = (bits ^ bits >> 15).wrapping_mul(DROPOUT_MULTIPLIERS[1]);
    bits ^ bits >> 16
}
