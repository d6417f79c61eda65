//! Reduces a few rows into a large base, at a cost that follows the rows.

use burn_scatter_core::{Aux, Base, Geometry, NO_SLOT, Spec};

use super::Sorted;
use crate::values::Values;
use crate::{OutBuffer, compact};

/// Below this many slots for each row, visiting them all is cheaper than copying the touched ones.
const SLOTS_PER_ROW: usize = 8;

pub fn suits(spec: Spec) -> bool {
    let Geometry { rows, slots, .. } = spec.geometry;
    spec.base != Base::None && matches!(spec.aux, Aux::None) && slots / SLOTS_PER_ROW > rows
}

/// Copies the touched rows of the base out, reduces into them, and copies them back.
pub fn reduce(spec: Spec, src: Values, slots: &[u32], base: &mut [u8]) {
    let compacted = compact(slots, spec.geometry.slots);
    let touched = &compacted.touched[..compacted.touched.partition_point(|&slot| slot != NO_SLOT)];
    let Geometry { planes, slots: count, .. } = spec.geometry;
    let row_bytes = base.len() / planes / count;
    let starts =
        (0..planes).flat_map(|plane| touched.iter().map(move |&slot| (plane * count + slot as usize) * row_bytes));

    // Words, since the rows must be aligned for any element.
    let len = planes * touched.len() * row_bytes;
    let mut words = vec![0u64; len.div_ceil(size_of::<u64>())];
    let rows = &mut bytemuck::cast_slice_mut(&mut words)[..len];
    for (row, start) in rows.chunks_exact_mut(row_bytes).zip(starts.clone()) {
        row.copy_from_slice(&base[start..start + row_bytes]);
    }
    let spec = Spec { geometry: Geometry { slots: touched.len(), ..spec.geometry }, ..spec };
    let sorted = Sorted { order: &compacted.order, offsets: &compacted.offsets[..=touched.len()] };
    super::reduce(spec, src, &compacted.ranks, Some(sorted), OutBuffer::from(&mut *rows), OutBuffer::none());
    for (row, start) in rows.chunks_exact(row_bytes).zip(starts) {
        base[start..start + row_bytes].copy_from_slice(row);
    }
}
