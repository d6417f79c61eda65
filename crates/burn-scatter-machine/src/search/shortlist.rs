//! The best neighbours that a tile has seen for each of its queries.

use burn_scatter_core::Search;
use burn_scatter_cpu::{self as cpu, Clouds, Values, ValuesMut};

use crate::buffer::slice;
use crate::region::Interval;

/// A neighbour's rank by distance, and 1 more than its row. Zeros are a free place.
type Entry = (u64, u32);

/// The bytes of an entry.
pub const ENTRY_BYTES: usize = 12;

/// The queries of a tile, and the points that pass by in one step.
#[derive(Clone, Copy)]
pub struct Meeting {
    pub queries: Interval,
    pub points: Interval,
}

/// Searches the passing points, and enters those that are good enough in the lists, of `search.k` each.
pub fn consider(search: Search, meeting: Meeting, inputs: [Values; 4], [ranks, rows]: [ValuesMut; 2]) {
    let (Meeting { queries, points }, [x, y, x_offsets, y_offsets]) = (meeting, inputs);
    if points.len == 0 {
        return;
    }
    let within = |rows: Interval, offsets: Values| offsets.cast().iter().map(|&at| rows.clamp(at)).collect::<Vec<_>>();
    let (x_offsets, y_offsets) = (within(queries, x_offsets), within(points, y_offsets));
    // The kernel would look for a query among the points by a number that means nothing here.
    let k = (search.k + usize::from(search.skips_self)).min(points.len);
    let mut found = vec![0; queries.len * k];
    let clouds = [Clouds { points: x, offsets: &x_offsets }, Clouds { points: y, offsets: &y_offsets }];
    cpu::knn(Search { k, skips_self: false, ..search }, clouds[0], clouds[1], &mut found);

    let lists = ranks.cast::<u64>().chunks_exact_mut(search.k).zip(rows.cast::<u32>().chunks_exact_mut(search.k));
    let (mut new_rows, mut new_ranks, mut entries) = (Vec::new(), vec![0; k], Vec::new());
    for (query, (found, (ranks, rows))) in found.chunks_exact(k).zip(lists).enumerate() {
        let is_self = |row: u32| search.skips_self && points.start + row as usize == queries.start + query;
        new_rows.clear();
        new_rows.extend(found.iter().map_while(|&row| u32::try_from(row).ok()).filter(|&row| !is_self(row)));
        cpu::distance_ranks(slice(x, query * search.width, search.width), y, &new_rows, &mut new_ranks);
        entries.clear();
        entries.extend(listed(ranks, rows));
        entries.extend(new_ranks.iter().zip(&new_rows).map(|(&rank, &row)| (rank, points.start as u32 + row + 1)));
        entries.sort();
        for ((rank, row), &entry) in ranks.iter_mut().zip(rows).zip(&entries) {
            (*rank, *row) = entry;
        }
    }
}

/// Picks the best `k` for each query from the lists of several tiles, as rows padded with −1.
pub fn pick(k: usize, [ranks, rows]: [Values; 2], [out]: [ValuesMut; 1]) {
    let (ranks, rows, out) = (ranks.cast::<u64>(), rows.cast::<u32>(), out.cast::<i32>());
    let (len, mut entries) = (out.len(), Vec::new());
    for (first, out) in (0..).step_by(k).zip(out.chunks_exact_mut(k)) {
        entries.clear();
        entries.extend((first..rows.len()).step_by(len).flat_map(|at| listed(&ranks[at..][..k], &rows[at..][..k])));
        entries.sort();
        out.fill(-1);
        out.iter_mut().zip(&entries).for_each(|(out, &(_, row))| *out = row as i32 - 1);
    }
}

fn listed(ranks: &[u64], rows: &[u32]) -> impl Iterator<Item = Entry> {
    ranks.iter().copied().zip(rows.iter().copied()).take_while(|&(_, row)| row > 0)
}
