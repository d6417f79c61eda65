//! Updates state where it lies: accumulators and optimizer steps.

use burn_scatter_core::{Blend, Descent, Geometry, Moments, Touched};
use burn_scatter_cpu::{self as cpu, Values, ValuesMut};

use crate::buffer::{slice, slice_mut};
use crate::planner::budget;
use crate::program::Read::{self, Listed, Whole};
use crate::program::{Kernel, rows_of};
use crate::region::{Interval, Region};
use crate::{Mapping, Program, Result, Tensor};

/// The planes of a state that a piece lies in, and the columns.
fn reach(piece: Interval, geometry: Geometry) -> [Interval; 2] {
    let width = geometry.width;
    let within_a_row = Interval { start: piece.start % width, len: piece.len };
    let columns = if within_a_row.end() <= width { within_a_row } else { (0..width).into() };
    [rows_of(piece, geometry.slots * width), columns]
}

impl Program<'_> {
    /// Blends `update` into `state`: all of it, or the touched rows. `constant` stands for an absent factor.
    pub fn accumulate(
        &mut self,
        blend: Blend,
        (factor, constant): (Option<&Tensor>, f64),
        state: Tensor,
        update: Option<&Tensor>,
        touched: Option<Touched<&Tensor>>,
    ) -> Result<Tensor> {
        let mut state = self.writable(state)?;
        let mapping = state.mapping().clone();
        self.update(&mapping, [Some(&mut state)], [update, factor], touched, move |(), [update, factor], [state]| {
            let factor = if factor.bytes.is_empty() { constant } else { cpu::first_as_f64(factor) };
            cpu::accumulate(blend, factor, state, (!update.bytes.is_empty()).then_some(update), None);
        })?;
        Ok(state)
    }

    /// Steps all of a parameter, or its touched rows. The moments move to the parameter's tiles.
    pub fn descend(
        &mut self,
        descent: Descent,
        parameter: Tensor,
        gradient: &Tensor,
        moments: Moments<Tensor>,
        touched: Option<Touched<&Tensor>>,
    ) -> Result<(Tensor, Moments<Tensor>)> {
        let mut parameter = self.writable(parameter)?;
        let mapping = parameter.mapping().clone();
        let mut beside = |moment: Tensor| match *moment.mapping() == mapping {
            true => self.writable(moment),
            false => self.remap(&moment, &mapping),
        };
        let mut second = beside(moments.second)?;
        let mut first = moments.first.map(&mut beside).transpose()?;
        let mut peak = moments.peak.map(beside).transpose()?;
        let state = [Some(&mut parameter), Some(&mut second), first.as_mut(), peak.as_mut()];
        self.update(&mapping, state, [Some(gradient), None], touched, move |(), [gradient, _], state| {
            let [parameter, second, first, peak] = state;
            let [first, peak] = [first, peak].map(|moment| (!moment.bytes.is_empty()).then_some(moment));
            cpu::descend(descent, parameter, gradient, Moments { second, first, peak }, None);
        })?;
        Ok((parameter, Moments { second, first, peak }))
    }

    /// Calls `apply` on runs of the state, with the update's elements for the run and with the factor.
    fn update<const M: usize>(
        &mut self,
        mapping: &Mapping,
        mut state: [Option<&mut Tensor>; M],
        [update, factor]: [Option<&Tensor>; 2],
        touched: Option<Touched<&Tensor>>,
        apply: impl Kernel<(), 2, M>,
    ) -> Result<()> {
        let factor = factor.map_or(Read::Nothing, Whole);
        let (Some(Touched { geometry, slots }), Some(update)) = (touched, update) else {
            let inputs = [Read::aligned_if_any(update), factor];
            return self.map(mapping, inputs, state, move |_, inputs, state| apply((), inputs, state));
        };
        let Geometry { planes, rows, width, .. } = geometry;
        self.check_len(slots, rows)?;
        self.check_len(update, planes * rows * width)?;

        // The rows go to every owner, which skips those of the others. So the state needs no second copy.
        let reaches: Vec<_> = mapping.pieces().iter().map(|piece| reach(piece.into(), geometry)).collect();
        let mut row_bytes = vec![size_of::<u32>(); self.machine.spec().tiles()];
        for (piece, [planes, columns]) in mapping.pieces().iter().zip(&reaches) {
            row_bytes[piece.tile] += planes.len * columns.len * update.element_bytes();
        }
        let room = budget(self.machine.spec(), self.machine.ledger.least_free());
        let chunk = (room / row_bytes.into_iter().max().unwrap_or(1)).max(1);
        for pass in 0..rows.div_ceil(chunk) {
            let sent = Interval::from(0..rows).part(pass, chunk);
            let region = |&[planes, columns]: &[Interval; 2]| {
                let start = (planes.start * rows + sent.start) * width + columns.start;
                Region::of(Interval { start, ..columns }).repeated(sent.len, width).repeated(planes.len, rows * width)
            };
            let (updates, listed): (Vec<_>, Vec<_>) = reaches.iter().map(|at| (region(at), Region::of(sent))).unzip();
            let inputs = [Listed(update, &updates), factor, Listed(slots, &listed)];
            let state = state.each_mut().map(|tensor| tensor.as_deref_mut());
            self.map(mapping, inputs, state, move |piece, inputs, state| {
                update_rows(piece, geometry, inputs, state, apply);
            })?;
        }
        Ok(())
    }
}

fn update_rows<const M: usize>(
    piece: Interval,
    geometry: Geometry,
    [update, factor, slots]: [Values; 3],
    mut state: [ValuesMut; M],
    apply: impl Kernel<(), 2, M>,
) {
    let ([planes, columns], slots) = (reach(piece, geometry), slots.cast::<u32>());
    for plane in 0..planes.len {
        let start_of = |slot: u32| ((planes.start + plane) * geometry.slots + slot as usize) * geometry.width;
        let first = slots.partition_point(|&slot| start_of(slot) + geometry.width <= piece.start);
        let is_here = |&(_, &slot): &(usize, &u32)| (slot as usize) < geometry.slots && start_of(slot) < piece.end();
        for (row, &slot) in slots.iter().enumerate().skip(first).take_while(is_here) {
            let (start, end) = (start_of(slot).max(piece.start), (start_of(slot) + geometry.width).min(piece.end()));
            let from = (plane * slots.len() + row) * columns.len + start - start_of(slot) - columns.start;
            let run = state.each_mut().map(|tensor| match tensor.bytes.is_empty() {
                true => slice_mut(tensor, 0, 0),
                false => slice_mut(tensor, start - piece.start, end - start),
            });
            apply((), [slice(update, from, end - start), factor], run);
        }
    }
}
