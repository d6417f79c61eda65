//! Looks through point clouds and their batch vectors.

use crate::bits::{INFINITY_BITS, finite_magnitude};
use crate::prelude::*;
use crate::scan::exclusive_scan;

/// The position of the first NaN or infinity, or −1.
pub fn first_non_finite(values: &CubeTensor) -> CubeTensor {
    let (first, threads) = (upload(values, &[u32::MAX]), len(values));
    if threads > 0 {
        non_finite_kernel::launch(
            &values.client,
            cube_count(values, threads),
            cube_dim(),
            buffer(values),
            buffer(&first),
            threads,
            element(values),
        );
    }
    first
}

#[cube(launch)]
fn non_finite_kernel<T: Numeric>(
    values: &[T],
    first: &mut [Atomic<u32>],
    threads: usize,
    #[define(T)] _type: ElemType,
) {
    if ABSOLUTE_POS < threads {
        let value = Vector::<T, Const<1>>::new(values[ABSOLUTE_POS]);
        if finite_magnitude(value).extract(0usize) >= INFINITY_BITS {
            first[0].fetch_min(ABSOLUTE_POS as u32);
        }
    }
}

/// Returns a summary, and where each run of equal values starts. The summary holds the number of
/// runs, and the first position whose value is below the one before, or −1.
pub fn find_runs(batch: &CubeTensor) -> (CubeTensor, CubeTensor) {
    let (client, rows) = (&batch.client, len(batch));
    let (summary, starts) = (upload(batch, &[0, u32::MAX]), positions(batch, rows));
    if rows > 0 {
        let ranks = positions(batch, rows + 1);
        flag_starts::launch(
            client,
            cube_count(batch, rows + 1),
            cube_dim(),
            buffer(batch),
            buffer(&ranks),
            buffer(&summary),
            rows,
            element(batch),
        );
        exclusive_scan(&ranks);
        list_starts::launch(
            client,
            cube_count(batch, rows),
            cube_dim(),
            buffer(&ranks),
            buffer(&starts),
            buffer(&summary),
            rows,
        );
    }
    (summary, starts)
}

#[cube(launch)]
fn flag_starts<I: Numeric>(
    batch: &[I],
    flags: &mut [u32],
    summary: &mut [Atomic<u32>],
    rows: usize,
    #[define(I)] _type: ElemType,
) {
    if ABSOLUTE_POS <= rows {
        let mut starts_run = ABSOLUTE_POS == 0;
        if ABSOLUTE_POS > 0 && ABSOLUTE_POS < rows {
            starts_run = batch[ABSOLUTE_POS] != batch[ABSOLUTE_POS - 1];
            if batch[ABSOLUTE_POS] < batch[ABSOLUTE_POS - 1] {
                summary[1].fetch_min(ABSOLUTE_POS as u32);
            }
        }
        flags[ABSOLUTE_POS] = select(starts_run, 1u32, 0u32);
    }
}

#[cube(launch)]
fn list_starts(ranks: &[u32], starts: &mut [u32], summary: &mut [u32], rows: usize) {
    if ABSOLUTE_POS < rows && ranks[ABSOLUTE_POS + 1] > ranks[ABSOLUTE_POS] {
        starts[ranks[ABSOLUTE_POS] as usize] = ABSOLUTE_POS as u32;
    }
    if ABSOLUTE_POS == 0 {
        summary[0] = ranks[rows];
    }
}
