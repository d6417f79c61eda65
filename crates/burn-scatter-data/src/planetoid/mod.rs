//! The Planetoid citation graphs.

mod assemble;
mod files;
mod graph;
mod labels;
mod sets;
mod test_index;
#[cfg(test)]
mod tests;

pub use sets::Planetoid;
