//! What is recorded of one operation.

use std::fmt;
use std::iter::Sum;
use std::ops::AddAssign;

use serde::Serialize;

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

/// A family of operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OperationKind {
    /// Slices, transposes, concatenation and changes of mapping.
    Layout,
    /// Element-wise functions, broadcasts, casts, checks and optimizers' updates.
    Elementwise,
    /// Sums, means, extrema and cumulative sums along a dim.
    Reduction,
    /// Rows read by an index.
    Gather,
    /// Rows reduced by an index.
    Scatter,
    /// A gather and a scatter in one, as in `propagate` and `edge_dot`.
    Edges,
    /// Neighbour search and sampling of points.
    Search,
    /// Sorting an index.
    Sort,
    /// Matrix products.
    Product,
    /// The tiles' side of copies from and to the host.
    Transfer,
    /// What the host did in the tiles' place.
    NotModelled,
}

impl fmt::Display for OperationKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Layout => "slices and transposes",
            Self::Elementwise => "element-wise",
            Self::Reduction => "reductions",
            Self::Gather => "gathers",
            Self::Scatter => "scatters",
            Self::Edges => "along edges",
            Self::Search => "searches",
            Self::Sort => "sorting",
            Self::Product => "matrix products",
            Self::Transfer => "host transfers",
            Self::NotModelled => "not modelled",
        })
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
