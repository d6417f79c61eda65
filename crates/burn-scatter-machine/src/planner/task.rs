//! What the planner is asked, and what it answers.

use std::fmt;

use burn_scatter_core::{Dtype, Geometry};

use crate::OperationKind;
use crate::buffer::{is_half, size_of_element};

/// A value for each way in which work can be cut.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Axes<T> {
    /// Planes or heads, which share the index.
    pub groups: T,
    /// The entries of the index.
    pub lookups: T,
    /// The rows of the table that is read.
    pub sources: T,
    /// The rows of the table that is written.
    pub targets: T,
    /// The elements of a row.
    pub columns: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    Groups,
    Lookups,
    Sources,
    Targets,
    Columns,
}

pub const AXES: [Axis; 5] = [Axis::Groups, Axis::Lookups, Axis::Sources, Axis::Targets, Axis::Columns];

impl<T: Copy> Axes<T> {
    pub(crate) fn from_fn(value: impl FnMut(Axis) -> T) -> Self {
        let [groups, lookups, sources, targets, columns] = AXES.map(value);
        Self { groups, lookups, sources, targets, columns }
    }

    pub(crate) fn get(&self, axis: Axis) -> T {
        [self.groups, self.lookups, self.sources, self.targets, self.columns][axis as usize]
    }
}

/// How work is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split {
    /// The parts along each axis. Their product is the number of blocks.
    pub parts: Axes<usize>,
    /// How many times the tiles run, each time on the next lookups.
    pub passes: usize,
}

impl Split {
    /// The lengths of the largest block.
    pub(crate) fn block(&self, extent: &Axes<usize>) -> Axes<usize> {
        let parts = |axis| self.parts.get(axis) * if axis == Axis::Lookups { self.passes } else { 1 };
        Axes::from_fn(|axis| extent.get(axis).div_ceil(parts(axis)))
    }

    /// The same blocks, without parts or passes that would be empty.
    pub(crate) fn trimmed(self, extent: &Axes<usize>) -> Self {
        let block = self.block(extent);
        let needed = |axis| extent.get(axis).div_ceil(block.get(axis).max(1)).max(1);
        let parts = Axes::from_fn(|axis| self.parts.get(axis).min(needed(axis)));
        Self { parts, passes: needed(Axis::Lookups).div_ceil(parts.lookups) }
    }
}

impl fmt::Display for Split {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = ["groups", "lookups", "source rows", "target rows", "columns"];
        write_cuts(formatter, &names, &AXES.map(|axis| self.parts.get(axis)), self.passes)
    }
}

/// A plan as a report shows it.
pub fn write_cuts(out: &mut fmt::Formatter, names: &[&str], parts: &[usize], passes: usize) -> fmt::Result {
    let cut = names.iter().zip(parts).filter(|&(_, &parts)| parts > 1);
    let cuts: Vec<_> = cut.map(|(name, parts)| format!("{name} {parts}")).collect();
    out.write_str(&if cuts.is_empty() { "one tile".to_owned() } else { cuts.join(" × ") })?;
    if passes > 1 { write!(out, ", in {passes} passes") } else { Ok(()) }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Source rows to lookups.
    Gather,
    /// Lookups to target rows.
    Scatter,
    /// A scatter whose lookups the planner leaves whole, as poplibs does.
    Assign,
    /// Source rows to target rows, along edges that are sorted by target.
    Propagate,
    /// Source and target rows to a number for each lookup.
    Dot,
}

impl Kind {
    pub fn reported(self) -> OperationKind {
        match self {
            Self::Gather => OperationKind::Gather,
            Self::Scatter | Self::Assign => OperationKind::Scatter,
            Self::Propagate | Self::Dot => OperationKind::Edges,
        }
    }

    /// The output's rows, and its form.
    pub fn output(self) -> (Axis, Form) {
        match self {
            Self::Gather => (Axis::Lookups, Form::Rows),
            Self::Scatter | Self::Assign | Self::Propagate => (Axis::Targets, Form::Rows),
            Self::Dot => (Axis::Lookups, Form::Scalars),
        }
    }

    /// Whether a cut along this axis gives partial results, which must be merged.
    pub fn merges(self, axis: Axis) -> bool {
        let (rows, form) = self.output();
        !(axis == Axis::Groups || axis == rows || (axis == Axis::Columns && form == Form::Rows))
    }
}

/// What a tensor has for each position along its axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// One integer.
    Index,
    /// One integer, with one more at the end.
    Offsets,
    /// A number in each group.
    Scalars,
    /// A row in each group.
    Rows,
}

impl Form {
    pub fn elements(self, axis: Axis, lens: &Axes<usize>) -> usize {
        match self {
            Self::Index => lens.get(axis),
            Self::Offsets => lens.get(axis) + 1,
            Self::Scalars => lens.groups * lens.get(axis),
            Self::Rows => lens.groups * lens.get(axis) * lens.columns,
        }
    }
}

/// An input, as far as planning goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Usage {
    axis: Axis,
    form: Form,
    element_bytes: usize,
    is_half: bool,
}

impl Usage {
    pub fn new(axis: Axis, form: Form, dtype: Dtype) -> Self {
        Self { axis, form, element_bytes: size_of_element(dtype), is_half: is_half(dtype) }
    }
}

/// Everything that a plan depends on. No value of any index is part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Task {
    pub kind: Kind,
    pub extent: Axes<usize>,
    pub inputs: Vec<Usage>,
    /// The bytes of one element of a partial result, with its aux.
    pub partial_bytes: usize,
    /// The most elements of the output that one tile holds.
    pub output_share: usize,
}

impl Task {
    pub fn extent_of(kind: Kind, geometry: Geometry) -> Axes<usize> {
        let Geometry { planes: groups, rows, slots, width: columns } = geometry;
        let (lookups, sources, targets) = if kind == Kind::Gather { (rows, slots, 1) } else { (rows, 1, slots) };
        Axes { groups, lookups, sources, targets, columns }
    }

    pub fn input_bytes(&self, block: &Axes<usize>) -> usize {
        self.inputs.iter().map(|input| input.form.elements(input.axis, block) * input.element_bytes).sum()
    }

    pub fn output_elements(&self, block: &Axes<usize>) -> usize {
        let (axis, form) = self.kind.output();
        form.elements(axis, block)
    }

    /// Memory for the lookups that fall within the block, and for half types as f32.
    pub fn workspace(&self, block: &Axes<usize>) -> usize {
        let positions = match self.kind {
            Kind::Gather => return 4 * block.lookups,
            Kind::Scatter | Kind::Assign => 3 * block.lookups + 2 * block.targets,
            Kind::Propagate => 2 * block.lookups + block.targets,
            Kind::Dot => 7 * block.lookups,
        };
        let halves = self.inputs.iter().filter(|input| input.is_half);
        4 * (positions + halves.map(|input| input.form.elements(input.axis, block)).sum::<usize>())
    }

    /// How many tiles hold a partial result for the same block of the output.
    pub fn partials(&self, split: &Split) -> usize {
        AXES.into_iter().filter(|&axis| self.kind.merges(axis)).map(|axis| split.parts.get(axis)).product()
    }

    /// Whether each pass adds to the results of those before.
    pub fn carries_over(&self) -> bool {
        self.kind.merges(Axis::Lookups)
    }

    pub fn needs_merging(&self, split: &Split) -> bool {
        self.partials(split) > 1 || (self.carries_over() && split.passes > 1)
    }
}

/// The elements that one tile merges, when `partials` tiles share the merging of `len`.
pub fn merged_share(len: usize, partials: usize) -> usize {
    const FEWEST: usize = 8;
    len.div_ceil(partials).max(FEWEST).min(len)
}
