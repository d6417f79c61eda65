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

#[cfg(test)]
#[test]
fn the_steps_cut_where_they_are_told() {
    use burn::tensor::{Device, Tensor};

    let list = Values::Float(Tensor::<1>::from_data([0.0, 1.0, 2.0, 3.0, 4.0, 5.0], &Device::flex()).into_dispatch());
    let parts = Split::<burn::backend::Dispatch> { parts: vec![(0, vec![1, 1]), (2, vec![2, 2])], list }.run();
    let read = |part: Values<_>| Tensor::<2>::from_dispatch(part.float()).try_into_vec_as::<f32>().unwrap();
    assert_eq!(Vec::from_iter(parts.into_iter().map(read)), [vec![0.0], vec![2.0, 3.0, 4.0, 5.0]]);
}
