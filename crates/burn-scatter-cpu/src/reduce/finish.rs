//! Turns reduced rows into the output: the base, the mean, empty slots and the one rounding.

use std::any::TypeId;
use std::marker::PhantomData;

use burn_scatter_core::{Aux, Base, Reduction, Spec};

use super::reducer::{NO_ROW, Partial, Reducer};
use crate::OutBuffer;
use crate::loader::store_all;
use crate::number::{Element, Holds, Number};
use crate::parallel::slot_runs;
use crate::simd::vectorized;

/// Consecutive slots of the output, and their aux values if any are asked for.
pub struct Output<'a, T> {
    pub spec: Spec,
    pub plane: usize,
    pub first_slot: usize,
    values: OutBuffer<'a>,
    aux_values: OutBuffer<'a>,
    element: PhantomData<T>,
}

/// How many rows each slot got. One type for every caller keeps the copies of this file's code few.
#[derive(Clone, Copy)]
pub enum Counts<'a> {
    Offsets(&'a [u32]),
    /// Empty where the result does not depend on them.
    Listed(&'a [u32]),
}

impl Counts<'_> {
    #[inline(always)]
    fn of(self, slot: usize) -> u32 {
        match self {
            Self::Offsets(offsets) => offsets[slot + 1] - offsets[slot],
            Self::Listed(counts) => counts.get(slot).copied().unwrap_or(1),
        }
    }
}

impl<'a, T: Element> Output<'a, T> {
    pub fn new(spec: Spec, values: OutBuffer<'a>, aux_values: OutBuffer<'a>) -> Self {
        Self { spec, plane: 0, first_slot: 0, values, aux_values, element: PhantomData }
    }

    pub fn slots(&self) -> usize {
        self.values.len() / size_of::<T>() / self.spec.geometry.width
    }

    /// Cuts every plane of a whole output into parts of at most `slots` slots.
    pub fn split(mut self, slots: usize) -> impl Iterator<Item = Self> {
        slot_runs(self.spec.geometry, slots).map(move |(plane, batch)| {
            let len = batch.len() * self.spec.geometry.width;
            let (values, aux_values) =
                (self.values.split_off(len * size_of::<T>()), self.aux_values.split_off(len * size_of::<u32>()));
            Self { plane, first_slot: batch.start, ..Self::new(self.spec, values, aux_values) }
        })
    }

    /// Stores what `reduce` writes to the values and the aux values of the slots.
    pub fn fill<A: Holds<T>, R: Reducer>(self, reduce: impl FnOnce(&mut [A], &mut [u32]), counts: Counts) {
        let (spec, len) = (self.spec, self.values.len() / size_of::<T>());
        if spec.base != Base::None {
            let mut partial = Partial::new::<R>(len);
            reduce(&mut partial.values, &mut partial.aux_values);
            return self.finish::<A, R>(partial, counts);
        }
        let mut aux_values = Partial::<A>::blank_aux::<R>(len);
        let compute = |values: &mut [A]| {
            reduce(values, &mut aux_values);
            settle(spec, R::identity().0, values, counts);
        };
        if TypeId::of::<A>() == TypeId::of::<T>() {
            // The output can hold the results as they are, which spares a pass over it.
            compute(self.values.take());
        } else {
            let mut values = vec![A::ZERO; len];
            compute(&mut values);
            store_all(&values, self.values.take());
        }
        store_aux(spec, R::KEEPS_AUX.then_some(&aux_values), counts, self.aux_values.take());
    }

    /// Stores `partial`.
    #[inline(never)]
    pub fn finish<A: Holds<T>, R: Reducer>(self, mut partial: Partial<A>, counts: Counts) {
        let (spec, stored) = (self.spec, self.values.take::<T>());
        if spec.base == Base::None {
            settle(spec, R::identity().0, &mut partial.values, counts);
            store_all(&partial.values, stored);
        } else {
            vectorized!(join_base::<T, A, R>(spec, &mut partial.values, &mut partial.aux_values, counts, stored));
        }
        store_aux(spec, R::KEEPS_AUX.then_some(&partial.aux_values), counts, self.aux_values.take());
    }
}

/// Stores what the slots reduce to over the base, which keeps its very bits in those that have no rows.
#[inline(always)]
fn join_base<T: Element, A: Holds<T>, R: Reducer>(
    spec: Spec,
    values: &mut [A],
    aux_values: &mut [u32],
    counts: Counts,
    base: &mut [T],
) {
    let width = spec.geometry.width;
    for (slot, (row, base)) in values.chunks_exact_mut(width).zip(base.chunks_exact_mut(width)).enumerate() {
        if counts.of(slot) == 0 {
            continue;
        }
        scale(spec, row);
        if spec.base == Base::Included {
            let aux_values = if R::KEEPS_AUX { &mut aux_values[slot * width..][..width] } else { &mut [] };
            for column in 0..width {
                let reduced = (row[column], if R::KEEPS_AUX { aux_values[column] } else { 0 });
                let (value, aux) = R::combine((A::load(base[column]), R::aux(NO_ROW)), reduced);
                row[column] = value;
                if R::KEEPS_AUX {
                    aux_values[column] = aux;
                }
            }
        }
        divide(spec, counts.of(slot), row);
        for (base, value) in base.iter_mut().zip(row) {
            *base = value.store();
        }
    }
}

/// Turns what the slots reduce to into the results, where there is no base.
#[inline(never)]
fn settle<A: Number>(spec: Spec, identity: A, values: &mut [A], counts: Counts) {
    let width = spec.geometry.width;
    if spec.scale != 1.0 || spec.reduction == Reduction::Mean {
        for (slot, row) in values.chunks_exact_mut(width).enumerate() {
            match counts.of(slot) {
                0 => row.fill(empty(spec)),
                count => {
                    scale(spec, row);
                    divide(spec, count, row);
                }
            }
        }
    } else if identity != empty(spec) {
        for slot in (0..values.len() / width).filter(|&slot| counts.of(slot) == 0) {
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

/// `kept` are the aux values of a reducer that keeps any.
fn store_aux(spec: Spec, kept: Option<&[u32]>, counts: Counts, aux_values: &mut [u32]) {
    match (spec.aux, kept) {
        (Aux::None, _) => {}
        (Aux::Count, Some(ties)) => aux_values.copy_from_slice(ties),
        (Aux::Count, None) => {
            for (slot, aux_values) in aux_values.chunks_exact_mut(spec.geometry.width).enumerate() {
                aux_values.fill(counts.of(slot) + u32::from(spec.base == Base::Included));
            }
        }
        (Aux::Arg(axis), rows) => {
            for (aux, &row) in aux_values.iter_mut().zip(rows.expect("this reduction has no winner")) {
                *aux = if row == NO_ROW { axis.len } else { axis.position(row) };
            }
        }
    }
}
