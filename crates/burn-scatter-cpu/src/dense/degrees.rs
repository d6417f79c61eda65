//! The gradient of a mean over neighbours.

use super::InOut;
use crate::simd::vectorized;

/// Divides each row by the length of its range in `offsets`, unless that is 0.
pub fn divide_by_degree(offsets: &[u32], rows: InOut) {
    let width = rows.values.len() / (offsets.len() - 1);
    rows.for_rows(width, &|first, rows| {
        vectorized!(for (row, bounds) in rows.chunks_exact_mut(width).zip(offsets[first..].windows(2)) {
            let degree = bounds[1].wrapping_sub(bounds[0]).max(1) as f32;
            row.iter_mut().for_each(|value| *value /= degree);
        })
    })
}
