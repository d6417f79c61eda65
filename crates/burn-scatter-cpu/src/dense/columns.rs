//! Work by column: tables with a value for each, and sums down the rows.

use crate::parallel;
use crate::simd::vectorized;

/// The rows that one task sums in f32, before their sums join the others in f64.
pub const SUMMED_ROWS: usize = 256;

/// The length of enough whole rows to make a vector loop over them worth starting.
pub fn period(width: usize) -> usize {
    256usize.div_ceil(width).next_power_of_two() * width
}

/// A value for each column, repeated to the length of a [`period`].
pub fn tiled(table: &[f32]) -> Vec<f32> {
    table.repeat(period(table.len()) / table.len())
}

/// Adds up the columns of sums that are [`tiled`].
#[inline(always)]
pub fn untile(tiled: &[f32], sums: &mut [f32]) {
    sums.fill(0.0);
    for row in tiled.chunks_exact(sums.len()) {
        add(row, sums);
    }
}

#[inline(always)]
pub fn add(terms: &[f32], sums: &mut [f32]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}

/// Runs `run(number, part, sums)` on each part, and returns the `len` sums of every one, which start at 0.
pub fn sums_by_part<P: Send>(
    parts: impl ExactSizeIterator<Item = P>,
    len: usize,
    work: usize,
    run: &(dyn Fn(usize, P, &mut [f32]) + Sync),
) -> Vec<f32> {
    let mut sums = vec![0.0; parts.len() * len];
    let tasks = parts.zip(sums.chunks_exact_mut(len)).enumerate();
    parallel::for_each(tasks, work, &|(number, (part, sums))| run(number, part, sums));
    sums
}

/// Fills `out` with the sum, in f64, of the parts of `sums` that have its length.
pub fn total(sums: &[f32], out: &mut [f32]) {
    let len = out.len();
    parallel::for_rows(out, 1, sums.len().div_ceil(len).min(SUMMED_ROWS / 8), &|first, out| {
        let mut totals = vec![0.0; out.len()];
        vectorized!(for part in sums.chunks_exact(len) {
            totals.iter_mut().zip(&part[first..]).for_each(|(total, &sum)| *total += f64::from(sum));
        });
        out.iter_mut().zip(totals).for_each(|(out, total)| *out = total as f32);
    })
}

/// Writes the sum of each column of a run of rows.
#[inline(always)]
pub fn sum_run(rows: &[f32], sums: &mut [f32]) {
    let mut tiled = vec![0.0; period(sums.len())];
    for rows in rows.chunks(tiled.len()) {
        add(rows, &mut tiled);
    }
    untile(&tiled, sums);
}

/// Fills `out` with the sum of each column of `x`.
pub fn column_sums(x: &[f32], out: &mut [f32]) {
    let runs = x.chunks(SUMMED_ROWS * out.len());
    total(&sums_by_part(runs, out.len(), x.len() / 2, &|_, rows, sums| vectorized!(sum_run(rows, sums))), out)
}
