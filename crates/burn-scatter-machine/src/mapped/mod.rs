//! The kernels that are made of maps, some with a gather or a scatter between them.

mod checks;
mod elementwise;
mod index;
mod labels;
mod product;
mod spread;
mod update;
