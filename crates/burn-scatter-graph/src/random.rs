//! Random numbers that follow from a key, and so from no thread, order of work or version of a library.

use std::ops::Range;

/// SplitMix64 (Steele, Lea and Flood 2014).
#[derive(Debug)]
pub struct Random(u64);

/// The key of one part of the work that has this key.
#[inline]
pub fn part(key: u64, part: u64) -> u64 {
    Random(Random(key).draw() ^ part).draw()
}

impl Random {
    /// The numbers of this key.
    #[inline]
    pub fn new(key: u64) -> Self {
        Self(key)
    }

    /// 64 bits.
    #[inline]
    pub fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// With a bias of less than 2⁻³² for a count below 2³².
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.draw()) * count as u128) >> 64) as usize
    }

    /// Fisher–Yates. The splits that users have published depend on each of its choices.
    pub fn shuffle(&mut self, items: &mut [u32]) {
        for last in (1..items.len()).rev() {
            items.swap(last, (self.draw() % (last as u64 + 1)) as usize);
        }
    }

    /// One of `all` that is not among `known`, which ascend within it. It costs a binary search, however few are left.
    pub fn unknown(&mut self, known: &[u64], all: Range<u64>) -> Option<u64> {
        let drawn = all.start + self.draw().checked_rem(all.end - all.start - known.len() as u64)?;
        // Each known one that has at most so many unknown ones before it moves the draw on by one.
        let (mut passed, mut end) = (0, known.len());
        while passed < end {
            let middle = passed.midpoint(end);
            if known[middle] - middle as u64 <= drawn { passed = middle + 1 } else { end = middle }
        }
        Some(drawn + passed as u64)
    }

    /// Above 0, with a mean of 1.
    pub fn exponential(&mut self) -> f64 {
        -(((self.draw() >> 12) as f64 + 0.5) / (1u64 << 52) as f64).ln()
    }
}

/// Where a random permutation of `0..count` sends `position`, at a cost that does not follow `count`.
///
/// It is a Feistel network on the next even power of two, repeated until the result is in range.
pub fn permuted(mut position: usize, count: usize, key: u64) -> usize {
    // With halves of a bit or two, a few rounds reach few of the permutations.
    let half = count.next_power_of_two().ilog2().div_ceil(2).max(4);
    let mask = (1 << half) - 1;
    loop {
        let round = |(left, right): (u64, u64), round: u64| (right, left ^ (part(key, right << 8 | round) & mask));
        let (left, right) = (0..6).fold((position as u64 >> half, position as u64 & mask), round);
        position = (left << half | right) as usize;
        if position < count {
            return position;
        }
    }
}
