//! Terms along edges, and attention, in f32 or f64. No tensor may be empty.

mod attention;
mod terms;

pub use attention::{WIDEST_ATTENDED, attend};
pub use terms::{WIDEST_SUMMED, leak, list_terms, reduce_terms, sum_heads};
