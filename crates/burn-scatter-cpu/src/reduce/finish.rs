//! Turns reduced rows into the output: the base, the mean, empty slots and the one rounding.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::Range;

use burn_scatter_core::{Aux, Base, Geometry, Reduction, Spec};
use bytemuck::Pod;

use super::reducer::{NO_ROW, Partial, Reducer};
use crate::OutBuffer;
use crate::loader::store_all;
use crate::number::{Element, Holds, Number};
use crate::parallel::slot_runs;
use crate::simd::{stream, vectorized};

/// Consecutive slots of the output, and their aux values if any are asked for.
pub struct Output<'a, T> {
    pub spec: Spec,
    pub plane: usize,
    pub first_slot: usize,
    /// Where the columns of `spec` start within the rows of the buffers.
    pub first_column: usize,
    /// The length of those rows.
    stride: usize,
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
        Self {
            spec,
            plane: 0,
            first_slot: 0,
            first_column: 0,
            stride: spec.geometry.width,
            values,
            aux_values,
            element: PhantomData,
        }
    }

    /// Some columns of a whole output, which has no base.
    pub fn columns(&mut self, columns: Range<usize>) -> Output<'_, T> {
        let spec = Spec { geometry: Geometry { width: columns.len(), ..self.spec.geometry }, ..self.spec };
        let (values, aux_values) = (self.values.reborrow(), self.aux_values.reborrow());
        Output { first_column: columns.start, stride: self.stride, ..Output::new(spec, values, aux_values) }
    }

    pub fn slots(&self) -> usize {
        self.values.len() / size_of::<T>() / self.stride
    }

    /// Cuts every plane of a whole output into parts of at most `slots` slots.
    pub fn split(mut self, slots: usize) -> impl Iterator<Item = Self> {
        slot_runs(self.spec.geometry, slots).map(move |(plane, batch)| {
            let len = batch.len() * self.stride;
            let (values, aux_values) =
                (self.values.split_off(len * size_of::<T>()), self.aux_values.split_off(len * size_of::<u32>()));
            Self { plane, first_slot: batch.start, values, aux_values, ..self }
        })
    }

    /// Stores what `reduce` writes to the values and the aux values of the slots.
    pub fn fill<A: Holds<T>, R: Reducer>(self, reduce: impl FnOnce(&mut [A], &mut [u32]), counts: Counts) {
        let (spec, len) = (self.spec, self.slots() * self.spec.geometry.width);
        let is_whole = self.stride == spec.geometry.width;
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
        let is_stored = TypeId::of::<A>() == TypeId::of::<T>();
        if is_stored && is_whole {
            // The output can hold the results as they are, which spares a pass over it.
            compute(self.values.take());
        } else {
            let mut values = vec![A::ZERO; len];
            compute(&mut values);
            match (is_whole, is_stored) {
                (true, _) => store_all(&values, self.values.take()),
                (false, true) => put_columns(&values, spec, [self.first_column, self.stride], self.values),
                (false, false) => {
                    let mut rounded = vec![T::zeroed(); len];
                    store_all(&values, &mut rounded);
                    put_columns(&rounded, spec, [self.first_column, self.stride], self.values)
                }
            }
        }
        let kept = R::KEEPS_AUX.then_some(&aux_values[..]);
        if is_whole || matches!(spec.aux, Aux::None) {
            return store_aux(spec, kept, counts, self.aux_values.take());
        }
        let mut stored = vec![0; len];
        store_aux(spec, kept, counts, &mut stored);
        put_columns(&stored, spec, [self.first_column, self.stride], self.aux_values)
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

/// Copies the rows of a slab into those of the output, past the cache, where they would displace the slab.
fn put_columns<T: Pod>(values: &[T], spec: Spec, [first, stride]: [usize; 2], out: OutBuffer) {
    let [first, width, stride] = [first, spec.geometry.width, stride].map(|len| len * size_of::<T>());
    stream(bytemuck::cast_slice(values), width, &mut out.take()[first..], stride)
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
