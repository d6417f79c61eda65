//! What is told of training: a summary, what to make of it, curves and a page.

mod mistakes;
mod page;
mod plot;
mod summary;
mod verdict;

#[cfg(feature = "tile")]
pub use page::title;
pub use page::{Page, sizes};
pub use plot::curves;
pub use summary::{Summary, line};
