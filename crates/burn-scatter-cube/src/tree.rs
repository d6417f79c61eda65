//! Reduces any slot in a bounded number of iterations, and in a fixed order.
//!
//! Level `l` of the tree has a node for every aligned run of `64^l` sorted positions. Only the nodes that lie within
//! one slot are computed, so a long slot is shared among workgroups and a short one costs nothing. A slot is then at
//! most 126 nodes or rows of each level and those of the top level, taken from left to right.
//!
//! A kernel that reduces is launched once for each [`Pass`]. A workgroup that builds makes two levels, with a barrier
//! between them, so no launch needs a fence for the whole device. One such pass serves up to 4 million rows. The last
//! pass has a thread for each slot and column. The nodes need 1/63 of the memory that the messages would.

use crate::index::count_below;
use crate::prelude::*;
use crate::tuning::TUNING;

const FANOUT_BITS: usize = 6;
const FANOUT: usize = 1 << FANOUT_BITS;

/// Up to this many positions need no tree.
const LONGEST_FLAT: usize = 256;

/// Where terms must cancel, as in the gradient of attention, a thread sums this many before they join its total.
pub const RUN: usize = 8;

/// The most nodes of the top level.
const LONGEST_TOP: usize = 1024;

/// The most bytes of a tree's nodes. Rows that need more are reduced some columns at a time.
const LARGEST_SCRATCH: u64 = 256 << 20;

/// Rows or edges, sorted by slot.
#[derive(Clone, Copy, Debug)]
pub struct Csr<'a> {
    /// The rows or edges, by slot.
    pub order: &'a CubeTensor,
    /// Where each slot starts in `order`, and where the last ends.
    pub offsets: &'a CubeTensor,
    /// The row of the source that each entry of `order` reads.
    pub neighbors: &'a CubeTensor,
}

/// The launches of one reduction. A column is a vector, and those of all planes are numbered together.
pub struct Tree {
    lists: [View; 3],
    like: CubeTensor,
    pub slots: usize,
    positions: usize,
    levels: usize,
    columns: usize,
    /// The columns that are reduced at a time.
    block: usize,
}

impl Tree {
    /// A node's column takes up to `node_bytes` of one scratch buffer. The [`Pass`] must be a kernel's first argument.
    pub fn new(Csr { order, offsets, neighbors }: Csr, columns: usize, node_bytes: usize) -> Self {
        let (slots, positions) = (len(offsets) - 1, len(order));
        let levels = match positions {
            ..=LONGEST_FLAT => 0,
            _ if positions >> (2 * FANOUT_BITS) <= LONGEST_TOP => 2,
            _ => 4,
        };
        let room = LARGEST_SCRATCH.min(offsets.client.properties().memory.max_page_size) as usize;
        let block = (room / (nodes_below(levels, positions) * node_bytes).max(1)).clamp(1, columns);
        let lists = View::group([order, offsets, neighbors].map(Some), offsets, 1, 0);
        Self { lists, like: offsets.clone(), slots, positions, levels, columns, block }
    }

    /// Memory for this many elements in each column of each node.
    pub fn scratch(&self, elements: usize, dtype: DType) -> CubeTensor {
        allocate(&self.like, [nodes_below(self.levels, self.positions) * self.block * elements], dtype)
    }

    /// Calls `launch` with each pass and its grid. The last has `count` threads for each column.
    pub fn run(&self, count: usize, mut launch: impl FnMut(PassLaunch, CubeCount)) {
        let Self { slots, positions, .. } = *self;
        for first_column in (0..self.columns).step_by(self.block) {
            let columns = self.block.min(self.columns - first_column);
            for levels in (0..=self.levels).step_by(2) {
                let builds = levels < self.levels;
                let count =
                    if builds { (positions >> ((levels + 1) * FANOUT_BITS)).next_multiple_of(FANOUT) } else { count };
                let [order, offsets, neighbors] = self.lists.each_ref().map(View::input);
                let first_node = nodes_below(levels, positions);
                let pass = PassLaunch::new(
                    order,
                    offsets,
                    neighbors,
                    slots,
                    positions,
                    levels,
                    first_node,
                    first_column,
                    columns,
                    count,
                    builds,
                    TUNING.workgroup,
                );
                launch(pass, cube_count(&self.like, count * columns));
            }
        }
    }
}

fn nodes_below(levels: usize, positions: usize) -> usize {
    (1..=levels).map(|level| positions >> (level * FANOUT_BITS)).sum()
}

#[derive(CubeLaunch, CubeType)]
pub struct Pass {
    pub order: Input<u32>,
    pub offsets: Input<u32>,
    pub neighbors: Input<u32>,
    pub slots: usize,
    pub positions: usize,
    /// The levels that earlier passes built, and their nodes.
    levels: usize,
    first_node: usize,
    first_column: usize,
    columns: usize,
    count: usize,
    #[cube(comptime)]
    pub builds: bool,
    #[cube(comptime)]
    pub workgroup: usize,
}

/// One column of the positions `from..to`, which lie in one slot. A thread that is not live has none.
#[derive(CubeType)]
pub struct Task {
    pub is_live: bool,
    pub slot: usize,
    pub column: usize,
    pub from: usize,
    pub to: usize,
    /// Where in the scratch a node goes.
    pub node: usize,
    /// Whether it joins nodes that its workgroup has just built.
    pub is_parent: bool,
    /// The levels that may be read.
    levels: usize,
}

#[cube]
impl Pass {
    /// How many tasks a thread takes. If it builds, all of the workgroup must call `sync_cube` after each.
    pub fn stages(&self) -> usize {
        comptime!(1 + usize::from(self.builds)).runtime()
    }

    /// The slot in which this thread's tasks start. If it builds, finding that takes a search.
    pub fn own_slot(&self) -> usize {
        if comptime!(self.builds) {
            let (parent, child) = self.parent_and_child();
            let bits = (self.levels + 1) * FANOUT_BITS;
            self.slot_at((parent * FANOUT + child).min((self.positions - 1) >> bits) << bits)
        } else {
            self.number()
        }
    }

    pub fn task(&self, own_slot: usize, stage: usize) -> Task {
        if comptime!(self.builds) { self.node_task(own_slot, stage) } else { self.slot_task(own_slot) }
    }

    /// Which of the last pass's threads for its column this is.
    pub fn number(&self) -> usize {
        ABSOLUTE_POS / self.columns
    }

    pub fn slot_at(&self, position: usize) -> usize {
        count_below(self.offsets.list(), self.slots, position + 1) - 1
    }

    pub fn first(&self, slot: usize) -> usize {
        self.offsets.at(slot) as usize
    }

    pub fn slot_task(&self, slot: usize) -> Task {
        let is_live = self.number() < self.count;
        let slot = select(is_live, slot, 0usize);
        let from = self.first(slot);
        let to = select(is_live, self.first(slot + 1), from);
        let column = self.first_column + ABSOLUTE_POS % self.columns;
        Task { is_live, slot, column, from, to, node: 0usize, is_parent: false, levels: self.levels }
    }

    /// The neighbouring columns that a workgroup builds, so that it reads rows in whole sectors.
    fn built_columns(&self) -> usize {
        comptime!(self.workgroup / FANOUT).runtime()
    }

    /// Which column of which parent this thread builds, if those of all parents are numbered together.
    fn item(&self) -> usize {
        CUBE_POS * self.built_columns() + UNIT_POS as usize % self.built_columns()
    }

    fn parent_and_child(&self) -> (usize, usize) {
        (self.item() / self.columns, UNIT_POS as usize / self.built_columns())
    }

    /// Each thread builds a child in the first stage, and the first child's builds the parent in the second.
    fn node_task(&self, slot: usize, stage: usize) -> Task {
        let column = self.item() % self.columns;
        let (parent, child) = self.parent_and_child();
        let number = select(stage == 0, parent * FANOUT + child, parent);
        let child_bits = (self.levels + 1) * FANOUT_BITS;
        let bits = child_bits + stage * FANOUT_BITS;
        let from = number << bits;
        let end = from + (1usize << bits);
        let is_live = (stage == 0 || child == 0) && number < self.positions >> bits && end <= self.first(slot + 1);
        let node = self.first_node + stage * (self.positions >> child_bits) + number;
        Task {
            is_live,
            slot,
            column: self.first_column + column,
            from,
            to: select(is_live, end, from),
            node: node * self.columns + column,
            is_parent: stage == 1,
            levels: self.levels + stage,
        }
    }

    /// The length of the longest run from `position` that ends by `to` and has a node, and where
    /// [`Nodes`](crate::nodes::Nodes) has that. A run of 1 has none.
    pub fn longest_run(&self, task: &Task, position: usize, to: usize) -> (usize, usize) {
        let mut bits = 0usize;
        let mut level_start = 0usize;
        let mut level_end = 0usize;
        while bits < task.levels * FANOUT_BITS && fits(position, to, bits + FANOUT_BITS) {
            bits += FANOUT_BITS;
            level_start = level_end;
            level_end += self.positions >> bits;
        }
        let mut node = (level_start + (position >> bits)) * self.columns + task.column - self.first_column;
        if comptime!(self.builds) {
            node = select(task.is_parent, (position >> bits) % FANOUT * self.built_columns() + UNIT_POS as usize, node);
        }
        (1usize << bits, node)
    }

    /// How far from `position` the runs that follow a longest one of `len` stay as long. Their nodes are
    /// [`node_stride`](Self::node_stride) apart.
    pub fn reach(&self, position: usize, to: usize, len: usize) -> usize {
        (to - position).min(len * FANOUT - (position & (len * FANOUT - 1)))
    }

    pub fn node_stride(&self, task: &Task) -> usize {
        if comptime!(self.builds) { select(task.is_parent, self.built_columns(), self.columns) } else { self.columns }
    }
}

/// Whether an aligned run of `2^bits` positions starts at `position` and ends by `to`.
#[cube]
fn fits(position: usize, to: usize, bits: usize) -> bool {
    let len = 1usize << bits;
    position & (len - 1) == 0 && position + len <= to
}
