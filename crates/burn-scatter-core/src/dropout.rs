//! The hash that every backend makes a dropout mask from.

/// How many random 16-bit numbers make up a key.
pub const DROPOUT_KEY_PARTS: usize = 4;

/// The multipliers of the hash: those of Chris Wellons's `lowbias32`.
pub const DROPOUT_MULTIPLIERS: [u32; 2] = [0x7feb_352d, 0x846c_a68b];

/// The least hash that is kept. Hashes are cut to 31 bits, so that a probability of 1 has one too.
pub fn dropout_threshold(probability: f64) -> u32 {
    (probability * f64::from(1u32 << 31)) as u32
}
