//! The computation that softmax and variance share.

use serde::{Deserialize, Serialize};

/// The function that is applied after the centre is subtracted.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Curve {
    Identity,
    Square,
    Exp,
}

/// `curve((x − centre) − shift)`, from tables with a row for each slot.
///
/// An element that equals its centre is at 0 even if both are ∞, and at −∞ if both are −∞.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug)]
pub struct Centring<V> {
    pub curve: Curve,
    pub centres: V,
    pub shifts: Option<V>,
}
