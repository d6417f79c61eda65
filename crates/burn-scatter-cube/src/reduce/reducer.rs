//! The rules for combining elements. A state is a value with a u32 aux.

use cubecl::prelude::*;

use crate::bits::{INFINITY_BITS, is_nan, magnitude};

/// The aux of a base that is included where rows are kept.
pub const NO_ROW: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reducer {
    Sum,
    Prod,
    /// Keeps the floored quotient by the count, with the remainder as its aux, so it cannot overflow.
    IntegerMean,
    /// The aux is the number of ties, or the first row that holds the extremum.
    Extremum {
        is_max: bool,
        keeps_row: bool,
        is_float: bool,
    },
    /// The aux is the row.
    Last,
}

impl Reducer {
    pub fn keeps_aux(self) -> bool {
        !matches!(self, Self::Sum | Self::Prod)
    }

    pub fn keeps_row(self) -> bool {
        matches!(self, Self::Last | Self::Extremum { keeps_row: true, .. })
    }
}

/// The state of one element of row `row`, in a slot of `count` elements.
#[cube]
pub fn start<A: Numeric, N: Size>(
    value: Vector<A, N>,
    row: u32,
    count: usize,
    #[comptime] reducer: Reducer,
) -> (Vector<A, N>, Vector<u32, N>) {
    if comptime!(reducer == Reducer::IntegerMean) {
        let divisor = Vector::<A, N>::cast_from(count);
        let zero = Vector::<A, N>::cast_from(0u32);
        let quotient = value / divisor;
        let remainder = value - quotient * divisor;
        let borrow = select_many(remainder.less_than(&zero), Vector::cast_from(1u32), zero);
        (quotient - borrow, Vector::cast_from(remainder + borrow * divisor))
    } else if comptime!(reducer.keeps_row()) {
        (value, Vector::new(row))
    } else {
        (value, Vector::new(1u32))
    }
}

/// Combines an earlier state with a later one, in a slot of `count` elements.
#[cube]
pub fn combine<A: Numeric, N: Size>(
    a: Vector<A, N>,
    a_aux: Vector<u32, N>,
    b: Vector<A, N>,
    b_aux: Vector<u32, N>,
    count: usize,
    #[comptime] reducer: Reducer,
) -> (Vector<A, N>, Vector<u32, N>) {
    let none = Vector::<u32, N>::new(0u32);
    #[comptime]
    match reducer {
        Reducer::Sum => (a + b, none),
        Reducer::Prod => (a * b, none),
        Reducer::Last => (b, b_aux),
        Reducer::IntegerMean => {
            let divisor = Vector::<u32, N>::cast_from(count);
            let remainder = a_aux + b_aux;
            let carry = select_many(remainder.greater_equal(&divisor), Vector::new(1u32), none);
            (a + b + Vector::cast_from(carry), remainder - carry * divisor)
        }
        Reducer::Extremum { is_max, keeps_row, is_float } => {
            let mut replaces = if comptime!(is_max) { b.greater_than(&a) } else { b.less_than(&a) };
            if comptime!(is_float) {
                let infinity = Vector::<u32, N>::new(INFINITY_BITS);
                replaces = replaces.or(is_nan(b)).vec_and(magnitude(a).less_equal(&infinity));
            }
            let kept_aux = if comptime!(keeps_row) { a_aux } else { a_aux + select_many(a.equal(&b), b_aux, none) };
            (select_many(replaces, b, a), select_many(replaces, b_aux, kept_aux))
        }
    }
}
