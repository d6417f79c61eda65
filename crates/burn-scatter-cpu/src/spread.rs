//! Copies slots out to rows: `index_select`, and the gradients of the reductions.

use std::ops::Range;

use burn_scatter_core::{Gate, Geometry};

use crate::blocks::{block, block_starts, with_block};
use crate::number::{Element, Holds, Number};
use crate::simd::{is_distant, prefetch, vectorized};
use crate::values::{Values, ValuesMut, with_type};
use crate::{OutBuffer, parallel};

/// How many rows ahead to prefetch.
const SPREAD_LOOKAHEAD: usize = 16;

/// Fills row `r` of `out` from row `slots[r]` of `table`.
pub fn spread(geometry: Geometry, table: Values, slots: &[u32], gate: Gate<Values, &[u32]>, out: OutBuffer) {
    with_type!(value T = table.dtype => {
        let run = with_block!(N = geometry.width => spread_as::<T, N>, 16 8 4);
        run(Walk { geometry, slots }, table.cast(), gate, out)
    })
}

fn spread_as<T: Element, const N: usize>(walk: Walk, table: &[T], gate: Gate<Values, &[u32]>, out: OutBuffer) {
    let load = <T::Number as Holds<T>>::load;
    match gate {
        Gate::Scaled(1.0) => walk.run::<T, N>(
            out,
            [table, &[]],
            #[inline(always)]
            |_, values| values,
        ),
        Gate::Scaled(factor) => {
            let factor = T::Number::from_f64(factor);
            walk.run::<T, N>(
                out,
                [table, &[]],
                #[inline(always)]
                move |_, mut values| {
                    for value in &mut values {
                        *value = load(*value).times(factor).store();
                    }
                    values
                },
            )
        }
        Gate::Equal { src, extrema } => {
            let (src, extrema) = (src.cast::<T>(), extrema.cast::<T>());
            walk.run::<T, N>(
                out,
                [table, extrema],
                #[inline(always)]
                move |at, mut values| {
                    let (src, extrema) = (block::<T, N>(src, at.out), block::<T, N>(extrema, at.slot));
                    for lane in 0..N {
                        values[lane] = if load(src[lane]) == load(extrema[lane]) { values[lane] } else { T::zeroed() };
                    }
                    values
                },
            )
        }
        Gate::Winner(winners, axis) => walk.run::<T, N>(
            out,
            [table, &[]],
            #[inline(always)]
            move |at, mut values| {
                let (position, winners) = (axis.position(at.row as u32), block::<u32, N>(winners, at.slot));
                for lane in 0..N {
                    values[lane] = if winners[lane] == position { values[lane] } else { T::zeroed() };
                }
                values
            },
        ),
    }
}

#[derive(Clone, Copy)]
pub(crate) struct At {
    /// The row within its plane.
    pub row: usize,
    /// Where it starts in the output.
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
    /// Fills `out` with what `gate` makes of each block of the first table, and prefetches from both.
    fn run<T: Element, const N: usize>(
        self,
        out: OutBuffer,
        tables: [&[T]; 2],
        gate: impl Fn(At, [T; N]) -> [T; N] + Copy + Sync,
    ) {
        let width = self.geometry.width;
        parallel::for_rows(out.take::<T>(), width, width, &|first, out| {
            vectorized!({
                // Copies, which cannot alias the output and so stay in registers.
                let (walk, tables, gate, first, out) = (self, tables, gate, first, &mut *out);
                walk.visit::<T, { usize::MAX }>(
                    first..first + out.len() / width,
                    tables,
                    #[inline(always)]
                    move |at, width| {
                        for column in block_starts::<N>(width) {
                            let at = At { row: at.row, out: at.out + column, slot: at.slot + column };
                            let values = gate(at, *block(tables[0], at.slot));
                            out[at.out - first * width..][..N].copy_from_slice(&values);
                        }
                    },
                )
            })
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
    fn visit_rows<T, const N: usize>(
        self,
        width: usize,
        numbers: Range<usize>,
        tables: [&[T]; 2],
        mut visit: impl FnMut(At, usize),
    ) {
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

/// Divides each element of a gradient by the number of elements that share it, where it has any.
pub fn share(gradient: Values, counts: &[u32], out: ValuesMut) {
    with_type!(wide_float T = gradient.dtype => {
        let gradient = gradient.cast::<T>();
        parallel::for_rows(out.cast::<T>(), 1, 1, &|first, out| {
            let pairs = gradient[first..].iter().zip(&counts[first..]);
            vectorized!(for (out, (value, &counts)) in out.iter_mut().zip(pairs) {
                *out = value.divided_by(counts.max(1));
            })
        })
    })
}
