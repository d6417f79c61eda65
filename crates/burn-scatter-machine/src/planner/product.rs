//! Chooses how a matrix product is cut, and prices it.
//!
//! Each tile gets one block. Partial sums are f32 or f64, and are added up where the inner dim is cut.
//!
//! A tile's peak speed is 32 multiply-adds per cycle in a half type, and 16 in f32 (8 on a GC2).

use std::{array, fmt};

use burn_scatter_core::Dtype;

use super::task::{merged_share, write_cuts};
use super::{MOST_PASSES, budget, cuts, fastest, free_beside};
use crate::buffer::{size_of_element, working_dtype};
use crate::error::require;
use crate::rates::{EXCHANGE_BYTES_PER_CYCLE, LAUNCH, SYNC_CYCLES};
use crate::{MachineSpec, Mapping, Result};

/// A value for the groups, the rows, the inner dim and the columns of a product.
pub type Dims<T> = [T; 4];
pub const INNER: usize = 2;

/// The matrix unit holds a block of weights, of 32 bytes along the inner dim by 8 outputs, and streams rows past it.
const WEIGHT_BLOCK: [usize; 2] = [32, 8];

/// The things that take cycles in a product, in the order of [`PRODUCT_RATES`].
pub const PRODUCT_TERMS: [&str; 5] = ["peak cycle", "weight block", "input word", "result word", "summed word"];

/// What the `calibrate_products` example finds for poplibs' figures.
pub const PRODUCT_RATES: Work = [1.09, 20.69, 0.81, 0.1, 0.1];

/// A count, or a rate, for each of [`PRODUCT_TERMS`].
pub type Work = [f64; 5];

pub fn priced(work: Work) -> f64 {
    work.into_iter().zip(PRODUCT_RATES).map(|(count, rate)| count * rate).sum()
}

/// Everything that the plan of a product depends on. No length is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProductTask {
    pub extent: Dims<usize>,
    element_bytes: usize,
    partial_bytes: usize,
    multiply_adds: usize,
    output_share: usize,
}

/// How a product is cut.
#[derive(Clone, Copy, Debug)]
pub struct Blocking {
    /// Over the tiles.
    pub parts: Dims<usize>,
    /// One after another, where the blocks would not fit otherwise.
    pub passes: Dims<usize>,
}

impl Blocking {
    /// The lengths of the largest block.
    pub fn block(&self, extent: Dims<usize>) -> Dims<usize> {
        array::from_fn(|dim| extent[dim].div_ceil(self.parts[dim] * self.passes[dim]))
    }
}

impl fmt::Display for Blocking {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_cuts(formatter, &["groups", "rows", "inner", "columns"], &self.parts, self.passes.iter().product())
    }
}

impl ProductTask {
    pub fn new(machine: &MachineSpec, extent: Dims<usize>, dtype: Dtype) -> Self {
        let ([groups, rows, _, columns], element_bytes) = (extent, size_of_element(dtype));
        Self {
            extent,
            element_bytes,
            partial_bytes: size_of_element(working_dtype(dtype)),
            multiply_adds: machine.multiply_adds(element_bytes),
            output_share: Mapping::linear_share(groups * rows * columns, dtype, machine),
        }
    }

    /// Whether a second step sums the partial results, or rounds them to a narrower type.
    pub fn finishes(&self, blocking: &Blocking) -> bool {
        blocking.parts[INNER] > 1 || self.element_bytes < self.partial_bytes
    }

    /// The work of one pass on a block.
    pub fn block_work(&self, block: Dims<usize>) -> Work {
        let ([groups, rows, inner, columns], grain) = (block, WEIGHT_BLOCK[0] / self.element_bytes);
        // Either factor can be the weights.
        let (streamed, held) = (rows.max(columns), rows.min(columns));
        let weight_blocks = (groups * inner.div_ceil(grain) * held.div_ceil(WEIGHT_BLOCK[1])) as f64;
        let cycles = weight_blocks * (streamed * grain * WEIGHT_BLOCK[1]) as f64 / self.multiply_adds as f64;
        let bytes = [self.input_bytes(block), groups * rows * columns * self.partial_bytes];
        [cycles, weight_blocks, bytes[0] as f64 / 4.0, bytes[1] as f64 / 4.0, 0.0]
    }

    /// The work of summing this many elements of partial results.
    pub fn summing_work(&self, elements: usize) -> Work {
        [0.0, 0.0, 0.0, 0.0, (elements * self.partial_bytes) as f64 / 4.0]
    }

    fn input_bytes(&self, [groups, rows, inner, columns]: Dims<usize>) -> usize {
        groups * inner * (rows + columns) * self.element_bytes
    }

    /// The elements of a tile's partial result, and of the final one that it makes.
    fn results(&self, blocking: &Blocking) -> [usize; 2] {
        let [groups, rows, _, columns] = blocking.block(self.extent);
        [groups * rows * columns, merged_share(groups * rows * columns, blocking.parts[INNER])]
    }

    /// Of temporaries, on the busiest tile.
    fn bytes(&self, blocking: &Blocking) -> usize {
        let ([partial, finished], holders) = (self.results(blocking), blocking.parts[INNER]);
        let received = if holders > 1 { finished * holders * self.partial_bytes } else { 0 };
        let finishing = if self.finishes(blocking) { received + finished * self.element_bytes } else { 0 };
        partial * self.partial_bytes + self.input_bytes(blocking.block(self.extent)).max(finishing)
    }

    /// The cycles of launches, sync and exchange, and the work, as if a tile held none of what it needs.
    fn cost(&self, blocking: &Blocking) -> (f64, Work) {
        let (block, [_, finished], holders) =
            (blocking.block(self.extent), self.results(blocking), blocking.parts[INNER]);
        let passes: usize = blocking.passes.iter().product();
        let (stores, finishes) = (passes / blocking.passes[INNER], usize::from(self.finishes(blocking)));
        let stored = finished.max(self.output_share) * self.element_bytes;
        let exchanged =
            passes * self.input_bytes(block) + stores * (finished * (holders - 1) * self.partial_bytes + stored);
        let steps = passes + stores * (1 + finishes);
        let [multiplying, summing] = [self.block_work(block), self.summing_work(finishes * finished * holders)];
        let work: Work = array::from_fn(|term| passes as f64 * multiplying[term] + stores as f64 * summing[term]);
        let launches = passes + stores * finishes;
        (launches as f64 * LAUNCH + steps as f64 * SYNC_CYCLES + exchanged as f64 / EXCHANGE_BYTES_PER_CYCLE, work)
    }

    /// Adds passes, each time along the dim where that saves most, until the blocks fit or there are too many.
    fn in_passes(&self, parts: Dims<usize>, budget: usize) -> Blocking {
        let mut blocking = Blocking { parts, passes: [1; 4] };
        while self.bytes(&blocking) > budget {
            let finer = (0..4).map(|dim| {
                let mut finer = blocking;
                finer.passes[dim] += finer.passes[dim].div_ceil(3);
                finer
            });
            let allowed = finer.filter(|finer| finer.passes.iter().product::<usize>() <= MOST_PASSES);
            match allowed.min_by_key(|finer| self.bytes(finer)) {
                Some(finer) if self.bytes(&finer) < self.bytes(&blocking) => blocking = finer,
                _ => break,
            }
        }
        blocking
    }

    /// Those that fit. If none does, the closest, whose overflow says what is missing.
    fn candidates(&self, tiles: usize, budget: usize) -> Vec<Blocking> {
        let all: Vec<_> = cuts(self.extent, tiles).into_iter().map(|parts| self.in_passes(parts, budget)).collect();
        let budget = all.iter().map(|blocking| self.bytes(blocking)).min().unwrap_or(0).max(budget);
        all.into_iter().filter(|blocking| self.bytes(blocking) <= budget).collect()
    }

    /// The fastest of them, and its bytes.
    pub fn best_within(&self, tiles: usize, budget: usize) -> (Blocking, usize) {
        let best = fastest(self.candidates(tiles, budget), |blocking| {
            let (fabric, work) = self.cost(blocking);
            fabric + priced(work)
        });
        (best, self.bytes(&best))
    }
}

/// For every way to cut a product on an otherwise empty machine, the cycles that no rate changes, and the work.
pub fn priced_blockings(machine: &MachineSpec, extent: Dims<usize>, dtype: Dtype) -> Result<Vec<(f64, Work)>> {
    require!(!extent.contains(&0), "the lengths of a product must be at least 1, not {extent:?}");
    let [groups, rows, inner, columns] = extent;
    let free =
        free_beside(machine, [&[groups, rows, inner], &[groups, inner, columns], &[groups, rows, columns]], dtype)?;
    let task = ProductTask::new(machine, extent, dtype);
    let budget = budget(machine, usize::MAX).min(free);
    Ok(task.candidates(machine.tiles(), budget).iter().map(|blocking| task.cost(blocking)).collect())
}
