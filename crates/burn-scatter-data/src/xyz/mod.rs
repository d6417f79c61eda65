//! Molecules and crystals in the extended XYZ format, as ASE and libAtoms define it.

mod cell;
mod columns;
mod comment;
mod elements;
mod frame;
mod keys;
mod least_squares;
mod numbers;
mod read;
mod reference;

pub use elements::element_symbol;
pub use frame::Frame;
pub use keys::XyzKeys;
pub use read::read_xyz;
pub use reference::ReferenceEnergies;
