//! Models of atoms: their energies, and the forces and stress that follow from those.

mod batch;
mod forces;
mod painn;
mod training;
mod vectors;

pub use batch::{Atoms, Structure};
pub use forces::{Potential, Response, predict_forces};
pub use painn::{Painn, PainnConfig};
pub use training::{ForceGradients, force_gradients};
