//! The extension traits for `Autodiff`, with their backward passes.

mod accumulate;
mod dense;
mod descent;
mod dropout;
mod edges;
mod labels;
mod neighbors;
mod node;
mod reduce;
mod scatter;
mod statistics;
mod substitutes;
