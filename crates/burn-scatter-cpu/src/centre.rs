//! Measures each row from the centre of its slot: the step that softmax and variance share.

use serde::{Deserialize, Serialize};

use crate::blocks::{block, block_starts, with_block};
use crate::elementary::Real;
use crate::number::Element;
use crate::simd::vectorized;
use crate::spread::Walk;
use crate::values::{Values, ValuesMut, with_type};
use crate::{Geometry, parallel};

/// The elements of work that centring one is worth.
const WORK: usize = 4;

/// What becomes of a difference.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Curve {
    Identity,
    Square,
    Exp,
}

/// `curve((x − centre) − shift)`, from tables with a row for each slot.
///
/// An element that equals its centre is at 0 even if both are ∞, and at −∞ if both are −∞.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug)]
pub struct Centring<V> {
    pub curve: Curve,
    pub centres: V,
    pub shifts: Option<V>,
}

impl<'a> Centring<Values<'a>> {
    pub(crate) fn tables<T: Element>(self) -> Tables<'a, T> {
        Tables { curve: self.curve, centres: self.centres.cast(), shifts: self.shifts.map(Values::cast) }
    }
}

/// A typed [`Centring`]. Rows are measured one by one and then bent together, so that the curve
/// gets whole vectors however narrow they are.
#[derive(Clone, Copy)]
pub struct Tables<'a, T> {
    curve: Curve,
    centres: &'a [T],
    shifts: Option<&'a [T]>,
}

impl<T: Real> Tables<'_, T> {
    /// Writes `(x − centre) − shift` for one row, whose slot starts at `start` in the tables.
    #[inline(always)]
    pub fn measure<const N: usize>(&self, x: &[T], start: usize, out: &mut [T]) {
        let none = [T::ZERO; N];
        for column in block_starts::<N>(out.len()) {
            let (x, centres) = (block::<T, N>(x, column), block::<T, N>(self.centres, start + column));
            let shifts = self.shifts.map_or(&none, |shifts| block(shifts, start + column));
            let mut differences = none;
            for lane in 0..N {
                let at_centre = if x[lane] == T::LOWEST { T::LOWEST } else { T::ZERO };
                differences[lane] =
                    if x[lane] == centres[lane] { at_centre } else { x[lane] - centres[lane] } - shifts[lane];
            }
            out[column..column + N].copy_from_slice(&differences);
        }
    }

    pub fn bend(&self, values: &mut [T]) {
        match self.curve {
            Curve::Identity => {}
            Curve::Square => vectorized!(for value in values {
                *value = *value * *value;
            }),
            Curve::Exp => vectorized!(for value in values {
                *value = value.exp();
            }),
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
    out: ValuesMut,
) {
    with_type!(wide_float T = src.dtype => {
        let (tables, factors) = (centring.tables::<T>(), factors.map(Values::cast));
        let run = with_block!(N = geometry.width => centre_as::<T, N>);
        run(Walk { geometry, slots }, src.cast(), tables, factors, out.cast())
    })
}

fn centre_as<T: Element + Real, const N: usize>(
    walk: Walk,
    src: &[T],
    tables: Tables<T>,
    factors: Option<&[T]>,
    out: &mut [T],
) {
    let width = walk.geometry.width;
    parallel::for_rows(out, width, width * WORK, &|first, out| {
        walk.visit(
            first,
            out,
            [tables.centres, tables.shifts.or(factors).unwrap_or_default()],
            #[inline(always)]
            move |at, out| tables.measure::<N>(&src[at.out..], at.slot, out),
        );
        tables.bend(out);
        let Some(factors) = factors else { return };
        walk.visit(
            first,
            out,
            [&[], &[]],
            #[inline(always)]
            move |at, out| {
                // Blocks may overlap here too, so the last is read before any is written.
                let width = out.len();
                let last = *block::<T, N>(out, width - N);
                for column in block_starts::<N>(width) {
                    let mut values = if column == width - N { last } else { *block(out, column) };
                    let factors = block::<T, N>(factors, at.slot + column);
                    for lane in 0..N {
                        values[lane] = values[lane] * factors[lane];
                    }
                    out[column..column + N].copy_from_slice(&values);
                }
            },
        );
    });
}
