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
    /// Computing on the tiles.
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
    /// Operations that the host computed, because the tiles have no program for them.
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

/// All calls of one operation that had the same input shapes and the same plan. The figures are sums over the calls.
///
/// An operation has at most 16 such entries in a report, plus one for all its other shapes. A report therefore grows
/// neither with epochs nor with mini-batches.
///
/// # Names
///
/// Burn's own operations have the prefix `burn::`. The other names are burn-scatter's primitives.
///
/// - **Maps:** Burn's element-wise functions, broadcasts and casts, the checks of arguments, `Accumulate`, `Descend`
///   (optimizers), `Dropout`, `Share` and `…Rows`.
/// - **Folds and scans:** `burn::Sum…`, `Mean…`, `Prod…`, `Min…`, `Max…`, `Arg…`, `Any`, `All` and `CumSum`. Burn's
///   softmaxes and norms combine folds with maps.
/// - **Copies:** `burn::Slice`, `SliceAssign`, `SwapDims`, `Permute`, `Flip`, `Unfold` and `Cat`.
/// - **Matrix products:** `burn::Matmul`, `burn::Linear…` and `WeightGradient`.
/// - **Gathers and scatters:** `Spread` (for `index_select` and gradients), `Reduce …`, `Propagate …`, `EdgeDot`,
///   `…Gradient`, and `Centre…` (for softmax and variance). Burn's gathers, adding scatters and embeddings run in the
///   same way.
/// - **Searches:** `Knn` and `FarthestPoints`.
/// - **Sorts:** `Sort` and `Compact`.
/// - **Transfers:** `burn::FromData` and `burn::IntoData`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Operation {
    /// The operation's name.
    pub name: String,
    /// The operation's family. One that has stages of several kinds is listed under its main kind.
    pub kind: OperationKind,
    /// The types and shapes of the inputs, or "other shapes" in the entry that collects the remaining calls.
    pub inputs: String,
    /// The operation's stages, and how each was split among the tiles.
    ///
    /// For example, `gather: lookups 4 × columns 2` means that the lookups were cut into 4 parts and the columns into
    /// 2, for 8 tiles in all.
    pub plan: String,
    /// False if the host did the work. No supersteps or cycles are then counted.
    pub modelled: bool,
    /// How often it ran.
    pub calls: u64,
    /// The number of supersteps, each of which is one round of sync, exchange and compute.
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
