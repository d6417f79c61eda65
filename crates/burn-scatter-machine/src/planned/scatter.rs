//! Scatters. Updates go to every shard of the table's rows, which skips those of the others.

use burn_scatter_core::{Aux, Base, Dtype, Geometry, Reduction, Spec};
use burn_scatter_cpu::{self as cpu, Sorted, Values, ValuesMut, with_type};

use super::grid::{Block, Grid, WithAux};
use super::merge::Rule;
use crate::buffer::working_dtype;
use crate::error::require;
use crate::planner::task::{Axis, Form, Kind, Task};
use crate::program::Read;
use crate::{Mapping, Program, Result, Tensor};

/// What a tile asks of the kernel for a partial result of `rule`: no base, no division and no scale.
pub(super) fn partial_spec(reduction: Reduction, rule: Rule, geometry: Geometry) -> Spec {
    let aux = match rule {
        _ if !rule.has_aux() => Aux::None,
        _ if rule.aux_rows() => Aux::Arg(burn_scatter_core::Axis { len: geometry.rows as u32, stride: 1 }),
        _ => Aux::Count,
    };
    let reduction = if reduction == Reduction::Mean { Reduction::Sum } else { reduction };
    Spec { geometry, reduction, base: Base::None, aux, scale: 1.0 }
}

impl Program<'_> {
    /// Reduces row `r` of `src` into slot `slots[r]`, or skips it if there is no such slot. Returns the
    /// output, which takes the place and the mapping of the base, and the aux values if `spec` asks for any.
    pub fn scatter(
        &mut self,
        spec: Spec,
        src: &Tensor,
        slots: &Tensor,
        base: Option<Tensor>,
    ) -> Result<(Tensor, Option<Tensor>)> {
        require!(base.is_some() == (spec.base != Base::None), "a scatter needs a base exactly if its spec has one");
        let mapping = base.as_ref().map(Tensor::mapping);
        if spec.reduction != Reduction::Mean || !matches!(src.dtype(), Dtype::I32 | Dtype::I64) {
            let merged = self.partial_scatter(spec, src, slots, mapping)?;
            return self.finish(spec, src.dtype(), merged, None, base);
        }
        // The mean of integers is exact even where their sum would wrap. Sums of their halves cannot.
        let lower = self.halves(src, |value| value & 0xffff_ffff)?;
        let lower = self.partial_scatter(spec, &lower, slots, mapping)?;
        let upper = self.halves(src, |value| value >> 32)?;
        let upper = self.partial_scatter(spec, &upper, slots, mapping)?.values;
        self.finish(spec, src.dtype(), lower, Some(&upper), base)
    }

    fn halves(&mut self, src: &Tensor, half: fn(i64) -> i64) -> Result<Tensor> {
        self.map_like(src, Dtype::I64, [Read::Aligned(src)], move |_, [src], [out]| {
            with_type!([I32 i32, I64 i64] I = src.dtype => {
                let values = src.cast::<I>().iter().map(|&value| i128::from(value) as i64);
                out.cast::<i64>().iter_mut().zip(values).for_each(|(out, value)| *out = half(value));
            })
        })
    }

    fn partial_scatter(
        &mut self,
        spec: Spec,
        src: &Tensor,
        slots: &Tensor,
        mapping: Option<&Mapping>,
    ) -> Result<WithAux> {
        let kind = if spec.reduction == Reduction::Assign { Kind::Assign } else { Kind::Scatter };
        let (extent, dtype) = (Task::extent_of(kind, spec.geometry), working_dtype(src.dtype()));
        let operands = [Some((src, Axis::Lookups, Form::Rows)), Some((slots, Axis::Lookups, Form::Index))];
        let grid = Grid { kind, extent, dtype, rule: Rule::of(&spec), mapping };
        self.grid(grid, operands, move |block, [src, slots], outputs| {
            reduce_block(spec, block, src, slots.cast(), outputs)
        })
    }
}

fn reduce_block(whole: Spec, block: Block, src: Values, slots: &[u32], [out, aux_values]: [ValuesMut; 2]) {
    let Block { groups, lookups, targets, columns, .. } = block;
    let own = (0u32..).zip(slots).filter_map(|(row, &slot)| Some((row, targets.find(slot)?)));
    let (rows, local): (Vec<_>, Vec<_>) = own.unzip();
    if rows.is_empty() {
        return;
    }
    let (mut order, offsets) = cpu::sort(&local, targets.len);
    order.iter_mut().for_each(|row| *row = rows[*row as usize]);

    let geometry = Geometry { planes: groups.len, rows: lookups.len, slots: targets.len, width: columns.len };
    let (rule, sorted) = (Rule::of(&whole), Sorted { order: &order, offsets: &offsets });
    let spec = partial_spec(whole.reduction, rule, geometry);
    cpu::reduce(spec, src, &[], Some(sorted), out.bytes.into(), (&mut *aux_values.bytes).into());
    if rule.aux_rows() {
        for aux in aux_values.cast::<u32>() {
            *aux = if *aux as usize == lookups.len { 0 } else { lookups.start as u32 + *aux + 1 };
        }
    }
}
