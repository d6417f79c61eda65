//! Reductions along a dim. Each stage folds runs of at least 32 rows near the tiles that store them, until one row is
//! left.

use std::cmp::Ordering;

use burn_scatter_core::Dtype;
use burn_scatter_cpu::{Values, ValuesMut};

use super::domain::Domain;
use super::elementwise::{Function, Operand};
use super::runs::{Runs, partial_dtype};
use crate::buffer::is_float;
use crate::error::require;
use crate::program::Vertex;
use crate::rates::Class;
use crate::region::Interval;
use crate::{OperationKind, Program, Result, Tensor};

/// How the elements along a dim become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    /// 0 if there are none.
    Sum,
    /// That of integers is rounded toward 0.
    Mean,
    /// 1 if there are none.
    Product,
    /// The element that compares to the others in this way, or NaN if there is one.
    Extremum(Ordering),
}

/// Folds each run into a row.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    pub fold: Fold,
    pub runs: Runs,
    pub divisor: usize,
}

impl Stage {
    fn apply<N: Domain>(self, piece: Interval, input: Values, out: ValuesMut) {
        let ((rows, width), input) = (self.runs.rows(piece), N::load(input));
        let (mut sources, mut results) = (input.chunks_exact(width), Vec::with_capacity(piece.len));
        for row in rows {
            let start = results.len();
            results.extend_from_slice(sources.next().expect("a run has rows"));
            for source in sources.by_ref().take(self.runs.first_row(row + 1) - self.runs.first_row(row) - 1) {
                let pairs = results[start..].iter_mut().zip(source);
                match self.fold {
                    Fold::Sum | Fold::Mean => pairs.for_each(|(sum, &x)| *sum = sum.plus(x)),
                    Fold::Product => pairs.for_each(|(product, &x)| *product = product.times(x)),
                    Fold::Extremum(wanted) => pairs.for_each(|(best, &x)| *best = best.extremum(x, wanted)),
                }
            }
        }
        N::store(results.into_iter().map(|result| result / N::from_f64(self.divisor as f64)), out);
    }
}

#[doc(hidden)]
impl Program<'_> {
    /// Folds the dims `dims` of `x`, which are kept with a length of 1. Sums round in the same way for any mapping.
    pub fn fold(&mut self, fold: Fold, x: &Tensor, dims: std::ops::Range<usize>, dtype: Dtype) -> Result<Tensor> {
        require!(dims.end <= x.shape().len(), "{x:?} has no dims {dims:?}");
        let mut shape = x.shape().to_vec();
        let [all, inner] = [dims.clone(), dims.end..shape.len()].map(|dims| shape[dims].iter().product());
        shape[dims].fill(1);
        if x.len() == 0 {
            let is_defined = matches!(fold, Fold::Sum | Fold::Product) || (fold == Fold::Mean && is_float(dtype));
            require!(is_defined || shape.contains(&0), "{x:?} has no elements to reduce");
            let number = Operand::Number(
                if fold == Fold::Mean { f64::NAN } else { (fold == Fold::Product).into() },
                (fold == Fold::Product).into(),
            );
            return self.elementwise(Function::COPY, &[number], &shape, dtype);
        }
        let (mut rest, mut len) = (x.clone(), all);
        for stages in 1.. {
            let runs = Runs::new(self.machine.spec(), &rest, len, inner);
            len = runs.count();
            let (is_last, mapping) = (len == 1, runs.folded(&rest));
            let out = match is_last {
                true => self.output(&shape, dtype, Some(&mapping))?,
                false => self.temporary(partial_dtype(x.dtype()), &mapping)?,
            };
            let divisor = if is_last && fold == Fold::Mean { all } else { 1 };
            rest = self.fold_stage(Stage { fold, runs, divisor }, &rest, out)?;
            if is_last {
                self.describe(OperationKind::Reduction, &format!("fold: stages {stages}"));
                break;
            }
        }
        Ok(rest)
    }

    pub(super) fn fold_stage(&mut self, stage: Stage, x: &Tensor, mut out: Tensor) -> Result<Tensor> {
        let runs = stage.runs;
        let vertex = |_, place| {
            let (own, _) = runs.rows(place);
            let region = runs.region(place, runs.first_row(own.start)..runs.first_row(own.end));
            let cycles = Class::Arithmetic.cycles(region.len(), x.element_bytes());
            Vertex { place, inputs: [Some((x, region))], workspace: 0, cycles }
        };
        self.step(vertex, [Some(&mut out)], move |piece, [x], [out]| match is_float(x.dtype) {
            true => stage.apply::<f64>(piece, x, out),
            false => stage.apply::<i128>(piece, x, out),
        })?;
        out.join_pieces();
        Ok(out)
    }

    /// The position along `dim` of the first element of `x` that is its extremum, as [`fold`](Self::fold) gave it.
    pub fn locate(&mut self, x: &Tensor, extrema: &Tensor, dim: usize, dtype: Dtype) -> Result<Tensor> {
        let (len, trailing) = (x.shape()[dim], x.shape().len() - dim - 1);
        let positions =
            self.constant(&Vec::from_iter(0..len as u32), None)?.reshape(&[vec![len], vec![1; trailing]].concat())?;
        let function = Function {
            class: Class::Arithmetic,
            float: |x, best, at| if x == best || x.is_nan() { at } else { f64::MAX },
            integer: |x, best, at| if x == best { at } else { i32::MAX.into() },
        };
        let candidates = self.elementwise(
            function,
            &[x.clone(), extrema.clone(), positions].map(Operand::Tensor),
            x.shape(),
            Dtype::I32,
        )?;
        self.fold(Fold::Extremum(Ordering::Less), &candidates, dim..dim + 1, dtype)
    }
}
