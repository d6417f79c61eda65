//! Dropout whose mask is a hash of each element's position, so that it is never stored.

use burn_scatter_core::{DROPOUT_MULTIPLIERS, dropout_threshold};

use crate::number::{Element, Holds, Number};
use crate::parallel;
use crate::simd::vectorized;
use crate::values::{Values, ValuesMut, with_type};

/// Zeroes each element with the given probability and scales the others to keep the mean. The
/// same key gives the same mask.
pub fn dropout(x: Values, key: &[u32], probability: f64, out: ValuesMut) {
    let mask = Mask::new(key, probability);
    with_type!(float T = x.dtype => parallel::for_rows(out.cast::<T>(), 1, 1, &|first, out| {
        out.copy_from_slice(&x.cast::<T>()[first..][..out.len()]);
        vectorized!(mask.apply(first, out))
    }))
}

/// Which positions are dropped.
#[derive(Clone, Copy, Debug)]
pub struct Mask {
    key: [u32; 2],
    threshold: u32,
    scale: f64,
}

impl Mask {
    pub fn new(key: &[u32], probability: f64) -> Self {
        let key = [key[0] << 16 ^ key[1], key[2] << 16 ^ key[3]];
        Self { key, threshold: dropout_threshold(probability), scale: 1.0 / (1.0 - probability) }
    }

    /// For the values from position `first` on.
    #[inline(always)]
    pub fn apply<T: Element>(self, first: usize, values: &mut [T]) {
        let (scale, first) = (T::Number::from_f64(self.scale), first as u64);
        // The key changes at each multiple of 2³².
        let (before, after) = values.split_at_mut(((1 << 32) - first % (1 << 32)).min(values.len() as u64) as usize);
        for (first, values) in [(first + before.len() as u64, after), (first, before)] {
            let outer_key = self.key[1] ^ mix((first >> 32) as u32);
            let counter = self.key[0].wrapping_add(first as u32);
            for (offset, value) in values.iter_mut().enumerate() {
                let hash = mix(mix(counter.wrapping_add(offset as u32)) ^ outer_key);
                let kept = T::Number::load(*value).times(scale);
                *value = if hash >> 1 >= self.threshold { kept } else { Number::ZERO }.store();
            }
        }
    }
}

#[inline(always)]
fn mix(mut bits: u32) -> u32 {
    bits = (bits ^ bits >> 16).wrapping_mul(DROPOUT_MULTIPLIERS[0]);
    bits = (bits ^ bits >> 15).wrapping_mul(DROPOUT_MULTIPLIERS[1]);
    bits ^ bits >> 16
}
