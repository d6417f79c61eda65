//! Room for a result whose size the caller chose.

use burn_scatter_graph::internal::Operation;

use crate::Error;

/// So many rows of this width, or an error where a plain allocation would abort.
pub fn zeros<T: Clone + Default>(operation: Operation, [rows, width]: [usize; 2]) -> Result<Vec<T>, Error> {
    let (mut values, count) = (Vec::new(), rows.saturating_mul(width));
    let too_large = || format!("a result of {rows} rows of {width} does not fit in memory");
    operation.ensure(values.try_reserve_exact(count).is_ok(), too_large)?;
    values.resize(count, T::default());
    Ok(values)
}
