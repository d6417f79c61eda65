use burn::backend::{Shape, Slice};

use super::Share;
use super::define::prelude::*;

primitive! {
    /// Divides each receiver's rows, in f32 or f64, by its number of edges, where it has any.
    pub struct DivideByDegree {
        inputs { x: Float, offsets: Index }
        output { Float }
    }
}

impl Primitive for DivideByDegree {
    fn outputs(op: &DivideByDegree<Shapes>) -> Meta {
        op.x.clone()
    }
}

impl Steps for DivideByDegree {
    fn steps<B: Execute>(op: DivideByDegree<B>) -> FloatTensor<B> {
        let shape = op.x.shape();
        if shape.num_elements() == 0 {
            return op.x;
        }
        let [starts, ends] =
            [0, 1].map(|first| B::int_slice(op.offsets.clone(), &[Slice::from(first..first + shape[0])]));
        let mut column = vec![1; shape.len()];
        column[0] = shape[0];
        let counts = B::int_expand(B::int_reshape(B::int_sub(ends, starts), Shape::from(column)), shape);
        Share::<B> { gradient: op.x, counts }.run()
    }
}
