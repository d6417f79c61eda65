//! The dot products of edges in their own order.

use super::products::Products;
use crate::loader::store_all;
use crate::number::{Element, Number};
use crate::parallel;
use crate::slabs::Rows;
use crate::values::{Values, ValuesMut, with_type};

/// Keeps only the columns in which an edge's message was its receiver's extremum.
#[derive(Clone, Copy, Debug)]
pub struct EdgeGate<'a> {
    /// Shaped like the output.
    pub weights: Values<'a>,
    /// Shaped like `y`.
    pub extrema: Values<'a>,
}

/// `out[e, h] = ⟨x[senders[e], h], y[receivers[e], h]⟩`, for `x` and `y` of `[_, heads, width]`.
pub fn edge_dot(
    [heads, width]: [usize; 2],
    rows: [Values; 2],
    ends: [&[u32]; 2],
    gate: Option<EdgeGate>,
    out: ValuesMut,
) {
    with_type!(float T = out.dtype => {
        let rows = rows.map(|rows| Rows { values: rows.cast::<T>(), stride: heads * width });
        parallel::for_rows(out.cast::<T>(), heads, (heads * width).div_ceil(2), &|first, out| {
            let gate = gate.map(|gate| [&gate.weights.cast()[first * heads..], gate.extrema.cast()]);
            let mut sums = vec![<T as Element>::Number::ZERO; out.len()];
            Products { heads, width, rows, ends: ends.map(|ends| &ends[first..]), is_sorted: false, gate }.add(&mut sums);
            store_all(&sums, out)
        })
    })
}
