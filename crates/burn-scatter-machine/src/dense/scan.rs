//! Cumulative sums. The runs' sums are scanned first, and each run goes on from the sum of those before it.

use std::ops::Range;

use burn_scatter_cpu::{Values, ValuesMut};

use super::domain::Domain;
use super::fold::{Fold, Stage};
use super::runs::{Runs, partial_dtype};
use crate::buffer::is_float;
use crate::error::require;
use crate::program::Vertex;
use crate::rates::Class;
use crate::region::Interval;
use crate::{OperationKind, Program, Result, Tensor};

#[doc(hidden)]
impl Program<'_> {
    /// The sum along `dim` up to each element, with that element.
    pub fn scan(&mut self, x: &Tensor, dim: usize) -> Result<Tensor> {
        require!(dim < x.shape().len(), "{x:?} has no dim {dim}");
        self.describe(OperationKind::Reduction, "scan");
        if x.len() == 0 {
            Ok(x.clone())
        } else {
            self.scan_rows(x, x.shape()[dim], x.shape()[dim + 1..].iter().product())
        }
    }

    fn scan_rows(&mut self, x: &Tensor, len: usize, inner: usize) -> Result<Tensor> {
        let (runs, mut carries) = (Runs::new(self.machine.spec(), x, len, inner), None);
        if runs.count() > 1 {
            let sums = self.temporary(partial_dtype(x.dtype()), &runs.folded(x))?;
            let sums = self.fold_stage(Stage { fold: Fold::Sum, runs, divisor: 1 }, x, sums)?;
            carries = Some(self.scan_rows(&sums, runs.count(), inner)?);
        }
        let mut out = self.output(x.shape(), x.dtype(), Some(&runs.cut(x.mapping())))?;
        let vertex = |_, place| {
            let [terms, carried] = rows_read(runs, place).map(|rows| runs.region(place, rows));
            let inputs = [Some((x, terms)), carries.as_ref().filter(|_| carried.len() > 0).map(|sums| (sums, carried))];
            // Each sum needs the one before it, so no two share a vector.
            Vertex { place, inputs, workspace: 0, cycles: Class::Arithmetic.cycles(terms.len(), 8) }
        };
        self.step(vertex, [Some(&mut out)], move |piece, inputs, [out]| match is_float(out.dtype) {
            true => add_up::<f64>(runs, piece, inputs, out),
            false => add_up::<i128>(runs, piece, inputs, out),
        })?;
        out.join_pieces();
        Ok(out)
    }
}

/// Of the terms, from the start of the piece's first run; and of the scanned sums, the one before each of its runs.
fn rows_read(runs: Runs, piece: Interval) -> [Range<usize>; 2] {
    let (rows, _) = runs.rows(piece);
    let first = runs.run_of(rows.start);
    [runs.first_row(first)..rows.end, first.saturating_sub(1)..runs.run_of(rows.end - 1)]
}

fn add_up<N: Domain>(runs: Runs, piece: Interval, inputs: [Values; 2], out: ValuesMut) {
    let ([mut sums, carries], [rows, carried], (_, width)) =
        (inputs.map(N::load), rows_read(runs, piece), runs.rows(piece));
    for (at, row) in (0..).step_by(width).zip(rows).filter(|(_, row)| row % runs.len > 0) {
        let ((earlier, own), run) = (sums.split_at_mut(at), runs.run_of(row));
        let before = match row == runs.first_row(run) {
            true => &carries[(run - 1 - carried.start) * width..],
            false => &earlier[at - width..],
        };
        own[..width].iter_mut().zip(before).for_each(|(sum, &before)| *sum = before.plus(*sum));
    }
    N::store(sums.drain(sums.len() - piece.len..), out);
}
