use burn::backend::DType;

use super::define::prelude::*;

primitive! {
    /// Positions in another integer type. Burn's own cast ends the connection to a remote server.
    pub struct CastPositions {
        settings { dtype: DType }
        inputs { positions: Index }
        output { Int }
    }
}

impl Primitive for CastPositions {
    fn outputs(op: &CastPositions<Shapes>) -> Meta {
        Meta { dtype: op.dtype, ..op.positions.clone() }
    }
}
