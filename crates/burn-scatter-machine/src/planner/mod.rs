//! Splits a gather, a scatter or a matrix product into at most as many blocks as there are tiles.
//!
//! A gather or a scatter can be cut along these axes:
//!
//! - **Groups** (planes or heads) and **columns** give independent blocks.
//! - **Source or target rows** cut the table into shards. In a gather, every shard offers its row or zeros, and a merge
//!   picks the row. In a scatter, the updates go to every shard, which skips the rows that it does not own.
//! - **Lookups** cut the index. A gather then copies the table, and a scatter merges partial tables. `Assign` is never
//!   cut along this axis.
//!
//! Operations along edges cut both source and target rows.
//!
//! The planner chooses the split with the fewest estimated cycles whose temporaries fit the [`budget`]. If none fits,
//! the lookups or a product's blocks are processed in several passes. As a last resort, a plan may use all free memory.

pub mod cost;
pub mod estimate;
pub mod product;
pub mod task;

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use burn_scatter_core::Dtype;

use crate::buffer::size_of_element;
use crate::error::require;
use crate::rates::{EXCHANGE_BYTES_PER_CYCLE, SYNC_CYCLES};
use crate::tensor::checked_len;
use crate::{MachineSpec, Mapping, Result};
use cost::Terms;
use task::{Axes, Kind, Split, Task, merged_share};

/// More passes than this save little memory, and the host would take too long over them.
pub const MOST_PASSES: usize = 256;

/// Mini-batches bring new shapes for ever.
const MOST_REMEMBERED: usize = 4096;

/// The bytes of a tile that temporaries may take: poplibs' share, halved until that much is free.
pub fn budget(machine: &MachineSpec, free: usize) -> usize {
    let mut budget = machine.tile_bytes() * 6 / 10;
    while budget > free {
        budget /= 2;
    }
    budget
}

/// The bytes that linearly mapped tensors of these shapes leave free on the fullest tile.
fn free_beside(machine: &MachineSpec, shapes: [&[usize]; 3], dtype: Dtype) -> Result<usize> {
    let (mut held, capacity) = (0usize, machine.tile_bytes());
    for shape in shapes {
        let share = Mapping::linear_share(checked_len(shape, dtype)?, dtype, machine);
        held = held.saturating_add(share * size_of_element(dtype));
    }
    require!(held <= capacity, "the operation's tensors need {held} bytes on a tile, which has only {capacity}");
    Ok(capacity - held)
}

/// The counts of parts that are tried for an axis: about two for each doubling, and the most.
pub fn part_counts(len: usize, tiles: usize) -> Vec<usize> {
    let most = len.min(tiles).max(1);
    let ladder = (0..).map(|rung| 2f64.powf(f64::from(rung) / 2.0).round() as usize).take_while(|&parts| parts < most);
    let mut counts: Vec<_> =
        ladder.chain([most]).map(|parts| len.div_ceil(len.div_ceil(parts).max(1)).max(1)).collect();
    counts.dedup();
    counts
}

/// The ways to cut axes of these lengths into at most `tiles` blocks.
pub fn cuts<const N: usize>(lens: [usize; N], tiles: usize) -> Vec<[usize; N]> {
    let mut known = HashMap::new();
    let mut cuts = vec![([1; N], tiles)];
    for (axis, len) in lens.into_iter().enumerate() {
        let mut finer = Vec::new();
        for (mut parts, room) in cuts {
            for &count in known.entry((len, room)).or_insert_with(|| part_counts(len, room)).iter() {
                parts[axis] = count;
                finer.push((parts, room / count));
            }
        }
        cuts = finer;
    }
    cuts.into_iter().map(|(parts, _)| parts).collect()
}

/// The first of the plans with the fewest cycles.
fn fastest<P>(plans: Vec<P>, cycles: impl Fn(&P) -> f64) -> P {
    let priced = plans.into_iter().map(|plan| (cycles(&plan), plan));
    priced.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is always a plan").1
}

/// Finds a task's best plan for some tiles and a budget, and the bytes of its temporaries.
type Search<T, P> = fn(&T, usize, usize) -> (P, usize);

/// The best plans so far, by task and budget, each with the bytes of its temporaries.
pub struct Plans<T, P>(Mutex<HashMap<(T, usize), (P, usize)>>);

impl<T, P> Default for Plans<T, P> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone + Eq + Hash, P: Copy> Plans<T, P> {
    /// A plan for tiles that have at least `free` bytes. It depends on that only where memory is short.
    pub fn fitting(&self, machine: &MachineSpec, task: &T, free: usize, best_within: Search<T, P>) -> P {
        let within = |budget| {
            let mut remembered = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            if remembered.len() == MOST_REMEMBERED {
                remembered.clear();
            }
            *remembered.entry((task.clone(), budget)).or_insert_with(|| best_within(task, machine.tiles(), budget))
        };
        // The coarse budgets come first, since their plans are likely to be remembered.
        let budgets = [budget(machine, usize::MAX), budget(machine, free)];
        budgets.into_iter().map(within).find(|&(_, bytes)| bytes <= free).unwrap_or_else(|| within(free)).0
    }
}

/// A split, and what it would cost on the busiest tile.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub split: Split,
    /// Of temporaries.
    pub bytes: usize,
    pub steps: usize,
    pub exchanged_bytes: usize,
    pub work: Terms,
}

impl Plan {
    /// Follows the steps of a run, as if a tile held none of what it needs.
    fn new(task: &Task, split: Split) -> Self {
        let block = split.block(&task.extent);
        let (inputs, results) = (task.input_bytes(&block), task.output_elements(&block));
        let (mut work, mut bytes) = (Terms::of_block(task, &split, &block), inputs + task.workspace(&block));
        let (mut steps, mut exchanged, mut share) = (1, inputs, results);
        if task.needs_merging(&split) {
            let partials = task.partials(&split);
            share = merged_share(results, partials);
            let Terms { merge_launch, merged_element, .. } = Terms::of_merge(partials * share);
            work = Terms { merge_launch, merged_element, ..work };
            let merged = partials * share * task.partial_bytes;
            (steps, exchanged, bytes) = (2, exchanged + merged, bytes.max(merged) + share * task.partial_bytes);
        }
        work.fields().into_iter().for_each(|count| *count *= split.passes as f64);
        let stores = if task.carries_over() { 1 } else { split.passes };
        Self {
            split,
            bytes: bytes + results * task.partial_bytes,
            steps: steps * split.passes + stores,
            exchanged_bytes: exchanged * split.passes + stores * share.max(task.output_share) * task.partial_bytes,
            work,
        }
    }

    /// The cycles of sync and exchange.
    pub fn fabric_cycles(&self) -> [f64; 2] {
        [self.steps as f64 * SYNC_CYCLES, self.exchanged_bytes as f64 / EXCHANGE_BYTES_PER_CYCLE]
    }
}

impl Task {
    /// The fastest of the candidates, and its bytes.
    pub fn best_within(&self, tiles: usize, budget: usize) -> (Plan, usize) {
        let cycles = |plan: &Plan| plan.fabric_cycles().iter().sum::<f64>() + plan.work.priced(Terms::rates(self.kind));
        let best = fastest(self.candidates(tiles, budget), cycles);
        (best, best.bytes)
    }

    /// The plans that fit in one pass, or else in several. If none does, those that come closest may
    /// still find room, and otherwise their overflow says what is missing.
    pub fn candidates(&self, tiles: usize, budget: usize) -> Vec<Plan> {
        let cuts = self.cuts(tiles);
        let plan = |parts, passes| Plan::new(self, Split { parts, passes }.trimmed(&self.extent));
        let in_one_pass = cuts.iter().map(|&parts| plan(parts, 1)).filter(|plan| plan.bytes <= budget);
        let in_one_pass: Vec<_> = in_one_pass.collect();
        if !in_one_pass.is_empty() {
            return in_one_pass;
        }
        let least = cuts.iter().map(|&parts| plan(parts, MOST_PASSES).bytes).min().unwrap_or(0);
        let budget = if least <= budget { budget } else { least + least / 16 };
        let passes = part_counts(self.extent.lookups, MOST_PASSES).into_iter().chain([MOST_PASSES]);
        let fitting = |&parts| passes.clone().map(|passes| plan(parts, passes)).find(|plan| plan.bytes <= budget);
        cuts.iter().filter_map(fitting).collect()
    }

    fn cuts(&self, tiles: usize) -> Vec<Axes<usize>> {
        let Axes { groups, lookups, sources, targets, columns } = self.extent;
        let lookups = if self.kind == Kind::Assign { 1 } else { lookups };
        let cuts = cuts([groups, columns, sources, targets, lookups], tiles).into_iter();
        cuts.map(|[groups, columns, sources, targets, lookups]| Axes { groups, lookups, sources, targets, columns })
            .collect()
    }
}
