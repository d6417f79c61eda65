//! The machine, through its public API.

mod dense;
mod exchange;
mod labels;
mod mappings;
mod maps;
mod memory;
mod planning;
mod products;
mod reductions;
mod reports;
mod searches;
mod shapes_alone;
mod sorting;
mod support;
