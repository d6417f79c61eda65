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

/// The memory and cycles that a machine has used. A report is also available after an overflow.
///
/// Its `Display` prints whether the work fits, and the time of a step by kind of operation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The machine's size and clock rate.
    pub machine: MachineSpec,
    /// The first request for memory that did not fit, if any.
    pub overflow: Option<Overflow>,
    /// How to avoid the overflow, if there was one.
    pub advice: Option<Advice>,
    /// The tile with the highest peak of memory.
    pub fullest_tile: usize,
    /// The five largest tensors or buffers on the fullest tile, at its peak.
    pub largest: Vec<Holding>,
    /// The highest peak divided by the mean of all tiles' peaks. It is 1 if the tiles are used evenly.
    pub imbalance: f64,
    /// The total cycles of all operations.
    pub cycles: Cycles,
    /// The last training step that was begun. If none was, it covers all operations.
    pub step: Step,
    /// The operations of the whole run, in the order of their first calls.
    pub operations: Vec<Operation>,
    /// Each tile's peak memory. Requests that did not fit are included, so a peak can exceed the tile's size.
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

    /// The report as a JSON object with this struct's fields.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report is plain data")
    }
}
