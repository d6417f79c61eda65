//! Turns reduced rows into the output: the base, the mean, empty slots and the one rounding.

use std::any::TypeId;
use std::marker::PhantomData;

use super::reducer::{NO_ROW, Partial, Reducer};
use super::{Base, Note, Reduction, Spec};
use crate::Room;
use crate::number::{Element, Holds, Number, store_all};
use crate::simd::vectorized;

/// Consecutive slots of the output, and their notes if any are asked for.
pub struct Output<'a, T> {
    pub spec: Spec,
    pub plane: usize,
    pub first_slot: usize,
    values: Room<'a>,
    notes: Room<'a>,
    element: PhantomData<T>,
}

impl<'a, T: Element> Output<'a, T> {
    pub fn new(spec: Spec, values: Room<'a>, notes: Room<'a>) -> Self {
        Self { spec, plane: 0, first_slot: 0, values, notes, element: PhantomData }
    }

    pub fn slots(&self) -> usize {
        self.values.len() / size_of::<T>() / self.spec.geometry.width
    }

    /// Cuts every plane of a whole output into parts of at most `slots` slots.
    pub fn split(mut self, slots: usize) -> impl Iterator<Item = Self> {
        self.spec.geometry.batches(slots).map(move |(plane, batch)| {
            let len = batch.len() * self.spec.geometry.width;
            let (values, notes) =
                (self.values.split_off(len * size_of::<T>()), self.notes.split_off(len * size_of::<u32>()));
            Self { plane, first_slot: batch.start, ..Self::new(self.spec, values, notes) }
        })
    }

    /// Stores what `reduce` writes to the values and the notes of the slots.
    pub fn fill<A: Holds<T>, R: Reducer>(
        self,
        reduce: impl FnOnce(&mut [A], &mut [u32]),
        count: impl Fn(usize) -> u32,
    ) {
        let (spec, len) = (self.spec, self.values.len() / size_of::<T>());
        if spec.base != Base::None {
            let mut partial = Partial::new::<R>(len);
            reduce(&mut partial.values, &mut partial.notes);
            return self.finish::<A, R>(partial, count);
        }
        let mut notes = Partial::<A>::blank_notes::<R>(len);
        let compute = |values: &mut [A]| {
            reduce(values, &mut notes);
            settle::<A, R>(spec, values, &count);
        };
        if TypeId::of::<A>() == TypeId::of::<T>() {
            // The output can hold the results as they are, which spares a pass over it.
            compute(self.values.take());
        } else {
            let mut values = vec![A::ZERO; len];
            compute(&mut values);
            store_all(&values, self.values.take());
        }
        store_notes(spec, R::KEEPS_NOTES.then_some(&notes), &count, self.notes.take());
    }

    /// Stores `partial`, whose slots got `count(slot)` rows each.
    pub fn finish<A: Holds<T>, R: Reducer>(self, mut partial: Partial<A>, count: impl Fn(usize) -> u32) {
        let (spec, stored) = (self.spec, self.values.take::<T>());
        if spec.base == Base::None {
            settle::<A, R>(spec, &mut partial.values, &count);
            store_all(&partial.values, stored);
        } else {
            vectorized!(join_base::<T, A, R>(spec, &mut partial.values, &mut partial.notes, &count, stored));
        }
        store_notes(spec, R::KEEPS_NOTES.then_some(&partial.notes), &count, self.notes.take());
    }
}

/// Stores what the slots reduce to over the base, which keeps its very bits in those that have no rows.
#[inline(always)]
fn join_base<T: Element, A: Holds<T>, R: Reducer>(
    spec: Spec,
    values: &mut [A],
    notes: &mut [u32],
    count: impl Fn(usize) -> u32,
    base: &mut [T],
) {
    let width = spec.geometry.width;
    for (slot, (row, base)) in values.chunks_exact_mut(width).zip(base.chunks_exact_mut(width)).enumerate() {
        if count(slot) == 0 {
            continue;
        }
        scale(spec, row);
        if spec.base == Base::Included {
            let notes = if R::KEEPS_NOTES { &mut notes[slot * width..][..width] } else { &mut [] };
            for column in 0..width {
                let reduced = (row[column], if R::KEEPS_NOTES { notes[column] } else { 0 });
                let (value, note) = R::combine((A::load(base[column]), R::note(NO_ROW)), reduced);
                row[column] = value;
                if R::KEEPS_NOTES {
                    notes[column] = note;
                }
            }
        }
        divide(spec, count(slot), row);
        for (base, value) in base.iter_mut().zip(row) {
            *base = value.store();
        }
    }
}

/// Turns what the slots reduce to into the results, where there is no base.
fn settle<A: Number, R: Reducer>(spec: Spec, values: &mut [A], count: impl Fn(usize) -> u32) {
    let width = spec.geometry.width;
    if spec.scale != 1.0 || spec.reduction == Reduction::Mean {
        for (slot, row) in values.chunks_exact_mut(width).enumerate() {
            match count(slot) {
                0 => row.fill(empty(spec)),
                count => {
                    scale(spec, row);
                    divide(spec, count, row);
                }
            }
        }
    } else if R::identity::<A>().0 != empty(spec) {
        for slot in (0..values.len() / width).filter(|&slot| count(slot) == 0) {
            values[slot * width..][..width].fill(empty(spec));
        }
    }
}

fn empty<A: Number>(spec: Spec) -> A {
    if spec.reduction == Reduction::Prod { A::ONE } else { A::ZERO }
}

#[inline(always)]
fn scale<A: Number>(spec: Spec, row: &mut [A]) {
    if spec.scale != 1.0 {
        row.iter_mut().for_each(|value| *value = value.times(A::from_f64(spec.scale)));
    }
}

#[inline(always)]
fn divide<A: Number>(spec: Spec, count: u32, row: &mut [A]) {
    if spec.reduction == Reduction::Mean {
        let count = count + u32::from(spec.base == Base::Included);
        row.iter_mut().for_each(|value| *value = value.divided_by(count));
    }
}

/// `kept` are the notes of a reducer that keeps any.
fn store_notes(spec: Spec, kept: Option<&[u32]>, count: &dyn Fn(usize) -> u32, notes: &mut [u32]) {
    match (spec.note, kept) {
        (Note::None, _) => {}
        (Note::Sharers, Some(ties)) => notes.copy_from_slice(ties),
        (Note::Sharers, None) => {
            for (slot, notes) in notes.chunks_exact_mut(spec.geometry.width).enumerate() {
                notes.fill(count(slot) + u32::from(spec.base == Base::Included));
            }
        }
        (Note::Winner(axis), rows) => {
            for (note, &row) in notes.iter_mut().zip(rows.expect("this reduction has no winner")) {
                *note = if row == NO_ROW { axis.len } else { axis.position(row) };
            }
        }
    }
}
