//! The primitives, and the shapes of what they return.

use burn::backend::{DType, Shape};
use burn_scatter_cpu::{Axis, Curve, Descent, Geometry};
use serde::{Deserialize, Serialize};

use super::Inputs;
use crate::Reduce;
use crate::ops::{Formula, IndexLayout, Sampling, Scatter, Search, Span};

/// A primitive. Each lists its inputs, with the optional ones after a semicolon.
///
/// Its serialised form crosses the network, so new variants go at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Op {
    /// `index` → the first bad position, or −1.
    FirstBadIndex { size: usize, wraps: bool },
    /// `index` → slots.
    IndexToSlots(IndexLayout),
    /// `slots` → order, offsets.
    Sort { count: usize },
    /// `src, slots; order, offsets, base` → output, and the notes if any.
    Reduce { scatter: Scatter, note: Note },
    /// `x, order, offsets, peers; weight` → output, and the notes if any.
    Propagate { reduce: Reduce, note: Note },
    /// `x, extrema, shares, order, offsets, peers; weight` → the gradient for `x`.
    ExtremumGradient,
    /// `table, slots; src, extrema, winners` → `len` rows along the span's dim.
    Spread { span: Span, len: usize, gate: GateKind },
    /// `gradient, sharers` → their quotient.
    Share,
    /// `src, upstream, order, offsets` → the gradient for `src`.
    ProductGradient { span: Span },
    /// `x, y, senders, receivers; weight, extrema` → `[edges]`, or `[edges, heads]`.
    EdgeDot { per_head: bool },
    /// `labels` → normalised labels.
    NormalizeLabels { classes: usize },
    /// `x, labels` → `x`, updated.
    UpdateInRows,
    /// `x, labels` → `[rows]`.
    SelectFromRows,
    /// `values, labels` → `[rows, classes]`, zero but at the labels.
    PlaceInRows { classes: usize },
    /// `x, key` → `x`, thinned.
    Dropout { probability: f64 },
    /// `x` → its logarithm, in f64.
    Logarithm,
    /// `positions` → the same in another integer type.
    CastPositions { dtype: DType },
    /// `points` → the first position that is not finite, or −1.
    FirstNonFinite,
    /// `batch` → the number of runs and the first descent, and the runs' starts.
    FindRuns,
    /// `x, y` → `[rows of x, k]`.
    Knn(Search),
    /// `x` → the rows picked.
    FarthestPoints(Sampling),
    /// `src, slots, centres; shifts, factors` → `curve((src − centre) − shift) · factor`, in f32 or f64.
    Centre { span: Span, curve: Curve },
    /// `src, slots, order, offsets, centres; shifts` → the sum or mean of those terms, and the notes if any.
    CentredSum { scatter: Scatter, curve: Curve, note: Note },
    /// `slots` → ranks, order, offsets, touched: a sort that lists only the slots that have rows.
    Compact { count: usize },
    /// `state; update, factor, touched` → `state`, updated. `constant` stands for an absent factor.
    /// With `touched`, the update has one row along `dim` for each slot listed.
    Accumulate { formula: Formula, constant: f64, dim: usize },
    /// `parameter, gradient, second; first, peak, touched` → the parameter and each moment, updated.
    /// With `touched`, the gradient has one row along dim 0 for each slot listed.
    Descend(Descent),
}

/// The i32 that a reduction records beside each result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Note {
    None,
    /// How many elements share the gradient: the tied ones of an extremum, otherwise all.
    Sharers,
    /// The chosen element's position along the dim, or the dim's length if there is none.
    Winner,
}

/// A [`Gate`](super::Gate) without its tensors.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum GateKind {
    Scaled(f64),
    Equal,
    Winner,
}

/// A tensor's shape and dtype.
#[derive(Clone, Debug)]
pub struct Spec {
    pub shape: Shape,
    pub dtype: DType,
}

impl Spec {
    fn positions(len: usize) -> Self {
        Self { shape: Shape::new([len]), dtype: DType::I32 }
    }

    fn reshaped<const D: usize>(&self, dims: [usize; D]) -> Self {
        Self { shape: Shape::new(dims), dtype: self.dtype }
    }

    fn resized(&self, dim: usize, len: usize) -> Self {
        let mut resized = self.clone();
        resized.shape[dim] = len;
        resized
    }

    fn with_note(self, note: Note) -> Vec<Self> {
        let notes = Self { shape: self.shape.clone(), dtype: DType::I32 };
        match note {
            Note::None => vec![self],
            _ => vec![self, notes],
        }
    }
}

impl Op {
    /// What the primitive returns for these inputs.
    pub fn outputs(&self, inputs: &Inputs<Spec>) -> Vec<Spec> {
        let input = |at: usize| inputs.0[at].as_ref().expect("an input is missing");
        let len = |at: usize| input(at).shape.num_elements();
        let first = inputs.first();
        let only = match *self {
            Self::Sort { count } => return vec![Spec::positions(len(0)), Spec::positions(count + 1)],
            Self::Reduce { scatter, note } | Self::CentredSum { scatter, note, .. } => {
                return first.resized(scatter.span.dim, scatter.size).with_note(note);
            }
            Self::Compact { count } => {
                let room = len(0).min(count);
                return [len(0), len(0), room + 1, room].map(Spec::positions).into();
            }
            Self::Descend(_) => return [first].into_iter().chain(inputs.0[2..5].iter().flatten()).cloned().collect(),
            Self::Propagate { note, .. } => return first.resized(0, len(2) - 1).with_note(note),
            Self::FindRuns => return vec![Spec::positions(2), Spec::positions(len(0))],
            Self::FirstBadIndex { .. } | Self::FirstNonFinite => Spec::positions(1),
            Self::Knn(ref search) => Spec::positions(0).reshaped([first.shape[0], search.k]),
            Self::FarthestPoints(ref sampling) => Spec::positions(sampling.picks.last().map_or(0, |&end| end as usize)),
            Self::IndexToSlots(ref layout) => Spec::positions(layout.rows.iter().product()),
            Self::NormalizeLabels { .. } => Spec::positions(len(0)),
            Self::Spread { span, len, .. } => first.resized(span.dim, len),
            Self::EdgeDot { per_head: true } => first.reshaped([len(2), first.shape[1]]),
            Self::EdgeDot { per_head: false } => first.reshaped([len(2)]),
            Self::CastPositions { dtype } => Spec { dtype, ..first.clone() },
            Self::SelectFromRows => first.reshaped([len(1)]),
            Self::PlaceInRows { classes } => first.reshaped([len(1), classes]),
            Self::ExtremumGradient
            | Self::Share
            | Self::Logarithm
            | Self::Centre { .. }
            | Self::Accumulate { .. }
            | Self::ProductGradient { .. }
            | Self::UpdateInRows
            | Self::Dropout { .. } => first.clone(),
        };
        vec![only]
    }
}

impl Span {
    /// Flattens the shapes of a tensor of rows and of the tensor of their slots.
    #[doc(hidden)]
    pub fn geometry(self, rows: &[usize], slots: &[usize]) -> Geometry {
        Geometry {
            planes: rows[..self.first].iter().product(),
            rows: rows[self.first..=self.last].iter().product(),
            slots: slots[self.first..=self.last].iter().product(),
            width: rows[self.last + 1..].iter().product(),
        }
    }

    pub(crate) fn axis(self, rows: &[usize]) -> Axis {
        Axis { len: rows[self.dim] as u32, stride: rows[self.dim + 1..=self.last].iter().product::<usize>() as u32 }
    }
}
