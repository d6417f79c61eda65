//! Where a machine's memory and cycles went.

mod html;
mod journal;
mod operation;
mod step;
mod text;

use serde::Serialize;

use crate::ledger::{Advice, Peaks};
use crate::{Holding, MachineSpec, Overflow};
pub(crate) use journal::Journal;
pub use operation::{Cycles, Operation, OperationKind};
pub use step::{KindTotal, Moment, Step};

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
        let (operations, step) = (journal.rows.clone(), journal.step.summary(&machine));
        let mean = peak_bytes.iter().map(|&bytes| bytes as f64).sum::<f64>() / peak_bytes.len() as f64;
        let imbalance = if mean > 0.0 { peak_bytes[fullest_tile] as f64 / mean } else { 1.0 };
        let cycles = operations.iter().map(|operation| operation.cycles).sum();
        Self { machine, overflow, advice, fullest_tile, largest, imbalance, cycles, step, operations, peak_bytes }
    }

    /// An object with this struct's fields.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report is plain data")
    }
}
