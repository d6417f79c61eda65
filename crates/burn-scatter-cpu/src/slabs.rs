//! Cuts a table whose rows are read many times at random into slabs of columns that stay in the cache.
//!
//! Each slab is copied, so its rows start on a cache line wherever the table lies. No sum changes its order.
//!
//! Message passing, its gradients and `edge_dot` reduce one slab at a time along all edges, and write its result past
//! the cache. A last-level cache of 32 MiB fits a slab of about 260,000 nodes.

use std::ops::Range;

use bytemuck::Pod;

use crate::blocks::cover;
use crate::cache::Cache;
use crate::parallel;
use crate::pool::Block;
use crate::simd::{CACHE_LINE, prefetch, vectorized};

/// Two cache lines. With one, finding a row takes longer than reading it.
pub const SLAB_BYTES: usize = 128;

/// How often the average row must be read to repay its copy.
const LEAST_READS: usize = 6;

/// Columns that lie within one head, or are whole heads.
#[derive(Clone, Debug)]
pub struct Slab {
    pub columns: Range<usize>,
    pub heads: Range<usize>,
}

/// A table, whose rows may be longer than the columns that are read.
#[derive(Clone, Copy)]
pub struct Rows<'a, T> {
    pub values: &'a [T],
    pub stride: usize,
}

/// What is read, in elements of the tables' type.
#[derive(Clone, Copy, Debug)]
pub struct Reads {
    /// How many tables of one shape are read together.
    pub tables: usize,
    pub rows: usize,
    pub heads: usize,
    /// The columns of a whole row.
    pub width: usize,
    /// How many rows are read in each.
    pub count: usize,
}

impl Reads {
    /// None if the tables fit the cache as they are, if a slab would not, or if their rows are read too seldom.
    pub fn slabs<T>(self, cache: Cache) -> Option<Vec<Slab>> {
        let Self { tables, rows, heads, width, count } = self;
        let (most, head_width) = (SLAB_BYTES / size_of::<T>(), width / heads);
        let bytes = |columns: usize| tables * rows * columns * size_of::<T>();
        // Then two slabs write to one line of the output, and the table must be larger to repay that.
        let is_ragged = !(width * size_of::<T>()).is_multiple_of(CACHE_LINE);
        if width <= most
            || cache.holds(if is_ragged { bytes(width) / 2 } else { bytes(width) })
            || bytes(most) > cache.last
            || count / LEAST_READS < rows
        {
            return None;
        }
        let cut = |all: Range<usize>, len: usize| all.clone().step_by(len).map(move |at| at..all.end.min(at + len));
        let of_heads = |heads: Range<usize>| {
            let columns = cut(heads.start * head_width..heads.end * head_width, most);
            columns.map(move |columns| Slab { columns, heads: heads.clone() })
        };
        Some(cut(0..heads, (most / head_width).max(1)).flat_map(of_heads).collect())
    }
}

impl Slab {
    /// The elements from one row of its copy to the next. A power of two reaches into no needless line.
    fn stride(&self) -> usize {
        self.columns.len().next_power_of_two()
    }

    /// A [`copy`](Self::copy) as a table.
    pub fn rows<'a, T: Pod>(&self, copy: &'a Block) -> Rows<'a, T> {
        Rows { values: bytemuck::cast_slice(copy), stride: self.stride() }
    }

    /// What lies between the rows of the copy means nothing.
    pub fn copy<T: Pod + Send + Sync>(&self, table: &[T], width: usize) -> Block {
        let [stride, len] = [self.stride(), self.columns.len()].map(|columns| columns * size_of::<T>());
        let mut block = Block::stale(table.len() / width * stride);
        let table: &[u8] = bytemuck::cast_slice(&table[self.columns.start..]);
        copy_rows(table, width * size_of::<T>(), &mut block, [stride, len]);
        block
    }
}

fn copy_rows(table: &[u8], row: usize, out: &mut [u8], [stride, len]: [usize; 2]) {
    /// The processor's own prefetcher stops at each page, which holds few rows.
    const AHEAD: usize = 32;
    parallel::for_rows(out, stride, SLAB_BYTES / size_of::<f32>(), &|first, out| {
        vectorized!(for (at, out) in (first..).zip(out.chunks_exact_mut(stride)) {
            prefetch(table, (at + AHEAD) * row, len);
            match <&mut [u8; SLAB_BYTES]>::try_from(&mut *out) {
                Ok(out) => *out = cover(table, at * row),
                Err(_) => out[..len].copy_from_slice(&table[at * row..][..len]),
            }
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{EDGES, NODES, SHAPES, caches};

    #[test]
    fn only_tables_that_gain_are_cut() {
        let cache = Cache { first: 32 << 10, last: 32 << 20 };
        let count = |rows, width, count| {
            Reads { tables: 1, rows, heads: 1, width, count }.slabs::<f32>(cache).map(|it| it.len())
        };
        assert_eq!(count(170_000, 256, 2_300_000), Some(8));
        assert_eq!(count(10_000, 256, 2_300_000), None, "it fits as it is");
        assert_eq!(count(2_000_000, 256, 60_000_000), None, "no slab fits");
        assert_eq!(count(170_000, 256, 300_000), None, "its rows are seldom read");
        for [heads, width] in SHAPES {
            let reads = Reads { tables: 1, rows: NODES, heads, width: heads * width, count: EDGES };
            assert_eq!(caches(1).map(|cache| reads.slabs::<f32>(cache).is_some()), [false, true]);
        }
    }
}
