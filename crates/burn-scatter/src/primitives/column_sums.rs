use super::define::prelude::*;
use super::dense::as_vector;

primitive! {
    /// The sum of each column of a matrix: the gradient of a bias.
    pub struct ColumnSums {
        inputs { x: Float }
        output { Float }
    }
}

impl Primitive for ColumnSums {
    fn outputs(op: &ColumnSums<Shapes>) -> Meta {
        op.x.reshaped([op.x.shape[1]])
    }
}

impl Steps for ColumnSums {
    fn steps<B: Execute>(op: ColumnSums<B>) -> FloatTensor<B> {
        as_vector::<B>(B::float_sum_dim(op.x, 0))
    }
}
