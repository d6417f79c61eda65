//! Accumulators and optimizer steps.

use serde::{Deserialize, Serialize};

use crate::Geometry;

/// The slots of a state `[planes, slots, width]` that the rows of an update `[planes, rows, width]` go to.
#[derive(Clone, Copy, Debug)]
pub struct Touched<P> {
    /// The two shapes.
    pub geometry: Geometry,
    /// One for each row, strictly ascending, and then [`NO_SLOT`](crate::NO_SLOT) for the rows to ignore.
    pub slots: P,
}

/// How the state `t` and the update `x` are combined, with the weights `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// `a·t + b·x`. Integers ignore the weights, and wrap.
    Sum,
    /// `a·t + b·x²`
    SquareSum,
    /// `max(a·t, |x|)`, or NaN if either is.
    Peak,
    /// `(a·t + x) / (a + 1)`
    Mean,
    /// `a·t`
    Scale,
    /// `0`
    Zero,
}

/// A weight, as a function of the factor `f`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// `1`
    One,
    /// `f`
    Factor,
    /// `1 − f`
    Complement,
}

impl Weight {
    /// Its derivative by the factor.
    pub fn slope(self) -> i32 {
        match self {
            Self::One => 0,
            Self::Factor => 1,
            Self::Complement => -1,
        }
    }

    /// Its value.
    pub fn at(self, factor: f64) -> f64 {
        match self {
            Self::One => 1.0,
            Self::Factor => factor,
            Self::Complement => 1.0 - factor,
        }
    }
}

/// An accumulator's formula.
#[derive(Clone, Copy, Debug)]
pub struct Blend {
    /// Its form.
    pub form: Form,
    /// `a` and `b`.
    pub weights: [Weight; 2],
}

/// The coefficients of a step of the parameter `p` with the gradient `g`:
///
/// ```text
/// g ← g + penalty · p
/// m ← m + first_rate · (g − m)            or g, with no first moment
/// v ← second_keep · v + second_rate · g²
/// u ← max(u, v)                           or v, with no peak
/// p ← shrink · p − size · m / (root_scale · √u + epsilon)
/// ```
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Descent {
    pub penalty: f64,
    pub first_rate: f64,
    pub second_keep: f64,
    pub second_rate: f64,
    pub shrink: f64,
    /// What stands for `shrink` where `p` and `m` differ in sign.
    pub opposed_shrink: f64,
    pub size: f64,
    pub root_scale: f64,
    pub epsilon: f64,
    /// Whether the moments have just been made or loaded, so that this step may cost as much as they did.
    pub is_first: bool,
}

impl Descent {
    /// The numbers, in their order.
    pub fn coefficients(self) -> [f64; 9] {
        let Self {
            penalty,
            first_rate,
            second_keep,
            second_rate,
            shrink,
            opposed_shrink,
            size,
            root_scale,
            epsilon,
            ..
        } = self;
        [penalty, first_rate, second_keep, second_rate, shrink, opposed_shrink, size, root_scale, epsilon]
    }
}

/// An optimizer's state, in the type that arithmetic on the parameter is done in.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Moments<T> {
    /// `v`
    pub second: T,
    /// `m`
    pub first: Option<T>,
    /// `u`, which needs a first moment.
    pub peak: Option<T>,
}

impl<T> Moments<T> {
    /// Converts each moment.
    pub fn map<U>(self, mut convert: impl FnMut(T) -> U) -> Moments<U> {
        Moments { second: convert(self.second), first: self.first.map(&mut convert), peak: self.peak.map(convert) }
    }

    /// Lends each moment.
    pub fn as_ref(&self) -> Moments<&T> {
        Moments { second: &self.second, first: self.first.as_ref(), peak: self.peak.as_ref() }
    }

    /// Lends each moment to be written.
    pub fn as_mut(&mut self) -> Moments<&mut T> {
        Moments { second: &mut self.second, first: self.first.as_mut(), peak: self.peak.as_mut() }
    }

    /// Those that are present, in the order of the fields.
    pub fn present(self) -> impl Iterator<Item = T> {
        [self.second].into_iter().chain(self.first).chain(self.peak)
    }
}
