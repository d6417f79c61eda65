//! A simulated accelerator in the style of Graphcore's IPU: many small processors, called tiles, each of which can
//! access only its own memory.
//!
//! **To run Burn models on the simulator, depend on `burn-scatter-tile`.** Depend on this crate only to work with the
//! simulator directly, for example to [`estimate()`] the cycles of a gather. It does not need Burn.
//!
//! ```
//! use burn_scatter_machine::{Dtype, Geometry, Machine, MachineSpec};
//!
//! let machine = Machine::new(MachineSpec::GC200);
//! let table = machine.upload("table", &[3, 2], Dtype::F32, &[0f32, 1., 2., 3., 4., 5.])?;
//! let index = machine.upload("index", &[2], Dtype::I32, &[2, 0])?;
//!
//! // Read 2 rows from a table of 3 rows, each 2 elements wide.
//! let geometry = Geometry { planes: 1, rows: 2, slots: 3, width: 2 };
//! let rows = machine.start("lookup", &[&table, &index]).gather(geometry, &table, &index)?;
//! assert_eq!(rows.read::<f32>(), [4., 5., 0., 1.]);
//! assert_eq!(machine.report().operations[0].name, "lookup");
//! # Ok::<(), burn_scatter_machine::Error>(())
//! ```
//!
//! Each element of a [`Tensor`] is stored on one tile, which the tensor's [`Mapping`] names. An operation runs as a
//! [`Program`], which is a series of supersteps. In a superstep, all tiles synchronize, exchange data, and then
//! compute. The [`Machine`] enforces each tile's memory limit, counts the exchanged bytes, estimates the cycles, and
//! summarises them in a [`Report`].
//!
//! The tiles compute real results, so this crate is also an independently partitioned implementation of burn-scatter's
//! primitives.
//!
//! # Source layout
//!
//! Each row imports only from itself and the rows below it. A *vertex* is a piece of work that runs on one tile.
//!
//! | module | contents |
//! |---|---|
//! | `mapped/`, `matmul.rs`, `search/`, `sort.rs` | programs made of maps; the matrix product; searches; the sort |
//! | `dense/`, `planned/` | element-wise functions, folds, scans and copies; gathers and scatters |
//! | `program/` | runs supersteps and maps |
//! | `machine.rs` | owns the memory, the cached plans and the journal of operations |
//! | `planner/` | splits gathers, scatters and products among tiles, and has their fitted rates |
//! | `report/` | the journal, and the report as text, JSON and HTML |
//! | `tensor.rs`, `ledger.rs` | tensors, and the account of each tile's memory |
//! | `rates.rs` | the cycles of synchronizing, exchanging, and all other vertices |
//! | `region.rs`, `mapping.rs`, `buffer.rs` | where elements are, and their storage |
//! | `spec.rs`, `error.rs` | machine sizes, and errors |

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
