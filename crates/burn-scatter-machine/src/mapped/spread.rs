//! Gathers whose rows are then combined element by element.

use burn_scatter_core::{Axis, Centring, Gate, Geometry};
use burn_scatter_cpu::{self as cpu, ValuesMut};

use crate::buffer::size_of_element;
use crate::program::Read::{self, Aligned};
use crate::region::Interval;
use crate::{Program, Result, Tensor};

/// A piece as the one row of its own table.
fn one_row(piece: Interval) -> Geometry {
    Geometry { planes: 1, rows: 1, slots: 1, width: piece.len }
}

impl Program<'_> {
    /// Fills row `r` of each plane from row `slots[r]` of `table`, as far as the gate lets it through.
    pub fn spread(
        &mut self,
        geometry: Geometry,
        table: &Tensor,
        slots: &Tensor,
        gate: Gate<&Tensor, &Tensor>,
    ) -> Result<Tensor> {
        let rows = self.gather(geometry, table, slots)?;
        match gate {
            Gate::Scaled(1.0) => Ok(rows),
            Gate::Scaled(factor) => self.map_like(&rows, rows.dtype(), [Aligned(&rows)], move |piece, [x], [out]| {
                cpu::spread(one_row(piece), x, &[0], Gate::Scaled(factor), out.into());
            }),
            Gate::Equal { src, extrema } => {
                let extrema = self.gather(geometry, extrema, slots)?;
                let inputs = [&rows, src, &extrema].map(Aligned);
                self.map_like(&rows, rows.dtype(), inputs, |piece, [x, src, extrema], [out]| {
                    cpu::spread(one_row(piece), x, &[0], Gate::Equal { src, extrema }, out.into());
                })
            }
            Gate::Winner(winners, axis) => {
                let winners = self.gather(geometry, winners, slots)?;
                self.keep_winners(rows, &winners, geometry.width, axis)
            }
        }
    }

    fn keep_winners(&mut self, rows: Tensor, winners: &Tensor, width: usize, axis: Axis) -> Result<Tensor> {
        self.map_in_place(rows, [Aligned(winners)], move |piece, [winners], [ValuesMut { dtype, bytes }]| {
            let elements = bytes.chunks_exact_mut(size_of_element(dtype)).zip(winners.cast::<u32>());
            for (at, (element, &winner)) in (piece.start..).zip(elements) {
                if at / width / axis.stride as usize % axis.len as usize != winner as usize {
                    element.fill(0);
                }
            }
        })
    }

    /// The rows of `src` measured from their slots' centres, times their slots' `factors`.
    pub fn centre(
        &mut self,
        geometry: Geometry,
        [src, slots]: [&Tensor; 2],
        Centring { curve, centres, shifts }: Centring<&Tensor>,
        factors: Option<&Tensor>,
    ) -> Result<Tensor> {
        let centres = self.gather(geometry, centres, slots)?;
        let shifts = shifts.map(|shifts| self.gather(geometry, shifts, slots)).transpose()?;
        let factors = factors.map(|factors| self.gather(geometry, factors, slots)).transpose()?;
        let inputs = [Some(src), Some(&centres), shifts.as_ref(), factors.as_ref()].map(Read::aligned_if_any);
        self.map_like(src, src.dtype(), inputs, move |piece, [src, centres, shifts, factors], [out]| {
            let [shifts, factors] = [shifts, factors].map(|table| (!table.bytes.is_empty()).then_some(table));
            cpu::centre(one_row(piece), src, &[0], Centring { curve, centres, shifts }, factors, out.into());
        })
    }
}
