use super::define::prelude::*;
use crate::arguments::IndexLayout;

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
    pub fn along_one_dim(index: B::IntTensorPrimitive, size: usize) -> Self {
        let rows = index.shape().to_vec();
        Self { layout: IndexLayout { index: rows.clone(), rows, dim: 0, size }, index }
    }
}

impl Primitive for IndexToSlots {
    fn outputs(op: &IndexToSlots<Shapes>) -> Meta {
        Meta::positions(op.layout.rows.iter().product())
    }
}
