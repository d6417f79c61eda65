//! A simulated accelerator of many tiles, in the style of Graphcore's IPU.
//!
//! Every element of a [`Tensor`] lives on one tile, as its [`Mapping`] says. A [`Program`] repeats three
//! phases: all tiles sync, exchange data, and compute on what they then hold. The [`Machine`] enforces
//! each tile's memory, counts the exchange, estimates the cycles, and sums it all up in a [`Report`].
//!
//! ```
//! use burn_scatter_machine::{Dtype, Geometry, Machine, MachineSpec};
//!
//! let machine = Machine::new(MachineSpec::GC200);
//! let table = machine.upload("table", &[3, 2], Dtype::F32, &[0f32, 1., 2., 3., 4., 5.])?;
//! let index = machine.upload("index", &[2], Dtype::I32, &[2, 0])?;
//!
//! let geometry = Geometry { planes: 1, rows: 2, slots: 3, width: 2 };
//! let rows = machine.start("lookup", &[&table, &index]).gather(geometry, &table, &index)?;
//! assert_eq!(rows.read::<f32>(), [4., 5., 0., 1.]);
//! assert_eq!(machine.report().operations[0].name, "lookup");
//! # Ok::<(), burn_scatter_machine::Error>(())
//! ```
//!
//! To run Burn models on it, use `burn-scatter-tile`.

mod buffer;
mod dense;
mod error;
mod ledger;
mod machine;
mod mapped;
mod mapping;
mod matmul;
mod planned;
mod planner;
mod program;
mod rates;
mod region;
mod report;
mod search;
mod sort;
mod spec;
mod tensor;

pub use burn_scatter_core::{Dtype, Geometry};
pub use error::{Error, Holding, Overflow, Result};
pub use ledger::Advice;
pub use machine::Machine;
pub use mapping::Mapping;
pub use planner::estimate::{Estimate, Lookup, estimate};
pub use program::Program;
pub use report::{Cycles, KindTotal, Moment, Operation, OperationKind, Report, Step};
pub use spec::MachineSpec;
pub use tensor::Tensor;

/// For this project's backend, tests and calibration. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::dense::elementwise::{Function, Operand};
    pub use crate::dense::fold::Fold;
    pub use crate::dense::layout::Strided;
    pub use crate::matmul::Factor;
    pub use crate::planner::cost::Terms;
    pub use crate::planner::estimate::{priced_splits, rates};
    pub use crate::planner::product::{PRODUCT_RATES, PRODUCT_TERMS, priced_blockings};
    pub use crate::planner::task::{Axes, Split};
    pub use crate::rates::Class;
    pub use crate::spec::MOST_TILES;
}
