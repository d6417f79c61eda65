//! Softmax, variance and their relatives, which measure each row from a centre of its slot.

mod centre;
mod slot_statistic;
mod slots;
mod softmax;

pub use centre::*;
pub use slot_statistic::*;
pub use slots::*;
pub use softmax::*;
