//! Message passing: reductions that read each row of their source many times.

use burn_scatter_core::{Geometry, Reduction, Spec};

use super::csr::{Csr, Weights};
use super::finish::Output;
use super::reducer::Sum;
use super::route::{Route, choose, run_sorted};
use super::sorted;
use super::terms::{GatedRows, NarrowHeads, Unweighted, Weighted};
use crate::cache::Cache;
use crate::number::{Element, Holds, Number};
use crate::parallel::{self, NARROWEST_WORK};
use crate::pool::Block;
use crate::simd::{FAR_LOOKAHEAD, is_distant, prefetch};
use crate::slabs::{Reads, Rows, Slab};
use crate::values::{OutBuffer, Values, with_type};

/// Reduces, into each slot of `out`, the weighted rows of `x` that its edges come from.
pub fn propagate(spec: Spec, x: Values, incoming: Csr, weights: Option<Weights>, out: OutBuffer, aux: OutBuffer) {
    propagate_in(Cache::get(), spec, x, (incoming, weights), [out, aux])
}

fn propagate_in(cache: Cache, spec: Spec, x: Values, edges: Edges, [out, aux]: [OutBuffer; 2]) {
    if out.len() == 0 {
        return;
    }
    with_type!(float T = x.dtype => {
        for_slabs::<T, 1>(cache, [x.cast()], edges, Output::new(spec, out, aux), &|[x], weights, output| {
            reduce(x, edges.0, weights, output)
        })
    })
}

fn reduce<T: Element>(x: Rows<T>, incoming: Csr, weights: Option<Weighted<T>>, output: Output<T>) {
    // Attention is mostly this.
    if const { size_of::<T>() == size_of::<f32>() }
        && let Some(weights) = weights.filter(|it| it.heads > 1 && output.spec.reduction == Reduction::Sum)
    {
        match output.spec.geometry.width / weights.heads {
            8 => return run_sorted::<T, T::Number, Sum>(x, incoming, NarrowHeads::<_, 8>(weights), output),
            16 => return run_sorted::<T, T::Number, Sum>(x, incoming, NarrowHeads::<_, 16>(weights), output),
            _ => {}
        }
    }
    choose(x, Route::Sorted(incoming, weights), output)
}

/// The gradient of a minimum or maximum [`propagate`] for `x`: each sender sums the weighted
/// `shares` of the receivers whose `extrema` its message equals. `geometry` has the receivers as
/// rows and the senders as slots.
pub fn extremum_gradient(
    geometry: Geometry,
    values: [Values; 3],
    outgoing: Csr,
    weights: Option<Weights>,
    out: OutBuffer,
) {
    if out.len() == 0 {
        return;
    }
    with_type!(wide_float T = values[0].dtype => {
        pass_back::<T>(Cache::get(), geometry, values.map(Values::cast), (outgoing, weights), out)
    })
}

fn pass_back<T>(cache: Cache, geometry: Geometry, [x, extrema, shares]: [&[T]; 3], edges: Edges, out: OutBuffer)
where
    T: Element<Number = T> + Number + Holds<T>,
{
    let (output, neighbors) = (Output::new(Spec::sum(geometry), out, OutBuffer::none()), edges.0.neighbors);
    for_slabs(cache, [extrema, shares], edges, output, &|[extrema, shares], weights, output| {
        let (x, offsets) = (Rows { values: &x[output.first_column..], stride: geometry.width }, edges.0.sorted.offsets);
        match weights {
            Some(weights) => {
                sorted::reduce::<T, T, Sum>(&GatedRows { x, extrema, shares, neighbors, weights }, offsets, output)
            }
            None => {
                let terms = GatedRows { x, extrema, shares, neighbors, weights: Unweighted };
                sorted::reduce::<T, T, Sum>(&terms, offsets, output)
            }
        }
    })
}

type Edges<'a> = (Csr<'a>, Option<Weights<'a>>);

type Reduce<'a, T, const N: usize> = &'a dyn Fn([Rows<T>; N], Option<Weighted<T>>, Output<T>);

/// Runs `reduce` on each slab of the tables, or on them whole where slabs would not pay.
fn for_slabs<T: Element, const N: usize>(
    cache: Cache,
    tables: [&[T]; N],
    (edges, weights): Edges,
    mut output: Output<T>,
    reduce: Reduce<T, N>,
) {
    let (Geometry { rows, width, .. }, heads) = (output.spec.geometry, weights.map_or(1, |weights| weights.heads));
    let order = edges.sorted.order;
    let Some(slabs) = Reads { tables: N, rows, heads, width, count: order.len() }.slabs::<T>(cache) else {
        let sorted =
            weights.filter(|it| heads > 1 && is_distant(it.values.bytes)).map(|it| sort_weights::<T>(it, order, heads));
        let weights = weights.map(|weights| match &sorted {
            Some(block) => Weighted { values: bytemuck::cast_slice(block), order: &[], heads },
            None => Weighted { values: weights.values.cast(), order, heads },
        });
        return reduce(tables.map(|values| Rows { values, stride: width }), weights, output);
    };
    let group = slabs[0].heads.len();
    let sorted = weights.map(|weights| sort_weights::<T>(weights, order, group));
    for slab in &slabs {
        let (Slab { columns, heads }, copies) = (slab, tables.map(|table| slab.copy(table, width)));
        let copies = copies.each_ref().map(|copy| slab.rows(copy));
        let weights = sorted.as_ref().map(|block| Weighted {
            values: &bytemuck::cast_slice(block)[heads.start * order.len()..heads.end * order.len()],
            order: &[],
            heads: heads.len(),
        });
        reduce(copies, weights, output.columns(columns.clone()));
    }
}

/// The weights in the edges' sorted order, with a table of `[edges, group]` for each group of heads.
///
/// Fetching them in a loop of their own keeps many loads in flight, and spares the reducing loop a second stream of
/// random reads for each block of columns.
fn sort_weights<T: Element>(Weights { values, heads }: Weights, order: &[u32], group: usize) -> Block {
    const TASK_EDGES: usize = 2048;
    let (values, mut block) = (values.cast::<T>(), Block::stale(order.len() * heads * size_of::<T>()));
    let tables = bytemuck::cast_slice_mut::<_, T>(&mut block).chunks_mut((group * order.len()).max(1));
    let mut tables: Vec<_> = tables.map(|table| table.chunks_mut(TASK_EDGES * (table.len() / order.len()))).collect();
    let tasks =
        order.chunks(TASK_EDGES).map(|edges| (edges, Vec::from_iter(tables.iter_mut().flat_map(Iterator::next))));
    parallel::for_each(tasks, order.len() * heads.max(NARROWEST_WORK / 2), &|(edges, parts)| {
        for (first, part) in (0..).step_by(group).zip(parts) {
            let values = &values[first..];
            let ahead = edges.get(FAR_LOOKAHEAD..).filter(|_| first == 0).unwrap_or_default();
            // A length that is known is copied without a call.
            match group.min(heads - first) {
                1 => gather((values, heads), [edges, ahead], part, 1),
                2 => gather((values, heads), [edges, ahead], part, 2),
                4 => gather((values, heads), [edges, ahead], part, 4),
                8 => gather((values, heads), [edges, ahead], part, 8),
                len => gather((values, heads), [edges, ahead], part, len),
            }
        }
    });
    block
}

#[inline(always)]
fn gather<T: Copy>((values, stride): (&[T], usize), [rows, ahead]: [&[u32]; 2], out: &mut [T], len: usize) {
    for (at, (out, &row)) in out.chunks_exact_mut(len).zip(rows).enumerate() {
        if let Some(&ahead) = ahead.get(at) {
            prefetch(values, ahead as usize * stride, 1);
        }
        out.copy_from_slice(&values[row as usize * stride..][..len]);
    }
}

#[cfg(test)]
mod tests;
