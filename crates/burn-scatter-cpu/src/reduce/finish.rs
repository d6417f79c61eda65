//! Turns reduced rows into the output: the base, the mean, empty slots and the one rounding.

use super::reducer::{NO_ROW, Partial, Reducer};
use super::{Base, Note, Reduction, Spec};
use crate::ValuesMut;
use crate::number::{Element, Holds};

/// Consecutive slots of the output, and their notes if any are asked for.
pub struct Output<'a, T> {
    pub spec: Spec,
    pub plane: usize,
    pub first_slot: usize,
    values: &'a mut [T],
    notes: &'a mut [u32],
}

impl<'a, T: Element> Output<'a, T> {
    pub fn new(spec: Spec, values: ValuesMut<'a>, notes: &'a mut [u32]) -> Self {
        Self { spec, plane: 0, first_slot: 0, values: values.cast(), notes }
    }

    pub fn slots(&self) -> usize {
        self.values.len() / self.spec.geometry.width
    }

    /// Cuts every plane of a whole output into parts of at most `slots` slots.
    pub fn split(self, slots: usize) -> impl Iterator<Item = Self> {
        let Self { spec, values, mut notes, .. } = self;
        let width = spec.geometry.width;
        let planes = values.chunks_mut(spec.geometry.slots * width).enumerate();
        let parts = planes.flat_map(move |(plane, values)| {
            let parts = values.chunks_mut(slots * width).enumerate();
            parts.map(move |(part, values)| (plane, part * slots, values))
        });
        parts.map(move |(plane, first_slot, values)| Self {
            spec,
            plane,
            first_slot,
            notes: notes.split_off_mut(..values.len()).unwrap_or_default(),
            values,
        })
    }

    /// Stores `partial`, whose slots got `count(slot)` rows each.
    pub fn finish<A: Holds<T>, R: Reducer>(mut self, mut partial: Partial<A>, count: impl Fn(usize) -> u32) {
        let Spec { geometry, reduction, base, scale, .. } = self.spec;
        let width = geometry.width;
        if scale != 1.0 {
            let scale = A::from_f64(scale);
            partial.values.iter_mut().for_each(|value| *value = value.times(scale));
        }
        if base == Base::Included {
            for (at, &stored) in self.values.iter().enumerate() {
                let (value, note) = R::combine((A::load(stored), R::note(NO_ROW)), partial.get::<R>(at));
                partial.values[at] = value;
                if R::KEEPS_NOTES {
                    partial.notes[at] = note;
                }
            }
        }
        let empty = if reduction == Reduction::Prod { A::ONE } else { A::ZERO }.store();
        let rows = self.values.chunks_exact_mut(width);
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
        self.store_notes::<R>(&partial.notes, &count);
    }

    fn store_notes<R: Reducer>(&mut self, kept: &[u32], count: &dyn Fn(usize) -> u32) {
        match self.spec.note {
            Note::None => {}
            Note::Sharers if R::KEEPS_NOTES => self.notes.copy_from_slice(kept),
            Note::Sharers => {
                let rows = self.notes.chunks_exact_mut(self.spec.geometry.width);
                for (slot, notes) in rows.enumerate() {
                    notes.fill(count(slot) + u32::from(self.spec.base == Base::Included));
                }
            }
            Note::Winner(axis) => {
                for (note, &row) in self.notes.iter_mut().zip(kept) {
                    *note = if row == NO_ROW { axis.len } else { axis.position(row) };
                }
            }
        }
    }
}
