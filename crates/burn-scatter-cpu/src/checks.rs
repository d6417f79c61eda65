//! Looks through point clouds and their batch vectors.

use crate::index::first_where;
use crate::number::{Element, Holds};
use crate::values::{Values, with_type};

/// The position of the first NaN or infinity.
pub fn first_non_finite(values: Values) -> Option<usize> {
    with_type!(float T = values.dtype => {
        first_where(values.cast::<T>(), |&value| !<<T as Element>::Number as Holds<T>>::load(value).is_finite())
    })
}

/// Writes where each run of equal values starts. Returns the number of runs, and the first
/// position whose value is below the one before.
pub fn find_runs(batch: Values, starts: &mut [u32]) -> (usize, Option<usize>) {
    with_type!(integer I = batch.dtype => {
        let batch = batch.cast::<I>();
        let (mut runs, mut descent) = (0, None);
        for at in (0..batch.len()).filter(|&at| at == 0 || batch[at] != batch[at - 1]) {
            if at > 0 && batch[at] < batch[at - 1] {
                descent.get_or_insert(at);
            }
            starts[runs] = at as u32;
            runs += 1;
        }
        (runs, descent)
    })
}
