//! Merges repeated operations, so that a report does not grow with the epochs.

use std::collections::HashMap;

use super::operation::Operation;
use super::step::Tally;
use crate::ledger::Level;
use crate::rates::Class;

/// The kinds of call that an operation has rows for. Mini-batches would bring new ones for ever.
const MOST_ROWS: usize = 16;
const OTHERS: &str = "other shapes";

#[derive(Debug, Default)]
pub struct Journal {
    pub(super) rows: Vec<Operation>,
    rows_by_name: HashMap<String, Vec<usize>>,
    pub(super) step: Tally,
    has_step_ended: bool,
}

impl Journal {
    pub fn add(&mut self, call: &Operation, level: Level) {
        if !self.has_step_ended {
            self.step.add(call, level);
        }
        let rows = self.rows_by_name.entry(call.name.clone()).or_default();
        let is_full = rows.iter().filter(|&&row| self.rows[row].modelled).count() >= MOST_ROWS;
        let find = |inputs: &str, plan: &str| {
            let key = (call.modelled, inputs, plan);
            rows.iter()
                .copied()
                .find(|&row| (self.rows[row].modelled, &*self.rows[row].inputs, &*self.rows[row].plan) == key)
        };
        let (inputs, plan) = match find(&call.inputs, &call.plan) {
            None if is_full && call.modelled => (OTHERS, ""),
            _ => (&*call.inputs, &*call.plan),
        };
        let Some(row) = find(inputs, plan) else {
            rows.push(self.rows.len());
            return self.rows.push(Operation { inputs: inputs.to_owned(), plan: plan.to_owned(), ..call.clone() });
        };
        let row = &mut self.rows[row];
        row.calls += call.calls;
        row.steps += call.steps;
        row.exchanged_bytes += call.exchanged_bytes;
        row.cycles += call.cycles;
    }

    pub fn add_elementwise(&mut self, class: Class, work: f64) {
        if !self.has_step_ended {
            self.step.elementwise_work[class as usize] += work;
        }
    }

    pub fn begin_step(&mut self) {
        (self.step, self.has_step_ended) = (Tally::default(), false);
    }

    pub fn end_step(&mut self) {
        self.has_step_ended = true;
    }
}
