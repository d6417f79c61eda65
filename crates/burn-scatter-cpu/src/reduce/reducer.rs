//! The rules for combining elements.

use std::marker::PhantomData;

use crate::number::Number;

/// The aux of a slot that has no winner yet.
pub const NO_ROW: u32 = u32::MAX;

/// A value with its aux: a count of ties, or a row.
pub type WithAux<A> = (A, u32);

/// An associative rule, which serves single elements and partial results alike.
pub trait Reducer {
    const KEEPS_AUX: bool = false;
    /// Whether models reduce with it in types other than f32.
    const IS_COMMON: bool = false;
    /// Whether message passing reduces with it, and so may weigh the rows.
    const TAKES_WEIGHTS: bool = Self::IS_COMMON;

    /// The state that [`Self::combine`] ignores.
    fn identity<A: Number>() -> WithAux<A>;

    /// The aux of a single element.
    #[inline(always)]
    fn aux(_row: u32) -> u32 {
        1
    }

    fn combine<A: Number>(earlier: WithAux<A>, later: WithAux<A>) -> WithAux<A>;
}

/// A rule that keeps one of its elements.
pub trait Extremum: Reducer {
    fn exceeds<A: Number>(challenger: A, holder: A) -> bool;

    #[inline(always)]
    fn replaces<A: Number>(challenger: A, holder: A) -> bool {
        Self::exceeds(challenger, holder) | challenger.is_nan()
    }
}

macro_rules! plain_reducer {
    ($name:ident, $identity:ident, $is_common:literal, |$earlier:ident, $later:ident| $combined:expr) => {
        pub struct $name;

        impl Reducer for $name {
            const IS_COMMON: bool = $is_common;

            #[inline(always)]
            fn identity<A: Number>() -> WithAux<A> {
                (A::$identity, 0)
            }

            #[inline(always)]
            fn combine<A: Number>(($earlier, _): WithAux<A>, ($later, _): WithAux<A>) -> WithAux<A> {
                ($combined, 0)
            }
        }
    };
}
plain_reducer!(Sum, ZERO, true, |a, b| a.plus(b));
plain_reducer!(Prod, ONE, false, |a, b| a.times(b));
plain_reducer!(Min, HIGHEST, true, |a, b| unless_nan(b, if b < a { b } else { a }));
plain_reducer!(Max, LOWEST, true, |a, b| unless_nan(b, if b > a { b } else { a }));

/// Testing for NaN apart leaves the comparison one instruction, and the only one that waits for the rows before.
#[inline(always)]
fn unless_nan<A: Number>(later: A, extremum: A) -> A {
    if later.is_nan() { later } else { extremum }
}

impl Extremum for Min {
    #[inline(always)]
    fn exceeds<A: Number>(challenger: A, holder: A) -> bool {
        challenger < holder
    }
}

impl Extremum for Max {
    #[inline(always)]
    fn exceeds<A: Number>(challenger: A, holder: A) -> bool {
        challenger > holder
    }
}

/// An extremum with the number of elements that equal it.
pub struct Ties<E>(PhantomData<E>);

impl<E: Extremum> Reducer for Ties<E> {
    const KEEPS_AUX: bool = true;
    const TAKES_WEIGHTS: bool = true;

    #[inline(always)]
    fn identity<A: Number>() -> WithAux<A> {
        E::identity()
    }

    #[inline(always)]
    fn combine<A: Number>((a, a_ties): WithAux<A>, (b, b_ties): WithAux<A>) -> WithAux<A> {
        let replaces = E::replaces(b, a);
        let kept_ties = a_ties.wrapping_add(pick(a == b, b_ties, 0));
        (pick(replaces, b, a), pick(replaces, b_ties, kept_ties))
    }
}

/// An extremum with the first row that holds it.
pub struct Winner<E>(PhantomData<E>);

impl<E: Extremum> Reducer for Winner<E> {
    const KEEPS_AUX: bool = true;

    #[inline(always)]
    fn identity<A: Number>() -> WithAux<A> {
        (E::identity().0, NO_ROW)
    }

    #[inline(always)]
    fn aux(row: u32) -> u32 {
        row
    }

    #[inline(always)]
    fn combine<A: Number>((a, a_row): WithAux<A>, (b, b_row): WithAux<A>) -> WithAux<A> {
        let replaces = (E::replaces(b, a) & !a.is_nan()) | (a_row == NO_ROW);
        (pick(replaces, b, a), pick(replaces, b_row, a_row))
    }
}

/// The last element, with its row.
pub struct Last;

impl Reducer for Last {
    const KEEPS_AUX: bool = true;

    #[inline(always)]
    fn identity<A: Number>() -> WithAux<A> {
        (A::ZERO, NO_ROW)
    }

    #[inline(always)]
    fn aux(row: u32) -> u32 {
        row
    }

    #[inline(always)]
    fn combine<A: Number>(earlier: WithAux<A>, later: WithAux<A>) -> WithAux<A> {
        pick(later.1 == NO_ROW, earlier, later)
    }
}

/// Data decides these choices, so a branch would be mispredicted.
#[inline(always)]
pub fn pick<T>(condition: bool, if_true: T, if_false: T) -> T {
    std::hint::select_unpredictable(condition, if_true, if_false)
}

/// Reduced rows that are not yet stored. `aux_values` is empty unless the reducer keeps them.
pub struct Partial<A> {
    pub values: Vec<A>,
    pub aux_values: Vec<u32>,
}

impl<A: Number> Partial<A> {
    pub fn new<R: Reducer>(len: usize) -> Self {
        Self { values: vec![R::identity().0; len], aux_values: Self::blank_aux::<R>(len) }
    }

    pub fn blank_aux<R: Reducer>(len: usize) -> Vec<u32> {
        vec![R::identity::<A>().1; if R::KEEPS_AUX { len } else { 0 }]
    }

    pub fn merge<R: Reducer>(&mut self, later: &Self) {
        let aux = |partial: &Self, at: usize| if R::KEEPS_AUX { partial.aux_values[at] } else { 0 };
        for at in 0..later.values.len() {
            let (value, aux) = R::combine((self.values[at], aux(self, at)), (later.values[at], aux(later, at)));
            self.values[at] = value;
            if R::KEEPS_AUX {
                self.aux_values[at] = aux;
            }
        }
    }
}
