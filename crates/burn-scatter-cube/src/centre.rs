//! Measures each row from the centre of its slot: the step that softmax and variance share.

use burn::backend::DType;
use burn_cubecl::tensor::CubeTensor;
use burn_scatter_core::{Centring, Curve, Geometry};
use cubecl::prelude::*;

use crate::bits::is_nan;
use crate::elementary::exp;
use crate::launch::{buffer, cube_count, cube_dim, element, len, optional, vector_size};

/// What a shader must know of a [`Centring`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Measure {
    curve: Curve,
    is_shifted: bool,
    is_f64: bool,
}

impl Measure {
    pub fn of(Centring { curve, centres, shifts }: Centring<&CubeTensor>) -> Self {
        Self { curve, is_shifted: shifts.is_some(), is_f64: centres.dtype == DType::F64 }
    }
}

/// `at` is the place of `x`'s slot and columns in the tables.
#[cube]
pub fn centred<T: Numeric, N: Size>(
    x: Vector<T, N>,
    centres: &[Vector<T, N>],
    shifts: &[Vector<T, N>],
    at: usize,
    #[comptime] measure: Measure,
) -> Vector<T, N> {
    let (centre, zero) = (centres[at], Vector::<T, N>::cast_from(0u32));
    let mut value = x - centre;
    // Equal values leave NaN only if they are infinite.
    let at_infinity = select_many(x.less_than(&zero), x, zero);
    value = select_many(x.equal(&centre).vec_and(is_nan(value)), at_infinity, value);
    if comptime!(measure.is_shifted) {
        value -= shifts[at];
    }
    if comptime!(measure.curve == Curve::Square) {
        value *= value;
    } else if comptime!(measure.curve == Curve::Exp && measure.is_f64) {
        #[unroll]
        for lane in 0..value.vector_size() {
            value.insert(lane, T::cast_from(exp(f64::cast_from(value.extract(lane)))));
        }
    } else if comptime!(measure.curve == Curve::Exp) {
        value = Vector::cast_from(Vector::<f32, N>::cast_from(value).exp());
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
        buffer(src),
        buffer(slots),
        buffer(centring.centres),
        optional(centring.shifts, out),
        optional(factors, out),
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
    src: &[Vector<T, N>],
    slots: &[u32],
    centres: &[Vector<T, N>],
    shifts: &[Vector<T, N>],
    factors: &[Vector<T, N>],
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
        let mut value = centred(src[ABSOLUTE_POS], centres, shifts, at, measure);
        if has_factors == 1 {
            value *= factors[at];
        }
        out[ABSOLUTE_POS] = value;
    }
}
