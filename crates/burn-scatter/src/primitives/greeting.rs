use burn::backend::{IntDType, Shape};

use super::define::prelude::*;
use super::{Basic, Composite};

primitive! {
    /// Asks a server which encoding it speaks. The answer is its [`ANSWER`].
    ///
    /// The input only says which device is asked.
    pub struct Greeting {
        inputs { zero: Index }
        output { Index }
    }
}

/// The version of the encoding.
pub const VERSION: i32 = 2;

/// A server of one version knows every primitive of a client that has no more than it.
pub const PRIMITIVES: i32 = (Basic::COUNT + Composite::COUNT) as i32;

pub const ANSWER: i32 = VERSION << 16 | PRIMITIVES;

impl Primitive for Greeting {
    fn outputs(_: &Greeting<Shapes>) -> Meta {
        Meta::positions(1)
    }
}

impl Steps for Greeting {
    fn steps<B: Execute>(op: Greeting<B>) -> B::IntTensorPrimitive {
        B::int_full(Shape::new([1]), ANSWER.into(), &op.zero.device(), IntDType::I32)
    }
}
