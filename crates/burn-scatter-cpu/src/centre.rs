//! Measures each row from the centre of its slot: the computation that softmax and variance share.

use burn_scatter_core::{Centring, Curve, Geometry};

use crate::OutBuffer;
use crate::blocks::{block_starts, cover, put_cover, with_cover};
use crate::elementary::Real;
use crate::loader::{Loader, Plain, store_all};
use crate::number::{Element, Holds};
use crate::parallel::{self, NARROWEST_WORK};
use crate::simd::vectorized;
use crate::spread::Walk;
use crate::values::{Values, with_type};

/// Rows are measured one by one and then this many elements are bent together, so that the curve
/// gets whole vectors however narrow they are.
pub const STAGED: usize = 2048;

/// A typed [`Centring`].
#[derive(Clone, Copy)]
pub struct Tables<'a, T> {
    pub curve: Curve,
    pub centres: &'a [T],
    pub shifts: Option<&'a [T]>,
}

impl<'a, T: Real> Tables<'a, T> {
    pub fn new(centring: Centring<Values<'a>>) -> Self {
        Self { curve: centring.curve, centres: centring.centres.cast(), shifts: centring.shifts.map(Values::cast) }
    }

    /// `(x − centre) − shift` for a block whose centres are at `start` in the tables.
    #[inline(always)]
    pub fn measure<const N: usize>(&self, x: [T; N], start: usize) -> [T; N] {
        let (centres, mut terms) = (cover::<T, N>(self.centres, start), x);
        for lane in 0..N {
            let (x, centre) = (x[lane], centres[lane]);
            let at_centre = if centre == T::LOWEST { T::LOWEST } else { T::ZERO };
            // Only infinities need this. Equal values are too common for a branch to be predicted.
            terms[lane] = if (x == centre) & (centre.abs() == T::HIGHEST) { at_centre } else { x - centre };
        }
        if let Some(shifts) = self.shifts {
            let shifts = cover::<T, N>(shifts, start);
            for lane in 0..N {
                terms[lane] = terms[lane] - shifts[lane];
            }
        }
        terms
    }

    #[inline(always)]
    pub fn bend(&self, terms: &mut [T]) {
        match self.curve {
            Curve::Identity => {}
            Curve::Square => {
                for term in terms {
                    *term = *term * *term;
                }
            }
            Curve::Exp => {
                for term in terms {
                    *term = term.exp();
                }
            }
        }
    }
}

/// Fills `out` with the centred rows of `src`, times their slots' `factors`.
pub fn centre(
    geometry: Geometry,
    src: Values,
    slots: &[u32],
    centring: Centring<Values>,
    factors: Option<Values>,
    out: OutBuffer,
) {
    with_type!(wide_float T = src.dtype => {
        centre_as::<T, T>(Walk { geometry, slots }, src.cast(), Tables::new(centring), factors.map(Values::cast), out)
    })
}

/// [`centre`] with tables in the type that arithmetic on the source is done in.
pub(crate) fn centre_as<T: Element, A: Real + Holds<T>>(
    walk: Walk,
    src: &[T],
    tables: Tables<A>,
    factors: Option<&[A]>,
    out: OutBuffer,
) {
    let width = walk.geometry.width;
    let stage = with_cover!(N = width => stage::<T, A, N>);
    parallel::for_rows(out.take::<T>(), width, width.max(NARROWEST_WORK), &|first, out| {
        let rows = STAGED.div_ceil(width);
        let mut terms = vec![A::ZERO; out.len().min(rows * width)];
        let mut scales = vec![A::ZERO; if factors.is_some() { terms.len() } else { 0 }];
        for (first, out) in (first..).step_by(rows).zip(out.chunks_mut(rows * width)) {
            let terms = &mut terms[..out.len()];
            stage(walk, first, src, (tables, terms), factors.map(|factors| (factors, &mut scales[..])));
            vectorized!({
                tables.bend(terms);
                for (term, &scale) in terms.iter_mut().zip(&scales) {
                    *term = *term * scale;
                }
            });
            store_all(terms, out);
        }
    });
}

/// Measures the rows from `first` on into `terms`, and copies their factors out likewise.
fn stage<T: Element, A: Real + Holds<T>, const N: usize>(
    walk: Walk,
    first: usize,
    src: &[T],
    (tables, terms): (Tables<A>, &mut [A]),
    mut factors: Option<(&[A], &mut [A])>,
) {
    let rows = first..first + terms.len() / walk.geometry.width;
    let second = tables.shifts.or(factors.as_ref().map(|factors| factors.0)).unwrap_or(tables.centres);
    vectorized!(walk.visit::<A, N>(
        rows,
        [tables.centres, second],
        #[inline(always)]
        move |at, width| {
            for column in block_starts::<N>(if N <= 16 { N } else { width }) {
                let (x, staged) = (Plain.load(&cover(src, at.out + column)), at.out - first * width + column);
                put_cover(tables.measure::<N>(x, at.slot + column), terms, staged);
                if let Some((factors, scales)) = &mut factors {
                    put_cover(cover::<A, N>(factors, at.slot + column), scales, staged);
                }
            }
        }
    ))
}
