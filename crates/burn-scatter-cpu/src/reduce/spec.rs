//! What a reduction is asked to do.

use std::ops::Range;

use crate::Values;

/// A source `[planes, rows, width]` and an output `[planes, slots, width]`.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// How many times the index is reused.
    pub planes: usize,
    /// The source's rows in a plane.
    pub rows: usize,
    /// The output's rows in a plane.
    pub slots: usize,
    /// The elements of a row.
    pub width: usize,
}

impl Geometry {
    /// Cuts each plane's slots into runs of at most `len`.
    pub(crate) fn batches(self, len: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
        let in_plane =
            move |plane| (0..self.slots).step_by(len).map(move |first| (plane, first..self.slots.min(first + len)));
        (0..self.planes).flat_map(in_plane)
    }
}

/// How the elements of a slot are combined.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Mean,
    Prod,
    Min,
    Max,
    Assign,
}

/// What the values already in the output stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// Nothing: they are overwritten.
    None,
    /// The first element of every slot.
    Included,
    /// The result of the slots that get no element.
    Excluded,
}

/// The integer recorded beside each result.
#[derive(Clone, Copy, Debug)]
pub enum Note {
    /// None.
    None,
    /// How many elements share the gradient: the tied ones of a minimum or maximum, otherwise all.
    /// An included base counts.
    Sharers,
    /// The position of the element that was chosen, or the axis's length if there is none.
    Winner(Axis),
}

/// Where the scattered dim lies within the flattened rows.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    /// Its length.
    pub len: u32,
    /// The rows between two of its positions.
    pub stride: u32,
}

impl Axis {
    #[inline(always)]
    pub(crate) fn position(self, row: u32) -> u32 {
        if self.stride == 1 && row < self.len { row } else { row / self.stride % self.len }
    }
}

/// One reduction.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub geometry: Geometry,
    pub reduction: Reduction,
    pub base: Base,
    pub note: Note,
    /// Multiplies what the rows reduce to, before the base joins.
    pub scale: f64,
}

impl Spec {
    /// A sum with no base, note or scale.
    pub fn sum(geometry: Geometry) -> Self {
        Self { geometry, reduction: Reduction::Sum, base: Base::None, note: Note::None, scale: 1.0 }
    }
}

/// The result of [`sort`](crate::sort).
#[derive(Clone, Copy, Debug)]
pub struct Sorted<'a> {
    /// The rows, or edges, by slot.
    pub order: &'a [u32],
    /// Where each slot starts in `order`, and where the last ends.
    pub offsets: &'a [u32],
}

/// Edges sorted by one of their ends.
#[derive(Clone, Copy, Debug)]
pub struct Adjacency<'a> {
    /// The edges by that end.
    pub sorted: Sorted<'a>,
    /// Their other ends, in the same order.
    pub peers: &'a [u32],
}

/// A factor for each edge and head.
#[derive(Clone, Copy, Debug)]
pub struct Weights<'a> {
    /// `[edges, heads]`, in the edges' unsorted order.
    pub values: Values<'a>,
    /// How many equal parts a row has.
    pub heads: usize,
}
