//! Linear maps of rows, and their gradients.

use super::columns::{add, tiled, total};
use super::matmul::{Matrix, multiply, sums_in_order};
use super::sparse::{self, Panels};
use super::{Epilogue, InOut};
use crate::parallel;
use crate::pool::Block;
use crate::simd::vectorized;

/// The multiplications that take as long as an element of other work.
const PRODUCTS_PER_WORK: usize = 16;

/// `x · weight`.
#[derive(Clone, Copy, Debug)]
pub struct Term<'a> {
    /// `[rows, inputs]`.
    pub x: &'a [f32],
    /// `[inputs, outputs]`.
    pub weight: &'a [f32],
}

impl Term<'_> {
    /// The weight, if it is finite and `x` has zeros enough to skip.
    fn panels(self, outputs: usize) -> Option<Panels> {
        let sizes = [self.weight.len() / outputs, outputs];
        Panels::new(sparse::skipping_shape(self.x, sizes)?, Matrix::row_major(self.weight, outputs), sizes)
    }
}

/// What the output of a [`Linear`] holds at first.
#[derive(Clone, Copy, Debug)]
pub enum Holds<'a> {
    /// Nothing of use.
    Nothing,
    /// What the terms are added to.
    Base,
    /// The `x` of a term that comes before the others, and has this square weight.
    Input(&'a [f32]),
}

/// `epilogue(Σ terms + bias)`.
#[derive(Clone, Copy, Debug)]
pub struct Linear<'a> {
    /// The width of the output.
    pub outputs: usize,
    /// They are added in this order.
    pub terms: &'a [Term<'a>],
    /// `[outputs]`.
    pub bias: Option<&'a [f32]>,
    /// What follows.
    pub epilogue: Epilogue,
}

impl Linear<'_> {
    /// Fills `out`.
    pub fn run(self, holds: Holds, out: InOut) {
        let Self { outputs, terms, bias, epilogue } = self;
        let own = if let Holds::Input(weight) = holds { Some(weight) } else { None };
        let own_x = out.from.unwrap_or(out.values);
        let all = own.map(|weight| Term { x: own_x, weight }).into_iter().chain(terms.iter().copied());
        let panels: Vec<_> = all.map(|term| term.panels(outputs)).collect();
        let inputs =
            own.into_iter().chain(terms.iter().map(|term| term.weight)).map(<[_]>::len).sum::<usize>() / outputs;
        let (bias, work) = (bias.map(tiled), out.values.len() / outputs * row_work(inputs, outputs));
        out.for_runs(outputs, rows_in_run(inputs, outputs), work, &|first, run| {
            let input = if own.is_some() { run.to_vec() } else { Vec::new() };
            let own = own.map(|weight| Term { x: &input, weight });
            let others = terms.iter().map(|term| Term { x: &term.x[first * (term.weight.len() / outputs)..], ..*term });
            for (number, (Term { x, weight }, panels)) in own.into_iter().chain(others).zip(&panels).enumerate() {
                let (inputs, adds) = (weight.len() / outputs, number > 0 || matches!(holds, Holds::Base));
                let factors = [Matrix::row_major(x, inputs), Matrix::row_major(weight, outputs)];
                match panels.as_ref().filter(|_| sums_in_order([run.len() / outputs, inputs, outputs])) {
                    Some(panels) => sparse::multiply(x, panels, run, adds),
                    None => multiply(factors, inputs, run, outputs, adds),
                }
            }
            vectorized!({
                if let Some(bias) = &bias {
                    for rows in run.chunks_mut(bias.len()) {
                        add(bias, rows);
                    }
                }
                epilogue.apply(first * outputs, run)
            })
        })
    }
}

/// A product that is computed only where a gate of its shape is not zero.
pub struct Gated<'a> {
    x: &'a [f32],
    /// The transpose of the weight.
    weight: Panels,
}

impl<'a> Gated<'a> {
    /// None if the whole product is as fast, or the weight is not finite.
    pub fn new(gate: &[f32], Term { x, weight }: Term<'a>, outputs: usize) -> Option<Self> {
        let sizes = [outputs, weight.len() / outputs];
        let weight = Matrix::row_major(weight, outputs).transposed();
        Some(Self { x, weight: Panels::new(sparse::gating_shape(gate, x, sizes)?, weight, sizes)? })
    }

    /// Replaces the gate, and leaves its zeros.
    pub fn run(&self, gate: InOut) {
        let Panels { rows: outputs, columns: inputs, .. } = self.weight;
        let work = gate.values.len() / outputs * row_work(inputs, outputs);
        gate.for_runs(outputs, rows_in_run(inputs, outputs), work, &|first, run| {
            sparse::multiply_gated(&self.x[first * inputs..], &self.weight, run)
        })
    }
}

/// Enough rows to repay packing the weight, and few enough to stay in the second-level cache.
fn rows_in_run(inputs: usize, outputs: usize) -> usize {
    /// A multiple of the rows of every microkernel.
    const STEP: usize = 48;
    ((1 << 16) / inputs.max(outputs)).clamp(4 * STEP, 16 * STEP) / STEP * STEP
}

fn row_work(inputs: usize, outputs: usize) -> usize {
    inputs.max(outputs) + inputs * outputs / PRODUCTS_PER_WORK
}

/// Fills `out`, which is `[inputs, outputs]`, with `xᵀ · upstream`.
pub fn weight_gradient([inputs, outputs]: [usize; 2], x: &[f32], upstream: &[f32], out: &mut [f32]) {
    /// Runs of rows are summed apart. These bound their number, and the elements of their sums together.
    const MOST_RUNS: usize = 64;
    const LEAST_ROWS: usize = 512;
    const MOST_SUMS: usize = 1 << 22;
    /// The rows of a run's sums that one task makes, so that a large weight has tasks enough.
    const BAND: usize = 256;

    let (rows, shape) = (x.len() / inputs, sparse::skipping_shape(x, [inputs, outputs]));
    let run_rows = rows.div_ceil((rows / LEAST_ROWS).min(MOST_RUNS).min(MOST_SUMS / out.len()).max(1));
    let mut sums = Block::stale(rows.div_ceil(run_rows) * size_of_val(out));
    let sums = bytemuck::cast_slice_mut(&mut sums);
    let runs = sums.chunks_exact_mut(out.len()).zip((0..rows).step_by(run_rows));
    let tasks =
        runs.flat_map(|(sums, first)| sums.chunks_mut(BAND * outputs).enumerate().map(move |band| (first, band)));
    parallel::for_each(tasks, rows * row_work(inputs, outputs), &|(first, (band, sums))| {
        let (x, depth) = (&x[first * inputs + band * BAND..], run_rows.min(rows - first));
        let upstream = &upstream[first * outputs..][..depth * outputs];
        let factors = [Matrix::row_major(x, inputs).transposed(), Matrix::row_major(upstream, outputs)];
        match shape {
            Some(shape) => sparse::multiply_transposed(shape, (x, inputs), upstream, sums, outputs),
            None => multiply(factors, depth, sums, outputs, false),
        }
    });
    total(sums, out)
}
