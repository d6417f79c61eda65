//! The matrix product: each tile multiplies a pair of blocks, and those that share an output sum their results.

use std::array;

use burn_scatter_cpu::number::Number;
use burn_scatter_cpu::{Values, ValuesMut, with_type};

use crate::buffer::{Buffer, is_float, working_dtype};
use crate::dense::domain::Domain;
use crate::error::require;
use crate::planned::merge::merged_slices;
use crate::planner::product::{Blocking, Dims, INNER, ProductTask, priced};
use crate::planner::task::merged_share;
use crate::program::Vertex;
use crate::rates::LAUNCH;
use crate::region::{Interval, Region};
use crate::{Mapping, OperationKind, Program, Result, Tensor};

/// One side of a product.
#[derive(Clone, Copy)]
pub struct Factor<'a> {
    /// A matrix for each group.
    pub tensor: &'a Tensor,
    /// Whether each is stored with its dims swapped.
    pub is_transposed: bool,
}

/// The part of a block that lies in a tensor of groups of matrices, whose rows and columns run along these dims.
fn region(extent: Dims<usize>, block: &Dims<Interval>, [down, across]: [usize; 2]) -> Region {
    let (row, matrix) = (extent[across], extent[down] * extent[across]);
    let start = block[0].start * matrix + block[down].start * row + block[across].start;
    Region::of(Interval { start, ..block[across] }).repeated(block[down].len, row).repeated(block[0].len, matrix)
}

/// The digits of `number`, with the inner dim as the lowest.
fn digits(mut number: usize, bases: Dims<usize>) -> Dims<usize> {
    let mut digits = [0; 4];
    for dim in [INNER, 3, 1, 0] {
        (digits[dim], number) = (number % bases[dim], number / bases[dim]);
    }
    digits
}

fn output_len(block: &Dims<Interval>) -> usize {
    block[0].len * block[1].len * block[3].len
}

/// The blocks of a pass that have an output. Those that add to the same part of it follow each other.
fn blocks(extent: Dims<usize>, blocking: &Blocking, pass: usize) -> Vec<Dims<Interval>> {
    let (lens, pass) = (blocking.block(extent), digits(pass, blocking.passes));
    let block = |number| {
        let part = digits(number, blocking.parts);
        array::from_fn(|dim| {
            Interval::from(0..extent[dim]).part(pass[dim] * blocking.parts[dim] + part[dim], lens[dim])
        })
    };
    (0..blocking.parts.iter().product()).map(block).filter(|block| output_len(block) > 0).collect()
}

#[doc(hidden)]
impl Program<'_> {
    /// `[groups, rows, inner] · [groups, inner, columns]`, of floats. Half types are summed in f32, and rounded once.
    pub fn matmul(&mut self, extent: Dims<usize>, factors: [Factor; 2], shape: &[usize]) -> Result<Tensor> {
        let ([groups, rows, inner, columns], [left, right]) = (extent, factors.map(|factor| factor.tensor));
        let dtype = left.dtype();
        require!(is_float(dtype) && dtype == right.dtype(), "cannot multiply {left:?} by {right:?}");
        self.check_len(left, groups * rows * inner)?;
        self.check_len(right, groups * inner * columns)?;
        let mut out = self.output(shape, dtype, None)?;
        self.check_len(&out, groups * rows * columns)?;
        if extent.contains(&0) {
            return Ok(out);
        }
        let task = ProductTask::new(self.machine.spec(), extent, dtype);
        let (blocking, tiles) = (self.plan_product(&task), self.machine.spec().tiles());
        let transposed = factors.map(|factor| factor.is_transposed);
        for first in (0..blocking.passes.iter().product()).step_by(blocking.passes[INNER]) {
            let outputs = blocks(extent, &blocking, first);
            let mapping = Mapping::dealt(tiles, outputs.iter().map(output_len));
            let mut results = self.temporary(working_dtype(dtype), &mapping)?;
            for pass in first..first + blocking.passes[INNER] {
                let blocks = blocks(extent, &blocking, pass);
                let vertex = |at: usize, _| {
                    let block = blocks[at];
                    let input = |Factor { tensor, is_transposed }, [a, b]: [usize; 2]| {
                        let dims = if is_transposed { [b, a] } else { [a, b] };
                        (block[INNER].len > 0).then(|| (tensor, region(extent, &block, dims)))
                    };
                    let (place, inputs) =
                        (block.map(|dim| dim.len), [input(factors[0], [1, 2]), input(factors[1], [2, 3])]);
                    Vertex { place, inputs, workspace: 0, cycles: LAUNCH + priced(task.block_work(place)) }
                };
                self.step(vertex, [Some(&mut results)], move |lens, inputs, [sums]| {
                    multiply_add(lens, transposed, inputs, sums)
                })?;
            }
            if task.finishes(&blocking) {
                results = self.sum_partials(&task, &results, blocking.parts[INNER], &out)?;
            }
            let mut end = 0;
            let regions = outputs.iter().step_by(blocking.parts[INNER]).map(|block| {
                end += output_len(block);
                (Region::of(end - output_len(block)..end), region(extent, block, [1, 3]))
            });
            self.copy(&results, &mut out, regions)?;
        }
        Ok(out)
    }

    fn plan_product(&mut self, task: &ProductTask) -> Blocking {
        let (spec, free) = (self.machine.spec(), self.machine.ledger.least_free());
        let blocking = match self.machine.forced_split {
            Some(split) => {
                let parts = [split.parts.groups, split.parts.targets, split.parts.lookups, split.parts.columns];
                Blocking { parts, passes: [split.parts.sources, 1, split.passes, split.parts.sources] }
            }
            None => self.machine.products.fitting(spec, task, free, ProductTask::best_within),
        };
        self.describe(OperationKind::Product, &format!("product: {blocking}"));
        blocking
    }

    /// The sums of each `holders` partial results in a row, in the type of `like`.
    fn sum_partials(&mut self, task: &ProductTask, partials: &Tensor, holders: usize, like: &Tensor) -> Result<Tensor> {
        let (mapping, regions) = merged_slices(partials.mapping(), holders, merged_share);
        let mut sums = self.temporary(like.dtype(), &mapping)?;
        let vertex = |at: usize, piece: Interval| {
            let cycles = LAUNCH + priced(task.summing_work(regions[at].len()));
            Vertex { place: piece.len, inputs: [Some((partials, regions[at]))], workspace: 0, cycles }
        };
        self.step(vertex, [Some(&mut sums)], |len, [partials], [out]| {
            let mut sums = vec![0.0; len];
            for partial in f64::load(partials).chunks_exact(len) {
                sums.iter_mut().zip(partial).for_each(|(sum, term)| *sum += term);
            }
            f64::store(sums, out);
        })?;
        Ok(sums)
    }
}

fn multiply_add(lens: Dims<usize>, transposed: [bool; 2], inputs: [Values; 2], sums: ValuesMut) {
    if lens[INNER] > 0 {
        let wide = inputs.map(Buffer::widened);
        let [left, right] = array::from_fn(|at| wide[at].as_ref().map_or(inputs[at], Buffer::values));
        with_type!(wide_float T = sums.dtype => multiply_add_as::<T>(lens, transposed, left.cast(), right.cast(), sums.cast()));
    }
}

fn multiply_add_as<T: Number>(lens: Dims<usize>, transposed: [bool; 2], left: &[T], right: &[T], sums: &mut [T]) {
    let [_, rows, inner, columns] = lens;
    let [down, across] = if transposed[0] { [1, rows] } else { [inner, 1] };
    let factors = left.chunks_exact(rows * inner).zip(right.chunks_exact(inner * columns));
    for ((left, right), sums) in factors.zip(sums.chunks_exact_mut(rows * columns)) {
        let turned: Option<Vec<T>> =
            transposed[1].then(|| (0..right.len()).map(|at| right[at % columns * inner + at / columns]).collect());
        for (row, sums) in sums.chunks_exact_mut(columns).enumerate() {
            for (at, terms) in turned.as_deref().unwrap_or(right).chunks_exact(columns).enumerate() {
                let factor = left[row * down + at * across];
                sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum = sum.plus(factor.times(term)));
            }
        }
    }
}
