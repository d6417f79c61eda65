//! The rules for combining elements.

use std::marker::PhantomData;

use crate::number::Number;

/// The note of a slot that has no winner yet.
pub const NO_ROW: u32 = u32::MAX;

/// A value with its note: a count of ties, or a row.
pub type Noted<A> = (A, u32);

/// An associative rule, which serves single elements and partial results alike.
pub trait Reducer {
    const KEEPS_NOTES: bool = false;

    /// The state that [`Self::combine`] ignores.
    fn identity<A: Number>() -> Noted<A>;

    /// The note of a single element.
    #[inline(always)]
    fn note(_row: u32) -> u32 {
        1
    }

    fn combine<A: Number>(earlier: Noted<A>, later: Noted<A>) -> Noted<A>;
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
    ($name:ident, $identity:ident, |$earlier:ident, $later:ident| $combined:expr) => {
        pub struct $name;

        impl Reducer for $name {
            #[inline(always)]
            fn identity<A: Number>() -> Noted<A> {
                (A::$identity, 0)
            }

            #[inline(always)]
            fn combine<A: Number>(($earlier, _): Noted<A>, ($later, _): Noted<A>) -> Noted<A> {
                ($combined, 0)
            }
        }
    };
}
plain_reducer!(Sum, ZERO, |a, b| a.plus(b));
plain_reducer!(Prod, ONE, |a, b| a.times(b));
plain_reducer!(Min, HIGHEST, |a, b| unless_nan(b, if b < a { b } else { a }));
plain_reducer!(Max, LOWEST, |a, b| unless_nan(b, if b > a { b } else { a }));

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
    const KEEPS_NOTES: bool = true;

    #[inline(always)]
    fn identity<A: Number>() -> Noted<A> {
        E::identity()
    }

    #[inline(always)]
    fn combine<A: Number>((a, a_ties): Noted<A>, (b, b_ties): Noted<A>) -> Noted<A> {
        let replaces = E::replaces(b, a);
        let kept_ties = a_ties.wrapping_add(pick(a == b, b_ties, 0));
        (pick(replaces, b, a), pick(replaces, b_ties, kept_ties))
    }
}

/// An extremum with the first row that holds it.
pub struct Winner<E>(PhantomData<E>);

impl<E: Extremum> Reducer for Winner<E> {
    const KEEPS_NOTES: bool = true;

    #[inline(always)]
    fn identity<A: Number>() -> Noted<A> {
        (E::identity().0, NO_ROW)
    }

    #[inline(always)]
    fn note(row: u32) -> u32 {
        row
    }

    #[inline(always)]
    fn combine<A: Number>((a, a_row): Noted<A>, (b, b_row): Noted<A>) -> Noted<A> {
        let replaces = (E::replaces(b, a) & !a.is_nan()) | (a_row == NO_ROW);
        (pick(replaces, b, a), pick(replaces, b_row, a_row))
    }
}

/// The last element, with its row.
pub struct Last;

impl Reducer for Last {
    const KEEPS_NOTES: bool = true;

    #[inline(always)]
    fn identity<A: Number>() -> Noted<A> {
        (A::ZERO, NO_ROW)
    }

    #[inline(always)]
    fn note(row: u32) -> u32 {
        row
    }

    #[inline(always)]
    fn combine<A: Number>(earlier: Noted<A>, later: Noted<A>) -> Noted<A> {
        pick(later.1 == NO_ROW, earlier, later)
    }
}

/// Data decides these choices, so a branch would be mispredicted.
#[inline(always)]
pub fn pick<T>(condition: bool, if_true: T, if_false: T) -> T {
    std::hint::select_unpredictable(condition, if_true, if_false)
}

/// Reduced rows that are not yet stored. `notes` is empty unless the reducer keeps them.
pub struct Partial<A> {
    pub values: Vec<A>,
    pub notes: Vec<u32>,
}

impl<A: Number> Partial<A> {
    pub fn new<R: Reducer>(len: usize) -> Self {
        Self { values: vec![R::identity().0; len], notes: Self::blank_notes::<R>(len) }
    }

    pub fn blank_notes<R: Reducer>(len: usize) -> Vec<u32> {
        vec![R::identity::<A>().1; if R::KEEPS_NOTES { len } else { 0 }]
    }

    pub fn merge<R: Reducer>(&mut self, later: &Self) {
        let note = |partial: &Self, at: usize| if R::KEEPS_NOTES { partial.notes[at] } else { 0 };
        for at in 0..later.values.len() {
            let (value, note) = R::combine((self.values[at], note(self, at)), (later.values[at], note(later, at)));
            self.values[at] = value;
            if R::KEEPS_NOTES {
                self.notes[at] = note;
            }
        }
    }
}
