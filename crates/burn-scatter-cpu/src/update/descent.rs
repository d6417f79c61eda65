//! One step of Adam and its relatives.

use serde::{Deserialize, Serialize};

use super::repeats::SummedRows;
use super::walk::{State, Touched, walk};
use super::with_pair;
use crate::Geometry;
use crate::elementary::Real;
use crate::memory::move_to_huge_pages;
use crate::number::{Element, Holds};
use crate::simd::{LOOKAHEAD, prefetch, vectorized};
use crate::values::{Values, ValuesMut};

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
#[derive(Clone, Copy, Debug)]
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

/// Steps all of a parameter, or its touched rows.
pub fn descend(
    descent: Descent,
    parameter: ValuesMut,
    gradient: Values,
    moments: Moments<ValuesMut>,
    touched: Option<Touched<&[u32]>>,
) {
    descend_by(descent, parameter, (gradient, None), moments, touched)
}

/// Steps row `slots[r]` of a parameter by row `r` of `gradient`. Rows that share a slot are summed
/// first, in their own type. `geometry` has one plane.
pub fn descend_rows(
    descent: Descent,
    parameter: ValuesMut,
    gradient: Values,
    moments: Moments<ValuesMut>,
    (geometry, slots): (Geometry, &[u32]),
) {
    if gradient.bytes.is_empty() {
        return;
    }
    let summed = SummedRows::new(geometry, gradient, slots);
    descend_by(descent, parameter, (gradient, Some(&summed)), moments, Some(Touched { geometry, slots: &summed.touched }))
}

fn descend_by(
    descent: Descent,
    parameter: ValuesMut,
    (gradient, summed): (Values, Option<&SummedRows>),
    moments: Moments<ValuesMut>,
    touched: Option<Touched<&[u32]>>,
) {
    with_pair!(T, U = (parameter.dtype, gradient.dtype) => {
        type A = <T as Element>::Number;
        let step = match (&moments.first, &moments.peak) {
            (None, _) => step::<T, U, A, false, false>,
            (Some(_), None) => step::<T, U, A, true, false>,
            (Some(_), Some(_)) => step::<T, U, A, true, true>,
        };
        let Moments { second, first, peak } = moments.map(ValuesMut::cast::<A>);
        let moments = [second, first.unwrap_or_default(), peak.unwrap_or_default()];
        let (gradient, coefficients) = (gradient.cast::<U>(), descent.coefficients().map(|value| value as A));
        let mut state = State { target: parameter.cast::<T>(), moments };
        if descent.is_first && touched.is_some() {
            move_to_huge_pages(state.target);
            state.moments.iter_mut().for_each(|moment| move_to_huge_pages(moment));
        }
        walk(state, touched, &|part, start| {
            let Some(summed) = summed else { return step(&coefficients, part, &gradient[start..]) };
            let (rank, width) = (start / part.target.len(), part.target.len());
            if rank + LOOKAHEAD < summed.touched.len() {
                prefetch(summed.row::<U>(rank + LOOKAHEAD), 0, width);
            }
            step(&coefficients, part, summed.row(rank))
        })
    })
}

fn step<T: Element, U: Element, A: Real + Holds<T> + Holds<U>, const FIRST: bool, const PEAK: bool>(
    coefficients: &[A; 9],
    state: State<T, A>,
    gradient: &[U],
) {
    vectorized!({
        let [penalty, first_rate, second_keep, second_rate, shrink, opposed_shrink, size, root_scale, epsilon] =
            *coefficients;
        let State { target, moments: [second, first, peak] } = state;
        let len = target.len();
        let (gradient, second) = (&gradient[..len], &mut second[..len]);
        let (first, peak) = (&mut first[..if FIRST { len } else { 0 }], &mut peak[..if PEAK { len } else { 0 }]);
        for at in 0..len {
            let (p, g) = (A::load(target[at]), A::load(gradient[at]));
            // An infinite parameter must not reach a gradient that has no penalty.
            let g = if penalty == A::ZERO { g } else { g + penalty * p };
            let (mut m, mut u) = (g, second_keep * second[at] + second_rate * g * g);
            second[at] = u;
            if FIRST {
                m = first[at] + first_rate * (g - first[at]);
                first[at] = m;
            }
            if PEAK {
                u = if peak[at] > u { peak[at] } else { u };
                peak[at] = u;
            }
            let shrink = if (p < A::ZERO) == (m < A::ZERO) { shrink } else { opposed_shrink };
            target[at] = (shrink * p - size * m / (root_scale * u.sqrt() + epsilon)).store();
        }
    })
}
