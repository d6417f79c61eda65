use crate::primitives::define::prelude::*;

primitive! {
    /// Cuts a list into tensors, each from its start and with its shape. None is empty.
    pub struct Split {
        settings { parts: Vec<(usize, Vec<usize>)> }
        inputs { list: Number }
        output { Vec<Number> }
    }
}

impl Primitive for Split {
    fn outputs(op: &Split<Shapes>) -> Vec<Meta> {
        op.parts.iter().map(|(_, shape)| Meta { shape: shape.clone().into(), dtype: op.list.dtype }).collect()
    }
}

impl Steps for Split {
    fn steps<B: Execute>(Split { parts, list }: Split<B>) -> Vec<Values<B>> {
        let cut = |(start, shape): (usize, Vec<usize>)| {
            let (range, shape) = ([Slice::from(start..start + shape.iter().product::<usize>())], Shape::from(shape));
            match list.clone() {
                Values::Float(list) => Values::Float(B::float_reshape(B::float_slice(list, &range), shape)),
                Values::Int(list) => Values::Int(B::int_reshape(B::int_slice(list, &range), shape)),
            }
        };
        parts.into_iter().map(cut).collect()
    }
}
