//! Copies slots out to rows: `index_select`, and the gradients of the reductions.

use std::ops::Range;

use crate::blocks::{block, block_starts, with_block};
use crate::number::{Element, Holds, Number};
use crate::simd::{is_distant, prefetch, vectorized};
use crate::values::{Values, ValuesMut, with_type};
use crate::{Axis, Geometry, Room, parallel};

/// How many rows ahead to prefetch.
const SPREAD_LOOKAHEAD: usize = 16;

/// Which elements of a row get their slot's value. The others get 0.
#[derive(Clone, Copy, Debug)]
pub enum Gate<V, P> {
    /// All of them, times this factor.
    Scaled(f64),
    /// Those where `src`, shaped like the output, equals `extrema`, shaped like the table.
    Equal {
        /// The rows that were reduced.
        src: V,
        /// What they were reduced to.
        extrema: V,
    },
    /// Those whose position along the axis is their slot's winner.
    Winner(P, Axis),
}

/// Fills row `r` of `out` from row `slots[r]` of `table`.
pub fn spread(geometry: Geometry, table: Values, slots: &[u32], gate: Gate<Values, &[u32]>, out: Room) {
    with_type!(value T = table.dtype => spread_as::<T>(geometry, table.cast(), slots, gate, out))
}

fn spread_as<T: Element>(geometry: Geometry, table: &[T], slots: &[u32], gate: Gate<Values, &[u32]>, out: Room) {
    let load = <T::Number as Holds<T>>::load;
    let zero = T::zeroed();
    let walk = Walk { geometry, slots };
    match gate {
        Gate::Scaled(1.0) => with_block!(N = geometry.width => copy_rows::<T, N>)(walk, table, out),
        Gate::Scaled(factor) => {
            let factor = T::Number::from_f64(factor);
            walk.run(
                out,
                table,
                &[],
                #[inline(always)]
                |at, out| {
                    let width = out.len();
                    for (out, &value) in out.iter_mut().zip(&table[at.slot..][..width]) {
                        *out = load(value).times(factor).store();
                    }
                },
            )
        }
        Gate::Equal { src, extrema } => {
            let (src, extrema) = (src.cast::<T>(), extrema.cast::<T>());
            walk.run(
                out,
                table,
                extrema,
                #[inline(always)]
                |at, out| {
                    let width = out.len();
                    let pairs = src[at.out..][..width].iter().zip(&extrema[at.slot..][..width]);
                    for ((out, &value), (&a, &b)) in out.iter_mut().zip(&table[at.slot..]).zip(pairs) {
                        *out = if load(a) == load(b) { value } else { zero };
                    }
                },
            )
        }
        Gate::Winner(winners, axis) => walk.run(
            out,
            table,
            &[],
            #[inline(always)]
            |at, out| {
                let width = out.len();
                let position = axis.position(at.row as u32);
                let pairs = table[at.slot..][..width].iter().zip(&winners[at.slot..][..width]);
                for (out, (&value, &winner)) in out.iter_mut().zip(pairs) {
                    *out = if winner == position { value } else { zero };
                }
            },
        ),
    }
}

/// A copy of unknown length is a call, which takes longer than a narrow row does.
fn copy_rows<T: Element, const N: usize>(walk: Walk, table: &[T], out: Room) {
    walk.run(
        out,
        table,
        &[],
        #[inline(always)]
        |at, out| {
            for column in block_starts::<N>(out.len()) {
                out[column..column + N].copy_from_slice(block::<T, N>(table, at.slot + column));
            }
        },
    )
}

#[derive(Clone, Copy)]
pub(crate) struct At {
    /// The row within its plane.
    pub row: usize,
    /// Where the row starts in the output.
    pub out: usize,
    /// Where its slot starts in the table.
    pub slot: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Walk<'a> {
    pub geometry: Geometry,
    pub slots: &'a [u32],
}

impl Walk<'_> {
    /// Calls `fill` on every row of `out`, and prefetches from the two tables.
    fn run<T: Element>(self, out: Room, table: &[T], second: &[T], fill: impl Fn(At, &mut [T]) + Copy + Sync) {
        let width = self.geometry.width;
        parallel::fill_rows::<T>(out, width, width, &|first, out| {
            let rows = first..first + out.len() / width;
            vectorized!(self.visit::<T, { usize::MAX }>(
                rows,
                [table, second],
                #[inline(always)]
                |at, width| fill(at, &mut out[at.out - first * width..][..width])
            ))
        });
    }

    /// Visits these rows, counted through all planes, and prefetches from the two tables. Up to 16,
    /// `N` is at least the width.
    #[inline(always)]
    pub fn visit<T, const N: usize>(self, rows: Range<usize>, tables: [&[T]; 2], visit: impl FnMut(At, usize)) {
        // A width that is known to be 1 leaves no loop within a row.
        match self.geometry.width {
            1 => self.visit_rows::<T, N>(1, rows, tables, visit),
            width => self.visit_rows::<T, N>(width, rows, tables, visit),
        }
    }

    #[inline(always)]
    fn visit_rows<T, const N: usize>(self, width: usize, numbers: Range<usize>, tables: [&[T]; 2], mut visit: impl FnMut(At, usize)) {
        let Geometry { rows, slots, .. } = self.geometry;
        let (mut plane, mut row) = (numbers.start / rows, numbers.start % rows);
        for number in numbers {
            let start = |slot: u32| (plane * slots + slot as usize) * width;
            if let Some(&ahead) = self.slots.get(row + SPREAD_LOOKAHEAD).filter(|_| width > 1) {
                for table in tables {
                    match N {
                        ..=16 => prefetch(table, start(ahead), N),
                        _ if is_distant(table) => prefetch(table, start(ahead), width),
                        _ => {}
                    }
                }
            }
            visit(At { row, out: number * width, slot: start(self.slots[row]) }, width);
            row += 1;
            if row == rows {
                (plane, row) = (plane + 1, 0);
            }
        }
    }
}

/// Divides each element of a gradient by the number of its sharers, where it has any.
pub fn share(gradient: Values, sharers: &[u32], out: ValuesMut) {
    with_type!(wide_float T = gradient.dtype => {
        let gradient = gradient.cast::<T>();
        parallel::for_rows(out.cast::<T>(), 1, 1, &|first, out| {
            let pairs = gradient[first..].iter().zip(&sharers[first..]);
            vectorized!(for (out, (value, &sharers)) in out.iter_mut().zip(pairs) {
                *out = value.divided_by(sharers.max(1));
            })
        })
    })
}
