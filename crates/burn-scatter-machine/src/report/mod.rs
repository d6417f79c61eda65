//! Where a machine's memory and cycles went.

mod html;
mod journal;
mod step;
mod text;

use std::iter::Sum;
use std::ops::AddAssign;

use serde::Serialize;

use crate::ledger::Peaks;
use crate::{Holding, MachineSpec, Overflow};
pub(crate) use journal::Journal;
pub use step::{KindTotal, Moment, OperationKind, Step};

/// Estimated cycles, by phase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cycles {
    /// Waiting for all tiles to be ready.
    pub sync: u64,
    /// Moving data between tiles.
    pub exchange: u64,
    /// Running vertices.
    pub compute: u64,
}

impl Cycles {
    /// The sum of the phases.
    pub fn total(&self) -> u64 {
        self.sync + self.exchange + self.compute
    }
}

impl AddAssign for Cycles {
    fn add_assign(&mut self, other: Self) {
        self.sync += other.sync;
        self.exchange += other.exchange;
        self.compute += other.compute;
    }
}

impl Sum for Cycles {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum += part);
        sum
    }
}

/// All calls of one operation with the same inputs and plan. The figures are sums over the calls.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Operation {
    /// What was done.
    pub name: String,
    /// What it mostly is.
    pub kind: OperationKind,
    /// The types and shapes of the inputs, or "other shapes" for those past an operation's first 16.
    pub inputs: String,
    /// The stages, and how each was split among the tiles.
    pub plan: String,
    /// False if the host did the work, which then has neither steps nor cycles.
    pub modelled: bool,
    /// How often it ran.
    pub calls: u64,
    /// Rounds of sync, exchange and compute.
    pub steps: u64,
    /// The bytes that tiles received from other tiles, or exchanged with the host.
    pub exchanged_bytes: u64,
    /// The estimated time.
    pub cycles: Cycles,
}

impl Operation {
    pub(crate) fn new(name: &str, inputs: String) -> Self {
        let (name, plan, cycles) = (name.to_owned(), String::new(), Cycles::default());
        Self {
            name,
            kind: OperationKind::Layout,
            inputs,
            plan,
            modelled: true,
            calls: 1,
            steps: 0,
            exchanged_bytes: 0,
            cycles,
        }
    }

    /// What each step adds to.
    pub(crate) fn counters(&mut self) -> [&mut u64; 5] {
        let Self { steps, exchanged_bytes, cycles: Cycles { sync, exchange, compute }, .. } = self;
        [steps, exchanged_bytes, sync, exchange, compute]
    }
}

/// What to do about an overflow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Advice {
    /// The oldest of the tensors of one size that together took most of the fullest tile at its peak.
    pub shrink: String,
    /// How many those were.
    pub count: usize,
    /// Their bytes on that tile.
    pub bytes: usize,
    /// A number of such tiles on which the work was planned again, with linear mappings, and fitted.
    ///
    /// Only `burn-scatter-tile` finds it. It has none past 65,536.
    pub tiles: Option<usize>,
}

/// What a machine has done. It can be had after an overflow too.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The machine, with the limit of a tile.
    pub machine: MachineSpec,
    /// The first request that did not fit.
    pub overflow: Option<Overflow>,
    /// What to do about that.
    pub advice: Option<Advice>,
    /// The tile with the highest peak.
    pub fullest_tile: usize,
    /// The largest things on that tile, at its peak.
    pub largest: Vec<Holding>,
    /// The highest peak over the mean of the peaks: 1 if the tiles are used evenly.
    pub imbalance: f64,
    /// The sum over all operations.
    pub cycles: Cycles,
    /// The last step that was begun, or else all operations.
    pub step: Step,
    /// In the order of their first calls.
    pub operations: Vec<Operation>,
    /// The most memory that was asked of each tile. After an overflow, some are over the limit.
    pub peak_bytes: Vec<usize>,
}

impl Report {
    pub(crate) fn new(machine: MachineSpec, peaks: Peaks, journal: &Journal) -> Self {
        let Peaks { bytes: peak_bytes, fullest_tile, largest, overflow, advice } = peaks;
        let (operations, step) = (journal.operations(), journal.step(&machine));
        let mean = peak_bytes.iter().map(|&bytes| bytes as f64).sum::<f64>() / peak_bytes.len() as f64;
        let imbalance = if mean > 0.0 { peak_bytes[fullest_tile] as f64 / mean } else { 1.0 };
        let cycles = operations.iter().map(|operation| operation.cycles).sum();
        Self { machine, overflow, advice, fullest_tile, largest, imbalance, cycles, step, operations, peak_bytes }
    }

    /// An object with this struct's fields.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report is plain data")
    }

    /// A page that needs no other file and has no script.
    pub fn to_html(&self, title: &str) -> String {
        html::Page { report: self, title }.to_string()
    }
}
