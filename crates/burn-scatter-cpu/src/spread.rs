//! Copies slots out to rows: `index_select`, and the gradients of the reductions.

use crate::number::{Element, Holds, Number};
use crate::simd::{is_distant, prefetch, vectorized};
use crate::values::{Values, ValuesMut, with_type};
use crate::{Axis, Geometry, parallel};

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
pub fn spread(geometry: Geometry, table: Values, slots: &[u32], gate: Gate<Values, &[u32]>, out: ValuesMut) {
    with_type!(value T = table.dtype => spread_as::<T>(geometry, table.cast(), slots, gate, out.cast()))
}

fn spread_as<T: Element>(geometry: Geometry, table: &[T], slots: &[u32], gate: Gate<Values, &[u32]>, out: &mut [T]) {
    let load = <T::Number as Holds<T>>::load;
    let zero = T::zeroed();
    let walk = Walk { geometry, slots };
    match gate {
        Gate::Scaled(1.0) => walk.run(
            out,
            table,
            &[],
            #[inline(always)]
            |at, out| {
                out.copy_from_slice(&table[at.slot..][..out.len()]);
            },
        ),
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
    fn run<T: Element>(self, out: &mut [T], table: &[T], second: &[T], fill: impl Fn(At, &mut [T]) + Copy + Sync) {
        let width = self.geometry.width;
        parallel::for_rows(out, width, width, &|first, out| self.visit(first, out, [table, second], fill));
    }

    /// The same on one thread, for the rows from `first` on.
    pub fn visit<T>(self, first: usize, out: &mut [T], tables: [&[T]; 2], fill: impl Fn(At, &mut [T]) + Copy) {
        // A width that is known to be 1 leaves no loop within a row.
        vectorized!(match self.geometry.width {
            1 => self.visit_rows(1, first, out, tables, fill),
            width => self.visit_rows(width, first, out, tables, fill),
        })
    }

    #[inline(always)]
    fn visit_rows<T>(self, width: usize, first: usize, out: &mut [T], tables: [&[T]; 2], fill: impl Fn(At, &mut [T])) {
        let Geometry { rows, slots, .. } = self.geometry;
        let (mut plane, mut row) = (first / rows, first % rows);
        for (number, out) in (first..).zip(out.chunks_exact_mut(width)) {
            let start = |slot: u32| (plane * slots + slot as usize) * width;
            if let Some(&ahead) = self.slots.get(row + SPREAD_LOOKAHEAD).filter(|_| width > 1) {
                for table in tables {
                    if is_distant(table) {
                        prefetch(table, start(ahead), width);
                    }
                }
            }
            fill(At { row, out: number * width, slot: start(self.slots[row]) }, out);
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
