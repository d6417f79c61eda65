//! The dot products of edges in the order of their receivers, whose rows are then read once and in turn.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use super::listed::edge_dot;
use super::products::Products;
use super::sums::RUN;
use crate::Csr;
use crate::cache::Cache;
use crate::number::{Element, Holds};
use crate::parallel::{self, NARROWEST_WORK};
use crate::pool::Block;
use crate::simd::{FAR_LOOKAHEAD, prefetch};
use crate::slabs::{Reads, Rows, SLAB_BYTES, Slab};
use crate::values::{Values, ValuesMut, with_type};

/// [`edge_dot`], to the bit, for edges whose order by receiver is known.
pub fn sorted_edge_dot(shape: [usize; 2], rows: [Values; 2], ends: [&[u32]; 2], incoming: Csr, out: ValuesMut) {
    let (cache, [heads, width]) = (Cache::get(), shape);
    with_type!(float T = out.dtype => {
        // Otherwise, putting the results back in order costs more than the receivers' rows do.
        if !cache.holds(rows[0].bytes.len() + rows[1].bytes.len()) && heads * width * size_of::<T>() > SLAB_BYTES && width <= RUN {
            return run::<T>(cache, shape, rows.map(Values::cast), incoming, out.cast());
        }
    });
    edge_dot(shape, rows, ends, None, out)
}

pub(super) fn run<T: Element>(cache: Cache, [heads, width]: [usize; 2], [x, y]: [&[T]; 2], edges: Csr, out: &mut [T]) {
    let (row, count) = (heads * width, edges.neighbors.len());
    let slabs = Reads { tables: 1, rows: x.len() / row, heads, width: row, count }.slabs::<T>(cache);
    // A table of `[edges, heads]` for each group of heads that slabs take together.
    let mut block = Block::zeroed(count * heads * size_of::<T::Number>());
    let sums = bytemuck::cast_slice_mut::<_, T::Number>(&mut block);
    let mut add = |x: Rows<T>, Slab { columns, heads }: &Slab| {
        let y = Rows { values: &y[columns.start..], stride: row };
        let (width, sums) = (columns.len() / heads.len(), &mut sums[heads.start * count..heads.end * count]);
        // Long tasks, since the first rows of each are not prefetched.
        parallel::for_rows(sums, heads.len(), columns.len() / 4, &|first, sums| {
            let receivers = receivers(edges.sorted.offsets, first..first + sums.len() / heads.len(), |receiver| {
                // Those of whole rows come in turn, and need none.
                if x.stride < row {
                    prefetch(y.values, receiver * y.stride, columns.len())
                }
            });
            let ends = [&edges.neighbors[first..], &receivers];
            Products { heads: heads.len(), width, rows: [x, y], ends, is_sorted: true, gate: None }.add(sums)
        })
    };
    match &slabs {
        None => add(Rows { values: x, stride: row }, &Slab { columns: 0..row, heads: 0..heads }),
        Some(slabs) => slabs.iter().for_each(|slab| add(slab.rows(&slab.copy(x, row)), slab)),
    }
    unsort(sums, edges.sorted.order, [heads, slabs.map_or(heads, |slabs| slabs[0].heads.len())], out)
}

/// The receiver at each of some sorted positions. It calls `visit` once for each receiver.
fn receivers(offsets: &[u32], positions: Range<usize>, visit: impl Fn(usize)) -> Vec<u32> {
    // Each receiver marks where its edges start, and so no branch follows the degrees.
    let mut receivers = vec![0; positions.len()];
    let first = offsets.partition_point(|&offset| offset as usize <= positions.start) - 1;
    for (receiver, &offset) in (first..).zip(&offsets[first..]).take_while(|it| (*it.1 as usize) < positions.end) {
        receivers[(offset as usize).saturating_sub(positions.start)] = receiver as u32;
        visit(receiver);
    }
    let mut latest = 0;
    for receiver in &mut receivers {
        latest = latest.max(*receiver);
        *receiver = latest;
    }
    receivers
}

/// Writes the sums in the edges' own order.
fn unsort<T: Element>(sums: &[T::Number], order: &[u32], [heads, group]: [usize; 2], out: &mut [T]) {
    // Relaxed stores are plain stores, and let tasks write anywhere in safe code.
    let ranks: Vec<_> = order.iter().map(|_| AtomicU32::new(0)).collect();
    let parts = order.chunks(1 << 16).enumerate();
    parallel::for_each(parts, order.len() * NARROWEST_WORK, &|(part, edges)| {
        for (position, &edge) in ((part << 16) as u32..).zip(edges) {
            ranks[edge as usize].store(position, Ordering::Relaxed);
        }
    });
    let ranks: Vec<_> = ranks.into_iter().map(AtomicU32::into_inner).collect();
    parallel::for_rows(out, heads, heads, &|first, out| {
        for (head, table) in (0..).step_by(group).zip(sums.chunks(group * order.len())) {
            let len = group.min(heads - head);
            for (edge, out) in (first..).zip(out.chunks_exact_mut(heads)) {
                if let Some(&ahead) = ranks.get(edge + FAR_LOOKAHEAD) {
                    prefetch(table, ahead as usize * len, 1);
                }
                // A loop of one would become a call that copies.
                match &table[ranks[edge] as usize * len..][..len] {
                    [sum] => out[head] = sum.store(),
                    sums => out[head..].iter_mut().zip(sums).for_each(|(out, sum)| *out = sum.store()),
                }
            }
        }
    })
}
