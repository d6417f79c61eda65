//! A sort that lists only the slots that have rows, so that its cost follows the index.

use burn_scatter_core::NO_SLOT;

/// Up to this many slots for each row, one counting sort is faster than one for each digit.
const COUNTED_SLOTS: usize = 8;

/// Rows grouped by the rank of their slot among the slots that have rows.
///
/// There is room for as many ranks as there could be: the number of rows or of slots, whichever is less.
#[derive(Debug, PartialEq)]
pub struct Compacted {
    /// The rank of each row's slot.
    pub ranks: Vec<u32>,
    /// The rows by rank, stably.
    pub order: Vec<u32>,
    /// Where each rank starts in `order`, and where the last ends.
    pub offsets: Vec<u32>,
    /// The slot of each rank, ascending, and then [`NO_SLOT`].
    pub touched: Vec<u32>,
}

/// Groups rows whose slots are below `count`.
pub fn compact(slots: &[u32], count: usize) -> Compacted {
    let (entries, room) = (by_slot(slots, count), slots.len().min(count));
    let (mut ranks, mut offsets, mut touched) =
        (vec![0; slots.len()], Vec::with_capacity(room + 1), Vec::with_capacity(room));
    for (position, &Entry { slot, row }) in (0..).zip(&entries) {
        if touched.last() != Some(&slot) {
            touched.push(slot);
            offsets.push(position);
        }
        ranks[row as usize] = touched.len() as u32 - 1;
    }
    touched.resize(room, NO_SLOT);
    offsets.resize(room + 1, slots.len() as u32);
    Compacted { ranks, order: entries.iter().map(|entry| entry.row).collect(), offsets, touched }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Entry {
    pub slot: u32,
    pub row: u32,
}

/// Sorts rows stably by their slots, which are below `count`.
pub(crate) fn by_slot(slots: &[u32], count: usize) -> Vec<Entry> {
    match slots.len() {
        0 => Vec::new(),
        rows if count <= rows * COUNTED_SLOTS => {
            crate::sort(slots, count).0.into_iter().map(|row| Entry { slot: slots[row as usize], row }).collect()
        }
        _ => sort_by_digits(slots, count),
    }
}

/// Sorts by one digit of the slot after another, from the lowest.
fn sort_by_digits(slots: &[u32], count: usize) -> Vec<Entry> {
    let bits = (usize::BITS - (count - 1).leading_zeros()).min(u32::BITS);
    // Longer digits would have more counters than there are rows, or than the cache holds.
    let digit_bits = bits.div_ceil(bits.div_ceil(slots.len().ilog2().clamp(4, 11)));
    let mut entries: Vec<_> = (0..slots.len() as u32).zip(slots).map(|(row, &slot)| Entry { slot, row }).collect();
    let mut moved = entries.clone();
    for shift in (0..bits).step_by(digit_bits as usize) {
        let digit = |slot: u32| (slot >> shift) as usize & ((1 << digit_bits) - 1);
        let mut cursors = vec![0u32; 1 << digit_bits];
        slots.iter().for_each(|&slot| cursors[digit(slot)] += 1);
        cursors.iter_mut().fold(0, |total, cursor| total + std::mem::replace(cursor, total));
        for &entry in &entries {
            let cursor = &mut cursors[digit(entry.slot)];
            moved[*cursor as usize] = entry;
            *cursor += 1;
        }
        std::mem::swap(&mut entries, &mut moved);
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_sort_stably_at_any_size() {
        for (rows, count) in [(1, 9), (3, 25), (100, 801), (5000, 1 << 20), (5000, i32::MAX as usize)] {
            let slots: Vec<_> = (0..rows).map(|row| ((row % 997) * 2_654_435_761 % count) as u32).collect();
            let mut expected: Vec<_> = (0..).zip(&slots).map(|(row, &slot)| Entry { slot, row }).collect();
            expected.sort_by_key(|entry| entry.slot);
            assert_eq!(sort_by_digits(&slots, count), expected);
        }
    }

    #[test]
    fn both_sorts_agree() {
        for count in [10, 1 << 30] {
            let expected = Compacted {
                ranks: vec![1, 0, 1, 2],
                order: vec![1, 0, 2, 3],
                offsets: vec![0, 1, 3, 4, 4],
                touched: vec![2, 7, 9, NO_SLOT],
            };
            assert_eq!(compact(&[7, 2, 7, 9], count), expected);
        }
    }
}
