//! Gathers. Where the table's rows are split, every shard offers its row or zeros, and a merge picks.

use burn_scatter_core::{Dtype, Gate, Geometry};
use burn_scatter_cpu::{self as cpu, Values, ValuesMut};

use super::grid::{Block, Grid};
use super::merge::Rule;
use crate::buffer::{part, size_of_element};
use crate::planner::task::{Axis, Form, Kind, Task};
use crate::{Program, Result, Tensor};

/// Where a position of a sorted index stands.
#[derive(Clone, Copy)]
pub struct Member {
    pub slot: u32,
    /// How many members of the slot come before it.
    pub before: u32,
    pub after: u32,
}

fn grid(geometry: Geometry, dtype: Dtype) -> Grid<'static> {
    Grid {
        kind: Kind::Gather,
        extent: Task::extent_of(Kind::Gather, geometry),
        dtype,
        rule: Rule::Overlay,
        mapping: None,
    }
}

impl Program<'_> {
    /// Fills row `r` of each plane from row `slots[r]` of `table`, or with zeros if there is no such row.
    pub fn gather(&mut self, geometry: Geometry, table: &Tensor, slots: &Tensor) -> Result<Tensor> {
        let operands = [Some((table, Axis::Sources, Form::Rows)), Some((slots, Axis::Lookups, Form::Index))];
        let gathered = self.grid(grid(geometry, table.dtype()), operands, |block, [table, slots], [out, _]| {
            offer_rows(block, table, slots.cast(), out);
        });
        Ok(gathered?.values)
    }

    /// Fills the row of every sorted position with what `describe` says about it.
    pub(crate) fn describe_members(
        &mut self,
        geometry: Geometry,
        offsets: &Tensor,
        describe: fn(Member) -> u32,
    ) -> Result<Tensor> {
        let operands = [Some((offsets, Axis::Sources, Form::Offsets))];
        let described = self.grid(grid(geometry, Dtype::I32), operands, move |block: Block, [offsets], [out, _]| {
            let Block { lookups, columns, sources, .. } = block;
            for plane in out.cast::<u32>().chunks_exact_mut(lookups.len * columns.len) {
                for (slot, bounds) in (sources.start as u32..).zip(offsets.cast::<u32>().windows(2)) {
                    for at in lookups.clamp(bounds[0])..lookups.clamp(bounds[1]) {
                        let position = lookups.start as u32 + at;
                        let member = Member { slot, before: position - bounds[0], after: bounds[1] - 1 - position };
                        plane[at as usize * columns.len..][..columns.len].fill(describe(member));
                    }
                }
            }
        });
        Ok(described?.values)
    }
}

fn offer_rows(block: Block, table: Values, slots: &[u32], out: ValuesMut) {
    let Block { groups, sources, columns, .. } = block;
    if let Some(local) = slots.iter().map(|&slot| sources.find(slot)).collect::<Option<Vec<_>>>() {
        let geometry = Geometry { planes: groups.len, rows: local.len(), slots: sources.len, width: columns.len };
        return cpu::spread(geometry, table, &local, Gate::Scaled(1.0), out.into());
    }
    let row = columns.len * size_of_element(table.dtype);
    for (plane, out) in out.bytes.chunks_exact_mut(slots.len() * row).enumerate() {
        let table = part(table, plane, groups.len).bytes;
        for (at, &slot) in slots.iter().enumerate() {
            if let Some(local) = sources.find(slot) {
                out[at * row..][..row].copy_from_slice(&table[local as usize * row..][..row]);
            }
        }
    }
}
