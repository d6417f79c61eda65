//! The items with the largest inner products for each query.

use super::matmul::{Matrix, multiply};
use crate::parallel;
use crate::simd::vectorized;
use crate::values::OutBuffer;

/// The shape of a tile of scores, which stays in the second-level cache. Every tile is padded to it, so a score's
/// rounding does not depend on its place.
const QUERIES: usize = 192;
const ITEMS: usize = 256;
/// So many scores are compared with a query's bar at once. Few pass it after the first tiles.
const LANES: usize = 32;

/// An item and its score.
type Scored = (u32, f32);

/// Writes each query's `k` best items, their scores, and the bits of the largest magnitude among the queries and among the
/// items. Equal scores go to the lowest item, and places that are left over get −1 and −∞.
///
/// `queries` and `items` have rows of `width`. `known` has where each query's barred items start, and those items, which
/// ascend for each query.
pub fn top_k(rows: [&[f32]; 2], [width, k]: [usize; 2], known: Option<[&[u32]; 2]>, outs: [OutBuffer; 3]) {
    let [index, scores, largest] = outs;
    let magnitudes = rows.map(|values| values.iter().fold(0, |largest, value| value.abs().to_bits().max(largest)));
    largest.take().copy_from_slice(&magnitudes);
    let mut best = vec![(u32::MAX, f32::NEG_INFINITY); rows[0].len() / width * k];
    rank(rows, [width, k], known, &mut best);
    for ((index, score), best) in index.take().iter_mut().zip(scores.take()).zip(best) {
        (*index, *score) = best;
    }
}

fn rank([queries, items]: [&[f32]; 2], [width, k]: [usize; 2], known: Option<[&[u32]; 2]>, out: &mut [Scored]) {
    let count = items.len() / width;
    let known_of =
        |query: usize| known.map_or(&[][..], |[at, items]| &items[at[query] as usize..at[query + 1] as usize]);
    let mut columns = vec![0.0; count.next_multiple_of(ITEMS) * width];
    for (item, row) in items.chunks_exact(width).enumerate() {
        let start = item / ITEMS * ITEMS * width + item % ITEMS;
        row.iter().zip(columns[start..].iter_mut().step_by(ITEMS)).for_each(|(&value, place)| *place = value);
    }
    let tasks = queries.chunks(QUERIES * width).zip(out.chunks_mut(QUERIES * k)).zip((0..).step_by(QUERIES));
    parallel::for_each(tasks, queries.len().saturating_mul(count), &|((rows, out), first)| {
        let (mut padded, mut scores) = (rows.to_vec(), vec![0.0; QUERIES * ITEMS]);
        padded.resize(QUERIES * width, 0.0);
        let of_query = |query: usize| Best::new(k, known_of(first + query));
        let mut best: Vec<_> = (0..rows.len() / width).map(of_query).collect();
        for (tile, start) in columns.chunks_exact(ITEMS * width).zip((0..).step_by(ITEMS)) {
            let factors = [Matrix::row_major(&padded, width), Matrix::row_major(tile, ITEMS)];
            multiply(factors, width, &mut scores, ITEMS, false);
            vectorized!({
                for (best, scores) in best.iter_mut().zip(scores.chunks_exact(ITEMS)) {
                    for (lanes, start) in scores.as_chunks::<LANES>().0.iter().zip((start..).step_by(LANES)) {
                        if lanes.iter().fold(false, |passes, &score| passes | (score > best.bar)) {
                            best.offer(lanes, start..count);
                        }
                    }
                }
            })
        }
        for (mut best, out) in best.into_iter().zip(out.chunks_exact_mut(k)) {
            best.trim();
            out[..best.kept.len()].copy_from_slice(&best.kept);
        }
    });
}

/// The candidates of one query.
struct Best<'a> {
    k: usize,
    known: &'a [u32],
    kept: Vec<Scored>,
    /// The items come in order, so a later one must score more than the `k`-th so far.
    bar: f32,
}

impl<'a> Best<'a> {
    fn new(k: usize, known: &'a [u32]) -> Self {
        Self { k, known, kept: Vec::new(), bar: f32::NEG_INFINITY }
    }

    #[inline(never)]
    fn offer(&mut self, scores: &[f32], items: std::ops::Range<usize>) {
        for (&score, item) in scores.iter().zip(items) {
            if score > self.bar && self.known.binary_search(&(item as u32)).is_err() {
                // Adding 0 takes the sign from -0, which would otherwise rank below 0.
                self.kept.push((item as u32, score + 0.0));
            }
        }
        if self.kept.len() >= 2 * self.k {
            self.trim();
            self.bar = self.kept[self.k - 1].1;
        }
    }

    fn trim(&mut self) {
        self.kept.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        self.kept.truncate(self.k);
    }
}
