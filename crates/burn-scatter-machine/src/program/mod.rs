//! Runs operations as supersteps of sync, exchange and compute.

mod exchange;
mod map;
mod step;

use burn_scatter_core::Dtype;

use crate::error::require;
use crate::rates::{EXCHANGE_BYTES_PER_CYCLE, SYNC_CYCLES};
use crate::region::{Region, Spans};
use crate::{Machine, Mapping, Operation, OperationKind, Result, Tensor};
use exchange::Traffic;
pub(crate) use map::{Read, rows_of};
pub(crate) use step::{Kernel, Vertex};

/// The tiles times the passes that a plan follows one by one.
const SAMPLED_VERTICES: usize = 1 << 13;

/// One operation that is running on a [`Machine`]. It counts its supersteps and cycles for the report.
///
/// Its methods are the tile versions of the kernels in `burn-scatter-cpu`. They take the same arguments, and may
/// likewise change in any release. Their inputs may have any mapping. A *slot* is an output row of a scatter, or a row
/// of the table in a gather. Positions are i32, and are not checked.
///
/// The methods return an error for an overflow, a tensor of another machine, or lengths that do not match. They panic
/// on a type that the kernel does not support.
#[derive(Debug)]
pub struct Program<'m> {
    pub(crate) machine: &'m Machine,
    /// False where a machine that is planning cannot compute integers either, or should not.
    pub(crate) computes: bool,
    record: Operation,
}

impl Machine {
    /// Starts a program. Once it is dropped, the report lists it under `name` and the shapes of `inputs`.
    pub fn start(&self, name: &str, inputs: &[&Tensor]) -> Program<'_> {
        let computes = inputs.iter().all(|input| input.has_values());
        let inputs: Vec<_> = inputs.iter().map(|input| format!("{input:?}")).collect();
        Program { machine: self, computes, record: Operation::new(name, inputs.join(", ")) }
    }
}

impl Program<'_> {
    /// Counts a copy from or to the host as one superstep, in which each tile moves its part. The time of the link to
    /// the host is not counted.
    pub fn transfer(&mut self, tensor: &Tensor) {
        let mut traffic = Traffic::new(self.machine.spec());
        tensor.mapping().loads().iter().for_each(|&(tile, len)| traffic.received[tile] = len * tensor.element_bytes());
        self.record.kind = OperationKind::Transfer;
        self.count_step(&traffic, 0.0);
    }

    /// Reports the operation as not modelled, and discards any supersteps that it has counted.
    pub fn leave_to_host(&mut self) {
        let fresh = Operation::new(&self.record.name, String::new());
        self.record = Operation { modelled: false, kind: OperationKind::NotModelled, ..fresh };
    }

    /// Copies a tensor to another mapping.
    pub fn remap(&mut self, tensor: &Tensor, mapping: &Mapping) -> Result<Tensor> {
        let mut out = self.output(tensor.shape(), tensor.dtype(), Some(mapping))?;
        self.copy(tensor, &mut out, [(tensor.whole(), tensor.whole())])?;
        Ok(out)
    }

    /// The tensor itself if nobody else holds it, and otherwise a copy on the same tiles.
    pub(crate) fn writable(&mut self, tensor: Tensor) -> Result<Tensor> {
        self.check_is_here(&tensor)?;
        if tensor.is_unique() { Ok(tensor) } else { self.remap(&tensor, tensor.mapping()) }
    }

    pub(crate) fn output(&self, shape: &[usize], dtype: Dtype, mapping: Option<&Mapping>) -> Result<Tensor> {
        self.machine.allocate(&self.record.name, shape, dtype, mapping, self.computes)
    }

    /// A flat tensor that the program drops again.
    pub(crate) fn temporary(&self, dtype: Dtype, mapping: &Mapping) -> Result<Tensor> {
        let name = format!("a temporary of {}", self.record.name);
        self.machine.allocate(&name, &[mapping.elements()], dtype, Some(mapping), self.computes)
    }

    /// Positions that are known before the program runs, which a compiler would place on the tiles.
    pub(crate) fn constant(&self, values: &[u32], mapping: Option<&Mapping>) -> Result<Tensor> {
        let name = format!("a constant of {}", self.record.name);
        let mut constant = self.machine.zeros(&name, &[values.len()], Dtype::I32, mapping)?;
        constant.write(values)?;
        Ok(constant)
    }

    /// A step that computes nothing: it sends each region of `from` to a region of `to`.
    pub(crate) fn copy(
        &mut self,
        from: &Tensor,
        to: &mut Tensor,
        regions: impl IntoIterator<Item = (Region, Region)>,
    ) -> Result<()> {
        self.copy_all(to, regions.into_iter().map(|(source, target)| (from, source, target)))
    }

    /// The same from several tensors.
    pub(crate) fn copy_all<'a>(
        &mut self,
        to: &mut Tensor,
        regions: impl IntoIterator<Item = (&'a Tensor, Region, Region)>,
    ) -> Result<()> {
        let mut traffic = Traffic::new(self.machine.spec());
        for (from, source, target) in regions {
            self.check_is_here(from)?;
            if self.computes && from.has_values() && to.has_values() {
                to.copy_in(target, from, source, |sender, receiver, bytes| traffic.add(sender, receiver, bytes));
            } else {
                traffic.add_copy(
                    Spans::new(from.mapping(), source),
                    Spans::new(to.mapping(), target),
                    to.element_bytes(),
                );
                to.forget_values();
            }
        }
        self.count_step(&traffic, 0.0);
        Ok(())
    }

    /// Runs passes that are alike but for the first and the last. Where nothing is computed, a sample stands for all
    /// between those, which differ only in where their bytes lie.
    pub(crate) fn in_passes(
        &mut self,
        count: usize,
        mut run: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        let (between, sampled) = (count.saturating_sub(2), SAMPLED_VERTICES.div_ceil(self.machine.spec().tiles()));
        if self.computes || between <= sampled {
            return (0..count).try_for_each(|pass| run(self, pass));
        }
        run(self, 0)?;
        let before = self.record.counters().map(|counter| *counter);
        (0..sampled).try_for_each(|at| run(self, 1 + at * between / sampled))?;
        for (counter, before) in self.record.counters().into_iter().zip(before) {
            *counter = before + (*counter - before) * between as u64 / sampled as u64;
        }
        run(self, count - 1)
    }

    /// Adds to the plan that the report shows. An operation is of the last kind, in their order, among its stages.
    pub(crate) fn describe(&mut self, kind: OperationKind, stage: &str) {
        self.record.kind = self.record.kind.max(kind);
        let plan = &mut self.record.plan;
        if plan.is_empty() {
            plan.push_str(stage);
        } else if plan.rsplit("; ").next() != Some(stage) {
            plan.extend(["; ", stage]);
        }
    }

    /// Each phase lasts as long as its slowest tile.
    fn count_step(&mut self, traffic: &Traffic, compute_cycles: f64) {
        let record = &mut self.record;
        record.steps += 1;
        record.exchanged_bytes += traffic.received.iter().sum::<usize>() as u64;
        record.cycles.sync += SYNC_CYCLES as u64;
        record.cycles.exchange += (traffic.busiest() as f64 / EXCHANGE_BYTES_PER_CYCLE).ceil() as u64;
        record.cycles.compute += compute_cycles.ceil() as u64;
    }

    fn check_is_here(&self, tensor: &Tensor) -> Result<()> {
        require!(self.machine.ledger.issued(tensor.lease()), "{}: {tensor:?} is on another machine", self.record.name);
        Ok(())
    }

    pub(crate) fn check_len(&self, tensor: &Tensor, len: usize) -> Result<()> {
        require!(tensor.len() == len, "{}: {tensor:?} should have {len} elements", self.record.name);
        Ok(())
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        let level = self.machine.ledger.take_level();
        self.machine.journal().add(&self.record, level);
    }
}
