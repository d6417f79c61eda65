//! Activations.

use serde::{Deserialize, Serialize};

/// What becomes of a value that is not positive. NaN stays NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Activation {
    /// 0.
    Relu,
    /// It is multiplied by this slope.
    Leaky(f64),
    /// `exp(x) − 1`.
    Elu,
}
