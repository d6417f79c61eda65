//! A step of a model as a whole: its time by kind of operation, and the memory that is alive during it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::operation::{Cycles, Operation, OperationKind};
use crate::MachineSpec;
use crate::ledger::Level;

/// A longer step has one moment for several operations.
const MOST_MOMENTS: usize = 1024;

/// The operations of one kind in a step.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct KindTotal {
    /// The kind of operation.
    pub kind: OperationKind,
    /// The number of calls.
    pub calls: u64,
    /// The bytes that the calls exchanged.
    pub exchanged_bytes: u64,
    /// The estimated cycles of the calls.
    pub cycles: Cycles,
    /// Those cycles as a time, at the machine's clock rate.
    pub milliseconds: f64,
}

/// The peak memory in use during one operation, including its temporary data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Moment {
    /// The operation's name.
    pub operation: String,
    /// The cycles from the start of the step to the end of the operation.
    pub end: u64,
    /// The bytes in use on the fullest tile.
    pub fullest_bytes: usize,
    /// The mean of the bytes in use on all tiles.
    pub mean_bytes: usize,
}

/// One training step: what ran between [`begin_step`](crate::Machine::begin_step) and
/// [`end_step`](crate::Machine::end_step).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The estimated cycles of the step.
    pub cycles: Cycles,
    /// Those cycles as a time, at the machine's clock rate.
    pub milliseconds: f64,
    /// The share of the calls, from 0 to 1, that the host computed. No cycles are counted for them.
    pub not_modelled: f64,
    /// The totals for each kind of operation, the slowest kind first.
    pub kinds: Vec<KindTotal>,
    /// The memory in use during each operation, in order.
    ///
    /// There are at most 1,024 entries. In a longer step, each entry covers several operations and shows their peak.
    pub alive: Vec<Moment>,
    /// For the calibration: the work of each class of element-wise function on the busiest tiles.
    #[doc(hidden)]
    #[serde(skip)]
    pub elementwise_work: [f64; 3],
}

#[derive(Debug, Default)]
pub struct Tally {
    /// The calls, the exchanged bytes and the cycles.
    kinds: BTreeMap<OperationKind, (u64, u64, Cycles)>,
    calls: u64,
    elapsed: u64,
    alive: Vec<Moment>,
    /// A moment stands for 2 to this power of operations.
    halvings: u32,
    pub elementwise_work: [f64; 3],
}

fn fuller(earlier: &Moment, later: &Moment) -> Moment {
    Moment { end: later.end, ..if earlier.fullest_bytes >= later.fullest_bytes { earlier } else { later }.clone() }
}

impl Tally {
    pub fn add(&mut self, call: &Operation, level: Level) {
        let (calls, bytes, cycles) = self.kinds.entry(call.kind).or_default();
        (*calls, *bytes) = (*calls + 1, *bytes + call.exchanged_bytes);
        *cycles += call.cycles;
        self.elapsed += call.cycles.total();
        if self.calls == (MOST_MOMENTS as u64) << self.halvings {
            self.alive = self.alive.chunks_exact(2).map(|pair| fuller(&pair[0], &pair[1])).collect();
            self.halvings += 1;
        }
        let moment = Moment {
            operation: call.name.clone(),
            end: self.elapsed,
            fullest_bytes: level.fullest,
            mean_bytes: level.mean,
        };
        match self.alive.get_mut((self.calls >> self.halvings) as usize) {
            Some(last) => *last = fuller(last, &moment),
            None => self.alive.push(moment),
        }
        self.calls += 1;
    }

    pub fn summary(&self, machine: &MachineSpec) -> Step {
        let total = |(&kind, &(calls, exchanged_bytes, cycles)): (_, &(_, _, Cycles))| KindTotal {
            kind,
            calls,
            exchanged_bytes,
            cycles,
            milliseconds: machine.milliseconds(cycles.total()),
        };
        let mut kinds: Vec<_> = self.kinds.iter().map(total).collect();
        kinds.sort_by_key(|kind| Reverse(kind.cycles.total()));
        let on_host = self.kinds.get(&OperationKind::NotModelled).map_or(0, |&(calls, ..)| calls);
        Step {
            cycles: kinds.iter().map(|kind| kind.cycles).sum(),
            milliseconds: machine.milliseconds(self.elapsed),
            not_modelled: on_host as f64 / self.calls.max(1) as f64,
            kinds,
            alive: self.alive.clone(),
            elementwise_work: self.elementwise_work,
        }
    }
}
