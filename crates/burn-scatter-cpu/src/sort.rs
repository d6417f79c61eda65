//! A stable counting sort of rows by slot.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::parallel;
use crate::simd::{FAR_LOOKAHEAD, prefetch_far};

/// Returns the rows in the order of their slots, and where each of the `count` slots starts in
/// that order, with the number of rows as a last entry.
pub fn sort(slots: &[u32], count: usize) -> (Vec<u32>, Vec<u32>) {
    // A stable sort has one result, so this alone may follow the number of threads. Each part
    // needs a histogram, which must stay small beside its rows.
    let parts = match parallel::is_worthwhile(slots.len()) {
        true => rayon::current_num_threads().min(slots.len() / count.max(1) / 2),
        false => 1,
    };
    let part_len = slots.len().div_ceil(parts.max(1)).max(1);
    let work = if parts > 1 { slots.len() } else { 0 };

    let mut cursors: Vec<_> = slots.chunks(part_len).map(|_| vec![0; count]).collect();
    let tasks = slots.chunks(part_len).zip(&mut cursors);
    parallel::for_each(tasks, work, &|(slots, histogram)| {
        let histogram: &mut [u32] = histogram;
        for &slot in slots {
            histogram[slot as usize] += 1;
        }
    });

    let mut offsets = vec![0; count + 1];
    let mut total = 0;
    for (slot, end) in offsets[1..].iter_mut().enumerate() {
        for cursor in &mut cursors {
            total += std::mem::replace(&mut cursor[slot], total);
        }
        *end = total;
    }

    // Relaxed stores are plain stores, and let the parts write to one array in safe code.
    let order: Vec<_> = slots.iter().map(|_| AtomicU32::new(0)).collect();
    let tasks = slots.chunks(part_len).zip(&mut cursors).enumerate();
    parallel::for_each(tasks, work, &|(part, (slots, cursors))| {
        let (order, cursors): (&[AtomicU32], &mut [u32]) = (&order, cursors);
        for (at, &slot) in slots.iter().enumerate() {
            if let Some(&ahead) = slots.get(at + FAR_LOOKAHEAD) {
                prefetch_far(order, cursors[ahead as usize] as usize);
            }
            let cursor = &mut cursors[slot as usize];
            order[*cursor as usize].store((part * part_len + at) as u32, Ordering::Relaxed);
            *cursor += 1;
        }
    });
    (order.into_iter().map(AtomicU32::into_inner).collect(), offsets)
}
