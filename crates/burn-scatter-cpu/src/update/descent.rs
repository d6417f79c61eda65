//! One step of Adam and its relatives.

use burn_scatter_core::{Descent, Geometry, Moments, Touched};

use super::repeats::Repeats;
use super::walk::{ROWS_AHEAD, State, walk, walk_rows};
use super::with_pair;
use crate::elementary::Real;
use crate::memory::move_to_huge_pages;
use crate::number::{Element, Holds};
use crate::simd::{prefetch, vectorized};
use crate::values::{Values, ValuesMut};

/// Steps all of a parameter, or its touched rows.
pub fn descend(
    descent: Descent,
    parameter: ValuesMut,
    gradient: Values,
    moments: Moments<ValuesMut>,
    touched: Option<Touched<&[u32]>>,
) {
    descend_by(descent, parameter, gradient, moments, touched.map(|touched| (touched, None)))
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
    let repeats = Repeats::new(geometry, gradient, slots);
    let touched = Touched { geometry, slots: repeats.touched.as_slice() };
    descend_by(descent, parameter, gradient, moments, Some((touched, Some(&repeats))))
}

/// The slots that a sparse gradient is for. Its rows are in their order, unless the repeats say where they are.
type Sparse<'a> = Option<(Touched<&'a [u32]>, Option<&'a Repeats>)>;

fn descend_by(descent: Descent, parameter: ValuesMut, gradient: Values, moments: Moments<ValuesMut>, sparse: Sparse) {
    with_pair!(T, U = (parameter.dtype, gradient.dtype) => {
        type A = <T as Element>::Number;
        let run = match (&moments.first, &moments.peak) {
            (None, _) => run::<T, U, A, false, false>,
            (Some(_), None) => run::<T, U, A, true, false>,
            (Some(_), Some(_)) => run::<T, U, A, true, true>,
        };
        let Moments { second, first, peak } = moments.map(ValuesMut::cast::<A>);
        let moments = [second, first.unwrap_or_default(), peak.unwrap_or_default()];
        let mut state = State { target: parameter.cast::<T>(), moments };
        if descent.is_first && sparse.is_some() {
            move_to_huge_pages(state.target);
            state.moments.iter_mut().for_each(|moment| move_to_huge_pages(moment));
        }
        run(descent.coefficients().map(|value| value as A), state, gradient.cast::<U>(), sparse)
    })
}

fn run<T: Element, U: Element, A: Real + Holds<T> + Holds<U>, const FIRST: bool, const PEAK: bool>(
    coefficients: [A; 9],
    state: State<T, A>,
    gradient: &[U],
    sparse: Sparse,
) {
    let Some((touched, repeats)) = sparse else {
        return walk(state, None, &|State { target, moments: [second, first, peak] }, start| {
            vectorized!(step::<T, U, A, FIRST, PEAK>(coefficients, target, second, first, peak, &gradient[start..]))
        });
    };
    let width = touched.geometry.width;
    walk_rows(state, touched, &|rows| {
        vectorized!(rows.visit(
            #[inline(always)]
            move |State { target, moments: [second, first, peak] }, number| {
                let gradient = match repeats {
                    None => &gradient[number * width..],
                    Some(repeats) => {
                        if number + ROWS_AHEAD < repeats.touched.len() {
                            prefetch(repeats.row(gradient, number + ROWS_AHEAD), 0, width);
                        }
                        repeats.row(gradient, number)
                    }
                };
                step::<T, U, A, FIRST, PEAK>(coefficients, target, second, first, peak, gradient)
            }
        ))
    })
}

/// The slices are separate arguments, which tells the compiler that they do not overlap.
#[inline(always)]
fn step<T: Element, U: Element, A: Real + Holds<T> + Holds<U>, const FIRST: bool, const PEAK: bool>(
    [penalty, first_rate, second_keep, second_rate, shrink, opposed_shrink, size, root_scale, epsilon]: [A; 9],
    target: &mut [T],
    second: &mut [A],
    first: &mut [A],
    peak: &mut [A],
    gradient: &[U],
) {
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
}
