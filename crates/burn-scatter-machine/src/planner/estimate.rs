//! Plans and prices an operation without running it.

use burn_scatter_core::{Dtype, Geometry};

use super::cost::Terms;
use super::task::{Axis, Form, Kind, Task, Usage};
use super::{Plans, budget, free_beside};
use crate::error::require;
use crate::{Cycles, MachineSpec, Mapping, Result};

/// An operation on rows of f32 whose cost is fitted to measurements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lookup {
    /// Reads `outputs` rows from a table of `inputs` rows.
    Gather,
    /// Adds `inputs` rows into a table of `outputs` rows.
    ScatterAdd,
}

/// The predicted plan and cycles of an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Estimate {
    /// How the work is split among the tiles, written as in a report.
    pub plan: String,
    /// The cycles by phase.
    pub cycles: Cycles,
}

/// Predicts the plan and the cycles of a gather or a scatter, without running it.
///
/// `shape` is `[inputs, features, outputs]`. The estimate assumes linear mappings and an otherwise empty machine.
///
/// ```
/// use burn_scatter_machine::{Lookup, MachineSpec, estimate};
///
/// let [inputs, features, outputs] = [1024, 64, 8192];
/// let gather = estimate(&MachineSpec::BOW, Lookup::Gather, [inputs, features, outputs])?;
/// println!("{} cycles with {}", gather.cycles.total(), gather.plan);
/// # Ok::<(), burn_scatter_machine::Error>(())
/// ```
///
/// # Errors
///
/// A length of 0, or an operation that does not fit on the machine.
pub fn estimate(machine: &MachineSpec, lookup: Lookup, shape: [usize; 3]) -> Result<Estimate> {
    let (task, free) = task(machine, lookup, shape)?;
    let plan = Plans::default().fitting(machine, &task, free, Task::best_within);
    require!(plan.bytes <= free, "the operation needs {} temporary bytes on a tile, and {free} are free", plan.bytes);
    let [sync, exchange] = plan.fabric_cycles().map(|cycles| cycles.ceil() as u64);
    let compute = plan.work.priced(rates(lookup)).ceil() as u64;
    Ok(Estimate { plan: plan.split.to_string(), cycles: Cycles { sync, exchange, compute } })
}

/// For every split that the planner chooses from, the cycles of sync and exchange, and the work.
pub fn priced_splits(machine: &MachineSpec, lookup: Lookup, shape: [usize; 3]) -> Result<Vec<(f64, Terms)>> {
    let (task, free) = task(machine, lookup, shape)?;
    let plans = task.candidates(machine.tiles(), budget(machine, free));
    Ok(plans.iter().map(|plan| (plan.fabric_cycles().iter().sum(), plan.work)).collect())
}

/// The cycles that each unit of work takes.
pub fn rates(lookup: Lookup) -> Terms {
    Terms::rates(kind(lookup))
}

fn kind(lookup: Lookup) -> Kind {
    if lookup == Lookup::Gather { Kind::Gather } else { Kind::Scatter }
}

/// The task, and the bytes that its tensors leave free on the fullest tile.
fn task(machine: &MachineSpec, lookup: Lookup, shape: [usize; 3]) -> Result<(Task, usize)> {
    require!(!shape.contains(&0), "inputs, features and outputs must be at least 1, not {shape:?}");
    let [inputs, width, outputs] = shape;
    let (rows, slots, input_axis) = match lookup {
        Lookup::Gather => (outputs, inputs, Axis::Sources),
        Lookup::ScatterAdd => (inputs, outputs, Axis::Lookups),
    };
    let free = free_beside(machine, [&[outputs, width], &[inputs, width], &[rows]], Dtype::F32)?;
    let task = Task {
        kind: kind(lookup),
        extent: Task::extent_of(kind(lookup), Geometry { planes: 1, rows, slots, width }),
        inputs: vec![
            Usage::new(input_axis, Form::Rows, Dtype::F32),
            Usage::new(Axis::Lookups, Form::Index, Dtype::I32),
        ],
        partial_bytes: 4,
        output_share: Mapping::linear_share(outputs * width, Dtype::F32, machine),
    };
    Ok((task, free))
}
