//! A machine: its memory, its plans and the journal of what it ran.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use burn_scatter_core::Dtype;
use bytemuck::Pod;

use crate::buffer::is_float;
use crate::ledger::{Ledger, Resident};
use crate::planner::product::{Blocking, ProductTask};
use crate::planner::task::{Split, Task};
use crate::planner::{Plan, Plans};
use crate::report::Journal;
use crate::tensor::checked_len;
use crate::{MachineSpec, Mapping, Report, Result, Tensor};

type Mapper = Box<dyn Fn(usize, Dtype) -> Mapping + Send + Sync>;

/// A simulated machine of tiles. It owns their memory, and records what runs on them. Threads can share one.
pub struct Machine {
    spec: MachineSpec,
    mapper: Mapper,
    journal: Mutex<Journal>,
    pub(crate) ledger: Ledger,
    pub(crate) lookups: Plans<Task, Plan>,
    pub(crate) products: Plans<ProductTask, Blocking>,
    pub(crate) forced_split: Option<Split>,
}

impl Machine {
    /// A machine with empty tiles.
    pub fn new(spec: MachineSpec) -> Self {
        Self {
            spec,
            mapper: Box::new(move |len, dtype| Mapping::linear(len, dtype, &spec)),
            journal: Mutex::default(),
            ledger: Ledger::new(&spec, false),
            lookups: Plans::default(),
            products: Plans::default(),
            forced_split: None,
        }
    }

    /// Replaces the default, linear [`Mapping`] of new tensors. `mapper` receives the number of elements and their
    /// type.
    #[must_use]
    pub fn with_mapper(self, mapper: impl Fn(usize, Dtype) -> Mapping + Send + Sync + 'static) -> Self {
        Self { mapper: Box::new(mapper), ..self }
    }

    /// Turns on planning mode, which runs the same programs on shapes alone. Use it to get the report of a model that
    /// is too large to simulate.
    ///
    /// Float tensors then carry only their shapes. So do sorted tensors, and anything computed from either. Other
    /// integer tensors keep their values, because those can decide shapes. An overflow appears in the report, but is
    /// not an error.
    #[must_use]
    pub fn planning(self) -> Self {
        Self { ledger: Ledger::new(&self.spec, true), ..self }
    }

    /// Overrules the planner, so that tests reach every kind of split.
    #[doc(hidden)]
    #[must_use]
    pub fn with_split(self, split: Split) -> Self {
        Self { forced_split: Some(split), ..self }
    }

    /// The machine's size.
    pub fn spec(&self) -> &MachineSpec {
        &self.spec
    }

    /// A tensor of zeros, with the default mapping unless one is given. Reports call it `name`.
    ///
    /// # Errors
    ///
    /// The tensor does not fit, or `mapping` was made for another length or a larger machine.
    pub fn zeros(&self, name: &str, shape: &[usize], dtype: Dtype, mapping: Option<&Mapping>) -> Result<Tensor> {
        self.allocate(name, shape, dtype, mapping, true)
    }

    /// A tensor that takes memory on the tiles, and has no values.
    #[doc(hidden)]
    pub fn placeholder(&self, name: &str, shape: &[usize], dtype: Dtype) -> Result<Tensor> {
        self.allocate(name, shape, dtype, None, false)
    }

    pub(crate) fn allocate(
        &self,
        name: &str,
        shape: &[usize],
        dtype: Dtype,
        mapping: Option<&Mapping>,
        wants_values: bool,
    ) -> Result<Tensor> {
        let len = checked_len(shape, dtype)?;
        let mapping = mapping.cloned().unwrap_or_else(|| (self.mapper)(len, dtype));
        mapping.check_suits(len, &self.spec)?;
        let resident = Resident { name: name.to_owned(), shape: shape.to_vec(), dtype, mapping };
        Tensor::zeros(&self.ledger, resident, wants_values && !(is_float(dtype) && self.ledger.is_planning()))
    }

    /// Copies row-major values from the host into a tensor with the default mapping.
    ///
    /// # Errors
    ///
    /// The tensor does not fit, or the size of `values` does not match `shape` and `dtype`.
    pub fn upload<T: Pod>(&self, name: &str, shape: &[usize], dtype: Dtype, values: &[T]) -> Result<Tensor> {
        let mut tensor = self.zeros(name, shape, dtype, None)?;
        tensor.write(values)?;
        Ok(tensor)
    }

    /// Marks the start of a training step. The report's [`Step`](crate::Step) then covers only what follows.
    pub fn begin_step(&self) {
        self.ledger.take_level();
        self.journal().begin_step();
    }

    /// Marks the end of the training step. Later operations count only in the rest of the report.
    pub fn end_step(&self) {
        self.journal().end_step();
    }

    /// Reports the memory and cycles that the machine has used so far.
    pub fn report(&self) -> Report {
        Report::new(self.spec, self.ledger.peaks(), &self.journal())
    }

    /// Whether any request did not fit.
    #[doc(hidden)]
    pub fn has_overflowed(&self) -> bool {
        self.ledger.has_overflowed()
    }

    pub(crate) fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl From<MachineSpec> for Machine {
    fn from(spec: MachineSpec) -> Self {
        Self::new(spec)
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Machine({})", self.spec)
    }
}
