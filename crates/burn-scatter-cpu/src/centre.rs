//! Measures each row from the centre of its slot: the step that softmax and variance share.

use serde::{Deserialize, Serialize};

use crate::Geometry;
use crate::elementary::Real;
use crate::number::Element;
use crate::reduce::block;
use crate::spread::Walk;
use crate::values::{Values, ValuesMut, with_type};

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

/// A typed [`Centring`].
#[derive(Clone, Copy)]
pub struct Tables<'a, T> {
    curve: Curve,
    centres: &'a [T],
    shifts: Option<&'a [T]>,
}

impl<T: Real> Tables<'_, T> {
    /// `start` is where the columns of `x` start in the tables.
    #[inline(always)]
    pub fn apply<const N: usize>(&self, x: &[T; N], start: usize) -> [T; N] {
        let (mut out, centres) = (*x, block::<T, N>(self.centres, start));
        for lane in 0..N {
            let at_centre = if x[lane] == T::LOWEST { T::LOWEST } else { T::ZERO };
            out[lane] = if x[lane] == centres[lane] { at_centre } else { x[lane] - centres[lane] };
        }
        if let Some(shifts) = self.shifts {
            let shifts = block::<T, N>(shifts, start);
            for lane in 0..N {
                out[lane] = out[lane] - shifts[lane];
            }
        }
        match self.curve {
            Curve::Identity => {}
            Curve::Square => {
                for value in &mut out {
                    *value = *value * *value;
                }
            }
            Curve::Exp => {
                for value in &mut out {
                    *value = value.exp();
                }
            }
        }
        out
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
        let run = match geometry.width {
            16.. => centre_as::<T, 16>,
            8.. => centre_as::<T, 8>,
            4.. => centre_as::<T, 4>,
            _ => centre_as::<T, 1>,
        };
        run(Walk { geometry, slots }, src.cast(), centring.tables(), factors.map(Values::cast), out.cast())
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
    walk.run(
        out,
        tables.centres,
        factors.or(tables.shifts).unwrap_or_default(),
        #[inline(always)]
        move |at, out| {
            for number in 0..width.div_ceil(N) {
                // The last block overlaps the one before, which spares a loop for the remainder.
                let column = (number * N).min(width - N);
                let mut values = tables.apply::<N>(block(src, at.out + column), at.slot + column);
                if let Some(factors) = factors {
                    let factors = block::<T, N>(factors, at.slot + column);
                    for lane in 0..N {
                        values[lane] = values[lane] * factors[lane];
                    }
                }
                out[column..column + N].copy_from_slice(&values);
            }
        },
    );
}
