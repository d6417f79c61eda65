//! Checks an index of any integer type, and turns it into flat `u32` slots.

use std::sync::atomic::{AtomicUsize, Ordering};

use burn_scatter_core::IndexLayout;

use crate::parallel::{self, TASK_WORK};
use crate::simd::vectorized;
use crate::values::{Values, with_type};

/// The position of the first value outside `0..size`, or outside `-size..size` if `wraps`.
pub fn first_bad_index(index: Values, size: usize, wraps: bool) -> Option<usize> {
    let lowest = if wraps { -(size as i128) } else { 0 };
    with_type!(integer I = index.dtype => {
        let low = lowest.max(I::MIN.into()) as I;
        let high = (size as i128 - 1).min(I::MAX.into());
        let index = index.cast::<I>();
        match size {
            0 => (!index.is_empty()).then_some(0),
            _ => first_where(index, |&value| (value < low) | (value > high as I)),
        }
    })
}

/// The position of the first bad value.
pub(crate) fn first_where<T: Sync>(values: &[T], is_bad: impl Fn(&T) -> bool + Sync) -> Option<usize> {
    let first = AtomicUsize::new(usize::MAX);
    let tasks = values.chunks(TASK_WORK).enumerate();
    parallel::for_each(tasks, values.len() / 4, &|(task, values)| {
        // A search that stops early would not be vectorised.
        if vectorized!(values.iter().fold(false, |any, value| any | is_bad(value))) {
            let offset = values.iter().take_while(|value| !is_bad(value)).count();
            first.fetch_min(task * TASK_WORK + offset, Ordering::Relaxed);
        }
    });
    Some(first.into_inner()).filter(|&position| position != usize::MAX)
}

/// Writes each source row's flat slot. Negative values count from the end.
pub fn index_to_slots(index: Values, layout: IndexLayout, slots: &mut [u32]) {
    with_type!(integer I = index.dtype => {
        let size = layout.size as u32;
        flatten(index.cast::<I>(), layout, slots, |value| {
            let value = i128::from(value);
            (value as u32).wrapping_add(if value < 0 { size } else { 0 })
        })
    })
}

fn flatten<I: Copy + Sync>(index: &[I], layout: IndexLayout, slots: &mut [u32], position: impl Fn(I) -> u32 + Sync) {
    let last = layout.rows.len() - 1;
    if last == 0 {
        return parallel::for_rows(slots, 1, 1, &|first, slots| {
            for (slot, &value) in slots.iter_mut().zip(&index[first..]) {
                *slot = position(value);
            }
        });
    }
    let line = layout.rows[last];
    assert_eq!(layout.index[last], line);
    let stride = layout.rows[layout.dim + 1..].iter().product::<usize>() as u32;
    let step = u32::from(layout.dim != last);
    parallel::for_rows(slots, line, line, &|first, lines| {
        for (number, slots) in (first..).zip(lines.chunks_mut(line)) {
            let (index_start, slot_start) = line_starts(layout, number);
            for ((slot, &value), column) in slots.iter_mut().zip(&index[index_start..]).zip(0..) {
                let offset = position(value).wrapping_mul(stride);
                *slot = offset.wrapping_add(slot_start + column * step);
            }
        }
    });
}

/// Where a line of the last dim starts in the index, and among the slots if the index held 0.
fn line_starts(layout: IndexLayout, mut line: usize) -> (usize, u32) {
    let slot_len = |dim| match dim == layout.dim {
        true => layout.size,
        false => layout.rows[dim],
    };
    let last = layout.rows.len() - 1;
    let (mut index_start, mut index_stride) = (0, layout.index[last]);
    let (mut slot_start, mut slot_stride) = (0, slot_len(last));
    for dim in (0..last).rev() {
        let at = line % layout.rows[dim];
        line /= layout.rows[dim];
        if layout.index[dim] != 1 {
            index_start += at * index_stride;
        }
        if dim != layout.dim {
            slot_start += at * slot_stride;
        }
        index_stride *= layout.index[dim];
        slot_stride *= slot_len(dim);
    }
    (index_start, slot_start as u32)
}
