//! Runs a plan: every tile works on a block, partial results are merged, and the output is stored.

use burn_scatter_core::Dtype;
use burn_scatter_cpu::Values;

use super::merge::{Rule, merge, merged_slices};
use crate::buffer::{Buffer, size_of_element};
use crate::planner::cost::Terms;
use crate::planner::task::{AXES, Axes, Axis, Form, Kind, Split, Task, Usage, merged_share};
use crate::program::{Kernel, Vertex};
use crate::region::{Interval, Region};
use crate::{Mapping, Program, Result, Tensor};

/// The share of one tile. Its inputs and its result are `[groups, rows, columns]` of just these.
pub type Block = Axes<Interval>;

/// An input, with the axis that its rows run along.
pub type Operand<'a> = Option<(&'a Tensor, Axis, Form)>;

/// A planned operation, but for its inputs and its kernel.
pub struct Grid<'a> {
    pub kind: Kind,
    pub extent: Axes<usize>,
    /// Of the results.
    pub dtype: Dtype,
    pub rule: Rule,
    /// Of the results, if it is not the default.
    pub mapping: Option<&'a Mapping>,
}

/// Results, with their aux values if the rule has any.
pub struct WithAux {
    pub values: Tensor,
    pub aux_values: Option<Tensor>,
}

impl WithAux {
    fn as_outputs(&mut self) -> [Option<&mut Tensor>; 2] {
        [Some(&mut self.values), self.aux_values.as_mut()]
    }
}

impl Grid<'_> {
    /// Edges have heads, which lie within the rows. Otherwise groups are planes, which hold the rows.
    fn has_heads(&self) -> bool {
        matches!(self.kind, Kind::Propagate | Kind::Dot)
    }

    fn region(&self, axis: Axis, form: Form, block: &Block) -> Region {
        let rows = block.get(axis);
        let (width, columns) = match form {
            Form::Index => return Region::of(rows),
            Form::Offsets => return Region::of(rows.start..rows.end() + 1),
            Form::Scalars => (1, Interval { start: 0, len: 1 }),
            Form::Rows => (self.extent.columns, block.columns),
        };
        let (group, row) = match self.has_heads() {
            true => (width, self.extent.groups * width),
            false => (self.extent.get(axis) * width, width),
        };
        let start = block.groups.start * group + rows.start * row + columns.start;
        Region::of(Interval { start, ..columns }).repeated(rows.len, row).repeated(block.groups.len, group)
    }

    fn output_shape(&self) -> Vec<usize> {
        let (axis, form) = self.kind.output();
        let groups = Some(self.extent.groups).filter(|&groups| groups != 1);
        let rows = Some(self.extent.get(axis));
        let columns = Some(self.extent.columns).filter(|&columns| columns != 1 && form == Form::Rows);
        let dims = if self.has_heads() { [rows, groups, columns] } else { [groups, rows, columns] };
        dims.into_iter().flatten().collect()
    }

    /// The blocks of a pass. Those that add to the same part of the output follow each other.
    fn blocks(&self, split: &Split, pass: usize) -> Vec<Block> {
        let lens = split.block(&self.extent);
        let mut order = AXES;
        order.sort_by_key(|&axis| !self.kind.merges(axis));
        let block = |mut number: usize| {
            let mut parts = [0, pass * split.parts.lookups, 0, 0, 0];
            for axis in order {
                parts[axis as usize] += number % split.parts.get(axis);
                number /= split.parts.get(axis);
            }
            Axes::from_fn(|axis| Interval::from(0..self.extent.get(axis)).part(parts[axis as usize], lens.get(axis)))
        };
        (0..AXES.map(|axis| split.parts.get(axis)).iter().product()).map(block).collect()
    }
}

fn lens(block: &Block) -> Axes<usize> {
    Axes::from_fn(|axis| block.get(axis).len)
}

impl Program<'_> {
    /// Plans and runs `kernel`, which writes a block's values and aux values over zeros. Unless it only
    /// gathers, it is given half types as f32.
    pub(super) fn grid<const N: usize>(
        &mut self,
        grid: Grid,
        operands: [Operand; N],
        kernel: impl Kernel<Block, N, 2>,
    ) -> Result<WithAux> {
        let values = self.output(&grid.output_shape(), grid.dtype, grid.mapping)?;
        let aux_values = grid.rule.has_aux().then(|| self.output(values.shape(), Dtype::I32, Some(values.mapping())));
        let mut out = WithAux { values, aux_values: aux_values.transpose()? };
        if out.values.len() == 0 {
            return Ok(out);
        }
        let (task, split) = self.plan(&grid, &operands, &out)?;
        let (tiles, rates, widens) = (self.machine.spec().tiles(), Terms::rates(grid.kind), grid.kind != Kind::Gather);
        let mut carried = None;
        self.in_passes(split.passes, |program, pass| {
            let blocks = grid.blocks(&split, pass);
            let mapping = Mapping::dealt(tiles, blocks.iter().map(|block| task.output_elements(&lens(block))));
            let mut results = program.noted_temporary(&grid, &mapping)?;
            let vertex = |at: usize, _| {
                let (place, lens) = (blocks[at], lens(&blocks[at]));
                let inputs =
                    operands.map(|input| input.map(|(tensor, axis, form)| (tensor, grid.region(axis, form, &place))));
                let cycles = Terms::of_block(&task, &split, &lens).priced(rates);
                Vertex { place, inputs, workspace: task.workspace(&lens), cycles }
            };
            program.step(vertex, results.as_outputs(), move |block, inputs: [Values; N], outputs| {
                if !outputs[0].bytes.is_empty() {
                    let wide = inputs.map(|input| widens.then(|| Buffer::widened(input)).flatten());
                    kernel(
                        block,
                        std::array::from_fn(|at| wide[at].as_ref().map_or(inputs[at], Buffer::values)),
                        outputs,
                    );
                }
            })?;

            if task.needs_merging(&split) {
                results = program.merge_partials(&grid, &results, task.partials(&split), carried.take())?;
            }
            if task.carries_over() && pass + 1 < split.passes {
                carried = Some(results);
            } else {
                program.store(&grid, blocks.iter().step_by(task.partials(&split)), &results, &mut out)?;
            }
            Ok(())
        })?;
        Ok(out)
    }

    fn plan(&mut self, grid: &Grid, operands: &[Operand], out: &WithAux) -> Result<(Task, Split)> {
        for &(tensor, axis, form) in operands.iter().flatten() {
            self.check_len(tensor, form.elements(axis, &grid.extent))?;
        }
        let task = Task {
            kind: grid.kind,
            extent: grid.extent,
            inputs: operands
                .iter()
                .flatten()
                .map(|&(tensor, axis, form)| Usage::new(axis, form, tensor.dtype()))
                .collect(),
            partial_bytes: size_of_element(grid.dtype) + if grid.rule.has_aux() { 4 } else { 0 },
            // Not that of the real mapping, or the plan, and so the rounding, would depend on that.
            output_share: Mapping::linear_share(out.values.len(), grid.dtype, self.machine.spec()),
        };
        let (spec, free) = (self.machine.spec(), self.machine.ledger.least_free());
        let split = match self.machine.forced_split {
            Some(split) => split.trimmed(&task.extent),
            None => self.machine.lookups.fitting(spec, &task, free, Task::best_within).split,
        };
        self.describe(grid.kind.reported(), &format!("{}: {split}", format!("{:?}", grid.kind).to_lowercase()));
        Ok((task, split))
    }

    fn noted_temporary(&self, grid: &Grid, mapping: &Mapping) -> Result<WithAux> {
        let aux_values = grid.rule.has_aux().then(|| self.temporary(Dtype::I32, mapping));
        Ok(WithAux { aux_values: aux_values.transpose()?, values: self.temporary(grid.dtype, mapping)? })
    }

    /// The tiles that hold partial results for the same block each merge a slice of them.
    fn merge_partials(
        &mut self,
        grid: &Grid,
        partial: &WithAux,
        partials: usize,
        carried: Option<WithAux>,
    ) -> Result<WithAux> {
        let (mapping, regions) = merged_slices(partial.values.mapping(), partials, merged_share);
        let mut merged = carried.map_or_else(|| self.noted_temporary(grid, &mapping), Ok)?;
        let vertex = |at: usize, _| {
            let inputs = [Some(&partial.values), partial.aux_values.as_ref()].map(|input| input.zip(Some(regions[at])));
            let cycles = Terms::of_merge(regions[at].len()).priced(Terms::rates(grid.kind));
            Vertex { place: grid.rule, inputs, workspace: 0, cycles }
        };
        self.step(vertex, merged.as_outputs(), merge)?;
        Ok(merged)
    }

    /// Sends results, which lie block after block, to the owners of the output.
    fn store<'b>(
        &mut self,
        grid: &Grid,
        blocks: impl Iterator<Item = &'b Block>,
        results: &WithAux,
        out: &mut WithAux,
    ) -> Result<()> {
        let ((axis, form), mut start) = (grid.kind.output(), 0);
        let regions = blocks.map(|block| {
            let region = grid.region(axis, form, block);
            start += region.len();
            (Region::of(start - region.len()..start), region)
        });
        let regions: Vec<_> = regions.collect();
        if let (Some(from), Some(to)) = (&results.aux_values, &mut out.aux_values) {
            self.copy(from, to, regions.iter().copied())?;
        }
        self.copy(&results.values, &mut out.values, regions)
    }
}
