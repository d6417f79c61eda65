//! Measures each row from the centre of its slot: the computation that softmax and variance share.

use burn_scatter_core::{Centring, Curve, Geometry};

use crate::bits::{INFINITY_BITS, finite_magnitude};
use crate::elementary::exponential;
use crate::prelude::*;

/// What a shader must know of a [`Centring`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Measure {
    curve: Curve,
    is_shifted: bool,
}

impl Measure {
    pub fn of(Centring { curve, shifts, .. }: Centring<&CubeTensor>) -> Self {
        Self { curve, is_shifted: shifts.is_some() }
    }
}

/// `x − centre`, where equal infinities give 0 for +∞ and −∞ for −∞.
#[cube]
pub fn difference<T: Numeric, N: Size>(x: Vector<T, N>, centre: Vector<T, N>) -> Vector<T, N> {
    let zero = Vector::<T, N>::cast_from(0u32);
    // With fast math, the difference of equal values is 0 and never NaN, so it cannot tell.
    let is_infinite = finite_magnitude(x).equal(&Vector::new(INFINITY_BITS));
    select_many(is_infinite.vec_and(x.equal(&centre)), select_many(x.less_than(&zero), x, zero), x - centre)
}

/// `at` is the place of `x`'s slot and columns in the tables.
#[cube]
pub fn centred<T: Numeric, N: Size>(
    x: Vector<T, N>,
    centres: &Input<Vector<T, N>>,
    shifts: &Input<Vector<T, N>>,
    at: usize,
    #[comptime] measure: Measure,
) -> Vector<T, N> {
    let mut value = difference(x, centres.at(at));
    if comptime!(measure.is_shifted) {
        value -= shifts.at(at);
    }
    if comptime!(measure.curve == Curve::Square) {
        value *= value;
    } else if comptime!(measure.curve == Curve::Exp) {
        #[unroll]
        for lane in 0..value.vector_size() {
            value.insert(lane, exponential::<T>(value.extract(lane)));
        }
    }
    value
}

/// Fills `out` with the centred rows of `src`, times their slots' `factors`.
pub fn centre(
    geometry: Geometry,
    src: &CubeTensor,
    slots: &CubeTensor,
    centring: Centring<&CubeTensor>,
    factors: Option<&CubeTensor>,
    out: &CubeTensor,
) {
    let vector = vector_size(geometry.width);
    kernel::launch(
        &out.client,
        cube_count(out, len(out) / vector),
        cube_dim(),
        vector,
        input(src, vector),
        buffer(slots),
        input(centring.centres, vector),
        optional_input(centring.shifts, out, vector),
        optional_input(factors, out, vector),
        buffer(out),
        geometry.planes,
        geometry.rows,
        geometry.slots,
        geometry.width / vector,
        factors.is_some().into(),
        Measure::of(centring),
        element(out),
    );
}

#[cube(launch)]
fn kernel<T: Numeric, N: Size>(
    src: &Input<Vector<T, N>>,
    slots: &[u32],
    centres: &Input<Vector<T, N>>,
    shifts: &Input<Vector<T, N>>,
    factors: &Input<Vector<T, N>>,
    out: &mut [Vector<T, N>],
    planes: usize,
    rows: usize,
    table_rows: usize,
    width: usize,
    has_factors: u32,
    #[comptime] measure: Measure,
    #[define(T)] _type: ElemType,
) {
    let plane = ABSOLUTE_POS / width / rows;
    if plane < planes {
        let at = (plane * table_rows + slots[ABSOLUTE_POS / width % rows] as usize) * width + ABSOLUTE_POS % width;
        let mut value = centred(src.at(ABSOLUTE_POS), centres, shifts, at, measure);
        if has_factors == 1 {
            value *= factors.at(at);
        }
        out[ABSOLUTE_POS] = value;
    }
}
