//! A sort that lists only the slots that have rows, so that its cost follows the index.

use rayon::slice::ParallelSliceMut;

use crate::parallel;

/// Pads the list of touched slots.
pub const NO_SLOT: u32 = u32::MAX;

/// Up to this many slots for each row, counting is faster than comparing.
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
    let order = if count <= slots.len() * COUNTED_SLOTS { crate::sort(slots, count).0 } else { compare(slots) };
    let room = slots.len().min(count);
    let (mut ranks, mut offsets, mut touched) = (vec![0; slots.len()], Vec::new(), Vec::new());
    for (position, &row) in (0..).zip(&order) {
        let slot = slots[row as usize];
        if touched.last() != Some(&slot) {
            touched.push(slot);
            offsets.push(position);
        }
        ranks[row as usize] = touched.len() as u32 - 1;
    }
    touched.resize(room, NO_SLOT);
    offsets.resize(room + 1, slots.len() as u32);
    Compacted { ranks, order, offsets, touched }
}

fn compare(slots: &[u32]) -> Vec<u32> {
    let mut keys: Vec<_> = (0..).zip(slots).map(|(row, &slot)| u64::from(slot) << 32 | row).collect();
    if parallel::is_worthwhile(keys.len()) {
        keys.par_sort_unstable()
    } else {
        keys.sort_unstable()
    }
    keys.into_iter().map(|key| key as u32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counting_and_comparing_agree() {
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
