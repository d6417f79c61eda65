//! Reductions of rows into slots, and the way back.

/// The shapes of a scatter: a source of `[planes, rows, width]` and an output of `[planes, slots, width]`.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    /// The number of leading positions, all of which use the same index.
    pub planes: usize,
    /// The number of source rows in a plane.
    pub rows: usize,
    /// The number of output rows in a plane.
    pub slots: usize,
    /// The number of elements in a row.
    pub width: usize,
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

/// The auxiliary output of a reduction: an integer beside each result, for its gradient or its `arg`.
#[derive(Clone, Copy, Debug)]
pub enum Aux {
    /// None.
    None,
    /// How many elements share the gradient: the tied ones of a minimum or maximum, otherwise all.
    /// An included base counts.
    Count,
    /// The position of the element that was chosen, or the axis's length if there is none.
    Arg(Axis),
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
    /// The position of a row along it.
    #[inline(always)]
    pub fn position(self, row: u32) -> u32 {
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
    pub aux: Aux,
    /// Multiplies what the rows reduce to, before the base joins.
    pub scale: f64,
}

impl Spec {
    /// A sum with no base, aux or scale.
    pub fn sum(geometry: Geometry) -> Self {
        Self { geometry, reduction: Reduction::Sum, base: Base::None, aux: Aux::None, scale: 1.0 }
    }
}

/// Which elements of a row get their slot's value. The others get 0.
#[derive(Clone, Copy, Debug)]
pub enum Gate<V, P> {
    /// All of them, times this factor.
    Scaled(f64),
    /// Those where `src`, shaped like the output, equals `extrema`, shaped like the table.
    Equal {
        /// The rows that were reduced.
        src: V,
        /// What they were reduced to.
        extrema: V,
    },
    /// Those whose position along the axis is their slot's winner.
    Winner(P, Axis),
}
