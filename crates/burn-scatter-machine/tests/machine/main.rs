//! The machine, through its public API.

mod exchange;
mod labels;
mod mappings;
mod maps;
mod memory;
mod planning;
mod reductions;
mod reports;
mod searches;
mod support;
