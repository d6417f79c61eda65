//! Turns reduced rows into the output: the base, the mean, empty slots and the one rounding.

use std::marker::PhantomData;

use super::reducer::{NO_ROW, Partial, Reducer};
use super::{Base, Note, Reduction, Spec};
use crate::Room;
use crate::number::{Element, Holds};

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

    /// Stores `partial`, whose slots got `count(slot)` rows each.
    pub fn finish<A: Holds<T>, R: Reducer>(self, mut partial: Partial<A>, count: impl Fn(usize) -> u32) {
        let Spec { geometry, reduction, base, scale, .. } = self.spec;
        let (width, stored) = (geometry.width, self.values.take::<T>());
        if scale != 1.0 {
            let scale = A::from_f64(scale);
            partial.values.iter_mut().for_each(|value| *value = value.times(scale));
        }
        if base == Base::Included {
            for (at, &base) in stored.iter().enumerate() {
                let (value, note) = R::combine((A::load(base), R::note(NO_ROW)), partial.get::<R>(at));
                partial.values[at] = value;
                if R::KEEPS_NOTES {
                    partial.notes[at] = note;
                }
            }
        }
        let empty = if reduction == Reduction::Prod { A::ONE } else { A::ZERO }.store();
        let rows = stored.chunks_exact_mut(width);
        for (slot, (out, reduced)) in rows.zip(partial.values.chunks_exact(width)).enumerate() {
            let pairs = out.iter_mut().zip(reduced);
            match count(slot) {
                0 if base == Base::None => out.fill(empty),
                0 => {}
                count if reduction == Reduction::Mean => {
                    let count = count + u32::from(base == Base::Included);
                    pairs.for_each(|(out, value)| *out = value.divided_by(count).store());
                }
                _ => pairs.for_each(|(out, value)| *out = value.store()),
            }
        }
        store_notes(self.spec, R::KEEPS_NOTES.then_some(&partial.notes), &count, self.notes.take());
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
