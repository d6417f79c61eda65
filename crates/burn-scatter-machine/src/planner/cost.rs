//! The cycles of a gather's or a scatter's compute phases. A sync and an exchange cost what the hardware's figures say.

use super::task::{Axes, Kind, Split, Task};

/// Counts of the things that take cycles, or the cycles that one of each takes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Terms {
    /// Starting and ending the operation.
    pub launch: f64,
    /// A lookup that a tile tests against its rows.
    pub lookup: f64,
    /// A lookup that falls within them.
    pub hit: f64,
    /// An element of the row of such a lookup.
    pub hit_element: f64,
    /// An element that arrives, and is rearranged for the kernel.
    pub input_element: f64,
    /// An element of a block's result, which is cleared and rearranged for the exchange.
    pub output_element: f64,
    /// Starting the merge of partial results.
    pub merge_launch: f64,
    /// An element of a partial result that is merged.
    pub merged_element: f64,
}

// Both sets are what the `calibrate` example finds for Graphcore's measurements on a Bow.
const GATHER: Terms = Terms {
    launch: 1208.0,
    lookup: 2.89,
    hit: 0.34,
    hit_element: 1.47,
    input_element: 3.62,
    output_element: 0.55,
    merge_launch: 3450.0,
    merged_element: 0.75,
};
const SCATTER: Terms = Terms {
    launch: 1984.0,
    lookup: 24.71,
    hit: 0.1,
    hit_element: 0.1,
    input_element: 4.77,
    output_element: 5.44,
    merge_launch: 380.0,
    merged_element: 0.1,
};

impl Terms {
    /// The fields, in order.
    pub fn fields(&mut self) -> [&mut f64; 8] {
        let Self { launch, lookup, hit, hit_element, input_element, output_element, merge_launch, merged_element } =
            self;
        [launch, lookup, hit, hit_element, input_element, output_element, merge_launch, merged_element]
    }

    /// The cycles of these counts.
    #[inline]
    pub fn priced(mut self, mut rates: Self) -> f64 {
        self.fields().into_iter().zip(rates.fields()).map(|(count, rate)| *count * *rate).sum()
    }

    pub(crate) fn rates(kind: Kind) -> Self {
        if kind == Kind::Gather { GATHER } else { SCATTER }
    }

    /// The work on one block, for an index that is spread evenly.
    pub(crate) fn of_block(task: &Task, split: &Split, block: &Axes<usize>) -> Self {
        let [lookups, row] = [block.lookups, block.groups * block.columns].map(|count| count as f64);
        let [sources, targets] = [split.parts.sources, split.parts.targets].map(|parts| parts as f64);
        let (lookups, hits) = match task.kind {
            // Sorted edges lead to few rows, so only the finer of the two cuts shares them out.
            Kind::Propagate => {
                let reached = lookups.min(task.extent.lookups as f64 / targets);
                (reached, reached / sources)
            }
            _ => (lookups, lookups / sources / targets),
        };
        let input_rows = match task.kind {
            Kind::Gather => block.sources as f64,
            Kind::Scatter | Kind::Assign => lookups,
            Kind::Propagate => hits,
            Kind::Dot => 2.0 * hits,
        };
        Self {
            launch: 1.0 / split.passes as f64,
            lookup: lookups,
            hit: hits,
            hit_element: hits * row,
            input_element: input_rows * row,
            output_element: task.output_elements(block) as f64,
            ..Self::default()
        }
    }

    /// The merging of this many elements of partial results.
    pub(crate) fn of_merge(elements: usize) -> Self {
        Self { merge_launch: 1.0, merged_element: elements as f64, ..Self::default() }
    }
}
