//! Checks indices, and converts them to and from the i32 that kernels take.

use crate::arguments::IndexLayout;
use crate::primitives::define::prelude::*;

primitive! {
    /// The position of the first value outside `0..size`, or outside `-size..size` if it `wraps`, or else −1.
    pub struct FirstBadIndex {
        settings { size: usize, wraps: bool }
        inputs { index: Int }
        output { Index }
    }
}

impl Primitive for FirstBadIndex {
    fn outputs(_: &FirstBadIndex<Shapes>) -> Meta {
        Meta::positions(1)
    }
}

primitive! {
    /// The flat slot of every row that an index addresses. Negative values count from the end.
    pub struct IndexToSlots {
        settings { layout: IndexLayout }
        inputs { index: Int }
        output { Index }
    }
}

impl<B: Execute> IndexToSlots<B> {
    /// For an index of rank 1, into `size` slots.
    pub fn along_one_dim(index: IntTensor<B>, size: usize) -> Self {
        let rows = index.shape().to_vec();
        Self { layout: IndexLayout { index: rows.clone(), rows, dim: 0, size }, index }
    }
}

impl Primitive for IndexToSlots {
    fn outputs(op: &IndexToSlots<Shapes>) -> Meta {
        Meta::positions(op.layout.rows.iter().product())
    }
}

/// Burn's own cast between integer types ends the connection to a remote server.
pub fn to_i32<B: Execute>(positions: IntTensor<B>) -> IntTensor<B> {
    if positions.dtype() == DType::I32 {
        return positions;
    }
    let shape = positions.shape();
    let flat = B::int_reshape(positions, Shape::new([shape.num_elements()]));
    B::int_reshape(IndexToSlots::<B>::along_one_dim(flat, 0).run(), shape)
}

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
