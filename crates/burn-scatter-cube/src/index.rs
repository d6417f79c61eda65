//! Checks an index of any integer type, and turns it into flat slots.

use burn_scatter_core::IndexLayout;

use crate::prelude::*;

/// The least and the greatest value of `lowest..size` that the type of `index` holds.
pub fn bounds(index: &CubeTensor, lowest: i64, size: usize) -> [InputScalar; 2] {
    let bits = 8 * index.dtype.size() as u32;
    let (min, max) = match index.dtype.is_uint() {
        true => (0, (1i128 << bits) - 1),
        false => (-1i128 << (bits - 1), (1i128 << (bits - 1)) - 1),
    };
    let bounds = if size == 0 { [1, 0] } else { [min.max(lowest.into()), max.min(size as i128 - 1)] };
    bounds.map(|bound| InputScalar::new(bound as i64, element(index)))
}

/// The position of the first value outside `0..size`, or `-size..size` if `wraps`, or else −1.
pub fn first_bad_index(index: &CubeTensor, size: usize, wraps: bool) -> CubeTensor {
    let first = upload(index, &[u32::MAX]);
    let [low, high] = bounds(index, if wraps { -(size as i64) } else { 0 }, size);
    let threads = len(index);
    if threads > 0 {
        first_bad_kernel::launch(
            &index.client,
            cube_count(index, threads),
            cube_dim(),
            buffer(index),
            buffer(&first),
            threads,
            low,
            high,
            element(index),
        );
    }
    first
}

#[cube(launch)]
fn first_bad_kernel<I: Numeric>(
    index: &[I],
    first: &mut [Atomic<u32>],
    threads: usize,
    low: InputScalar,
    high: InputScalar,
    #[define(I)] _type: ElemType,
) {
    if ABSOLUTE_POS < threads {
        let value = index[ABSOLUTE_POS];
        if value < low.get::<I>() || value > high.get::<I>() {
            first[0].fetch_min(ABSOLUTE_POS as u32);
        }
    }
}

/// Writes each source row's flat slot. Negative values count from the end.
pub fn index_to_slots(index: &CubeTensor, layout: IndexLayout, slots: &CubeTensor) {
    // From the last dim to the first: its length, and its strides in the index and the slots.
    let mut dims = Vec::new();
    let (mut index_stride, mut slot_stride, mut value_stride) = (1, 1, 1);
    for dim in (0..layout.rows.len()).rev() {
        let is_indexed = dim == layout.dim;
        let strides = [if layout.index[dim] == 1 { 0 } else { index_stride }, if is_indexed { 0 } else { slot_stride }];
        dims.extend([layout.rows[dim], strides[0], strides[1]].map(|word| word as u32));
        if is_indexed {
            value_stride = slot_stride;
        }
        index_stride *= layout.index[dim];
        slot_stride *= if is_indexed { layout.size } else { layout.rows[dim] };
    }
    let threads = len(slots);
    slots_kernel::launch(
        &index.client,
        cube_count(index, threads),
        cube_dim(),
        buffer(index),
        buffer(&upload(index, &dims)),
        buffer(slots),
        threads,
        layout.rows.len(),
        layout.size as i32,
        value_stride as u32,
        element(index),
    );
}

#[cube(launch)]
fn slots_kernel<I: Numeric>(
    index: &[I],
    dims: &[u32],
    slots: &mut [u32],
    threads: usize,
    rank: usize,
    size: i32,
    value_stride: u32,
    #[define(I)] _type: ElemType,
) {
    if ABSOLUTE_POS < threads {
        let mut rest = ABSOLUTE_POS as u32;
        let mut index_at = 0u32;
        let mut slot = 0u32;
        for dim in 0..rank {
            let at = rest % dims[3 * dim];
            rest /= dims[3 * dim];
            index_at += at * dims[3 * dim + 1];
            slot += at * dims[3 * dim + 2];
        }
        let value = i32::cast_from(index[index_at as usize]);
        slots[ABSOLUTE_POS] = slot + u32::cast_from(select(value < 0, value + size, value)) * value_stride;
    }
}

/// How many of the first `len` values, which ascend, are below `bound`.
#[cube]
pub fn count_below(values: &[u32], len: usize, bound: usize) -> usize {
    let mut low = 0usize;
    let mut high = len;
    while low < high {
        let middle = low + (high - low) / 2;
        if (values[middle] as usize) < bound {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}
