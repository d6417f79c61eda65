//! Reduces a few rows into a large base. A compact sort makes the cost depend on the rows, not on the size of the base.

use burn_scatter_core::{Aux, Base, Geometry, NO_SLOT, Reduction, Spec};

use super::{Sorted, route};
use crate::number::{Element, Holds, Number};
use crate::simd::vectorized;
use crate::values::{Values, with_type};
use crate::{OutBuffer, compact};

/// Below this many slots for each row, visiting them all is cheaper than copying the touched ones.
const SLOTS_PER_ROW: usize = 8;

pub fn suits(spec: Spec) -> bool {
    let Geometry { rows, slots, .. } = spec.geometry;
    spec.base != Base::None && matches!(spec.aux, Aux::None) && slots / SLOTS_PER_ROW > rows
}

/// Most such rows are alone in their slots, and a sum needs no sort for those.
pub fn reduce(spec: Spec, src: Values, slots: &[u32], base: &mut [u8]) {
    let rest = if (spec.reduction, spec.base) == (Reduction::Sum, Base::Included) {
        let (alone, rest) = split_by_company(slots);
        with_type!(value T = src.dtype => add::<T>(spec, src.cast(), slots, &alone, bytemuck::cast_slice_mut(base)));
        rest
    } else {
        (0..slots.len() as u32).collect()
    };
    if !rest.is_empty() {
        reduce_in_a_copy(spec, src, slots, &rest, base);
    }
}

/// The rows that share the hash of their slot with no other, and the rest.
fn split_by_company(slots: &[u32]) -> (Vec<u32>, Vec<u32>) {
    const HASHES_PER_ROW: usize = 32;
    let bits = (slots.len() * HASHES_PER_ROW).next_power_of_two().ilog2().clamp(1, u32::BITS);
    let hash = |slot: u32| (slot.wrapping_mul(0x9e37_79b9) >> (u32::BITS - bits)) as usize;
    let mut counts = vec![0u8; 1 << bits];
    slots.iter().for_each(|&slot| counts[hash(slot)] = counts[hash(slot)].saturating_add(1));
    let (mut alone, mut rest) = (Vec::with_capacity(slots.len()), Vec::new());
    for (row, &slot) in (0..).zip(slots) {
        if counts[hash(slot)] == 1 { &mut alone } else { &mut rest }.push(row);
    }
    (alone, rest)
}

/// Adds `rows`, which are alone in their slots, with the roundings of any other route.
fn add<T: Element>(spec: Spec, src: &[T], slots: &[u32], rows: &[u32], base: &mut [T]) {
    let Geometry { rows: len, slots: count, width, .. } = spec.geometry;
    let (zero, scale) = (T::Number::ZERO, T::Number::from_f64(spec.scale));
    vectorized!(for (plane, base) in base.chunks_exact_mut(count * width).enumerate() {
        for &row in rows {
            let src = &src[(plane * len + row as usize) * width..][..width];
            for (base, &value) in base[slots[row as usize] as usize * width..][..width].iter_mut().zip(src) {
                let sum = zero.plus(T::Number::load(value));
                *base = T::Number::load(*base).plus(sum.times(scale)).store();
            }
        }
    })
}

/// Copies the slots of `rows` out of the base, reduces into them, and copies them back.
fn reduce_in_a_copy(spec: Spec, src: Values, slots: &[u32], rows: &[u32], base: &mut [u8]) {
    let Geometry { planes, slots: count, .. } = spec.geometry;
    let mut compacted = compact(&rows.iter().map(|&row| slots[row as usize]).collect::<Vec<_>>(), count);
    compacted.order.iter_mut().for_each(|row| *row = rows[*row as usize]);
    let touched = &compacted.touched[..compacted.touched.partition_point(|&slot| slot != NO_SLOT)];
    if touched.is_empty() {
        return;
    }
    let row_bytes = base.len() / planes / count;
    let starts =
        (0..planes).flat_map(|plane| touched.iter().map(move |&slot| (plane * count + slot as usize) * row_bytes));

    // Words, since the rows must be aligned for any element.
    let len = planes * touched.len() * row_bytes;
    let mut words = vec![0u64; len.div_ceil(size_of::<u64>())];
    let copy = &mut bytemuck::cast_slice_mut(&mut words)[..len];
    for (row, start) in copy.chunks_exact_mut(row_bytes).zip(starts.clone()) {
        row.copy_from_slice(&base[start..start + row_bytes]);
    }
    let spec = Spec { geometry: Geometry { slots: touched.len(), ..spec.geometry }, ..spec };
    let sorted = Sorted { order: &compacted.order, offsets: &compacted.offsets[..=touched.len()] };
    route::reduce(spec, src, &[], Some(sorted), OutBuffer::from(&mut *copy), OutBuffer::none());
    for (row, start) in copy.chunks_exact(row_bytes).zip(starts) {
        base[start..start + row_bytes].copy_from_slice(row);
    }
}
