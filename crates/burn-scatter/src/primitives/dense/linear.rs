use burn_scatter_core::{Activation, Epilogue};

use super::Activate;
use super::activate::{kept_output, pass_back};
use crate::gates::is_gated;
use crate::primitives::define::prelude::*;

primitive! {
    /// `epilogue(base + first + second + bias)`, for matrices. It has a base or a first term.
    pub struct Linear {
        settings { epilogue: Epilogue }
        inputs { base: Option<Float>, first: Option<Term>, second: Option<Term>, bias: Option<Float>, key: Option<Index> }
        output { Float }
    }
}

tensors! {
    /// `x · weight`.
    pub struct Term {
        x: Float,
        weight: Float,
    }
}

impl<B: Execute> Term<B> {
    fn multiply(self) -> FloatTensor<B> {
        let shape = Shape::new([self.x.shape()[0], self.weight.shape()[1]]);
        if shape.num_elements() > 0 && self.x.shape()[1] > 0 {
            return B::float_matmul(self.x, self.weight);
        }
        // NdArray's product divides by zero here. Either the result is empty or both sums are 0, and they keep the graph.
        let zero = B::float_add(B::float_sum(self.x), B::float_sum(self.weight));
        B::float_expand(as_row::<B>(zero), shape)
    }
}

impl<B: Execute> Linear<B> {
    pub fn product(x: FloatTensor<B>, weight: FloatTensor<B>) -> Self {
        let first = Some(Term { x, weight });
        Self { epilogue: Epilogue::NONE, base: None, first, second: None, bias: None, key: None }
    }
}

impl Primitive for Linear {
    fn outputs(op: &Linear<Shapes>) -> Meta {
        let product = || op.first.as_ref().map(|term| term.x.resized(1, term.weight.shape[1]));
        op.base.clone().or_else(product).expect("there is a base or a term")
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: Linear<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let (mut node, epilogue, key) = (Node::<B, C>::new(), op.epilogue, op.key.clone());
        if !epilogue.activation.keeps_sign() {
            let x = Linear { epilogue: Epilogue::NONE, key: None, ..op }.run();
            return Activate::<Autodiff<B, C>> { epilogue, x, key }.run();
        }
        let [base, bias] = [&op.base, &op.bias].map(|input| input.as_ref().map(|input| node.parent(input, false)));
        let terms: Vec<_> = (op.first.iter().chain(&op.second))
            .map(|Term { x, weight }| {
                let is_gated = weight.is_tracked() && is_gated(x.id());
                (node.parent(x, weight.is_tracked()), node.parent(weight, x.is_tracked()), is_gated)
            })
            .collect();
        node.gates(epilogue.activation == Activation::Relu);
        let out = op.inner().run();
        let kept = kept_output::<B>(epilogue, &out);
        node.finish(out, move |upstream, pass| {
            let upstream = pass_back::<B>(epilogue, key, kept, upstream);
            if let Some(bias) = bias {
                pass.give(bias, || ColumnSums::<B> { x: upstream.clone() }.run());
            }
            // These come first, since they free the inputs, or let their gradients take their place.
            for &(x, weight, is_gated) in &terms {
                let x = || if is_gated { pass.saved(x) } else { pass.take(x) };
                pass.give(weight, || WeightGradient::<B> { x: x(), upstream: upstream.clone() }.run());
            }
            // The last to need the gradient gets it for itself, and may write over it.
            let mut needy: Vec<_> =
                terms.into_iter().map(|(x, weight, is_gated)| (x, Some((weight, is_gated)))).collect();
            needy.extend(base.map(|base| (base, None)));
            needy.retain(|&(input, _)| pass.needs(input));
            let gradients = std::iter::repeat_n(upstream, needy.len());
            for ((input, weight), upstream) in needy.into_iter().zip(gradients) {
                pass.give(input, || match weight {
                    Some((weight, is_gated)) => {
                        let term = Term::<B> { x: upstream, weight: B::float_transpose(pass.take(weight)) };
                        match is_gated {
                            true => GatedProduct { gate: pass.take(input), term }.run(),
                            false => Linear::<B>::product(term.x, term.weight).run(),
                        }
                    }
                    None => upstream,
                });
            }
        })
    }
}

impl Steps for Linear {
    fn steps<B: Execute>(op: Linear<B>) -> FloatTensor<B> {
        let Linear { epilogue, base, first, second, bias, key } = op;
        let products = first.into_iter().chain(second).map(Term::multiply);
        let sum = base.into_iter().chain(products).chain(bias.map(as_row::<B>)).reduce(B::float_add);
        <Activate>::steps::<B>(Activate { epilogue, x: sum.expect("there is a base or a term"), key })
    }
}

primitive! {
    /// `xᵀ · upstream`: the gradient of a weight in a [`Linear`].
    pub struct WeightGradient {
        inputs { x: Float, upstream: Float }
        output { Float }
    }
}

impl Primitive for WeightGradient {
    fn outputs(op: &WeightGradient<Shapes>) -> Meta {
        op.x.reshaped([op.x.shape[1], op.upstream.shape[1]])
    }
}

impl Steps for WeightGradient {
    fn steps<B: Execute>(op: WeightGradient<B>) -> FloatTensor<B> {
        Term::<B> { x: B::float_transpose(op.x), weight: op.upstream }.multiply()
    }
}

primitive! {
    /// A product that is needed only where `gate` is not zero: the gradient of a ReLU's output in a [`Linear`].
    pub struct GatedProduct {
        inputs { gate: Float, term: Term }
        output { Float }
    }
}

impl Primitive for GatedProduct {
    fn outputs(op: &GatedProduct<Shapes>) -> Meta {
        op.gate.clone()
    }
}

impl Steps for GatedProduct {
    fn steps<B: Execute>(GatedProduct { gate, term }: GatedProduct<B>) -> FloatTensor<B> {
        drop(gate);
        Linear::<B>::product(term.x, term.weight).run()
    }
}

primitive! {
    /// The product of each of `left`'s matrices with its own of `right`, in f32 or f64. Neither is empty.
    pub struct BatchedProduct {
        inputs { left: Float, right: Float }
        output { Float }
    }
}

impl Primitive for BatchedProduct {
    fn outputs(op: &BatchedProduct<Shapes>) -> Meta {
        op.left.resized(2, op.right.shape[2])
    }
}

impl Steps for BatchedProduct {
    fn steps<B: Execute>(op: BatchedProduct<B>) -> FloatTensor<B> {
        B::float_matmul(op.left, op.right)
    }
}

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
        let columns = op.x.shape()[1];
        reshape::<B, 1>(B::float_sum_dim(op.x, 0), [columns])
    }
}
