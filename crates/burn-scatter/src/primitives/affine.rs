use super::AffineGradient;
use super::define::prelude::*;
use super::dense::as_row;

primitive! {
    /// `x · weight + bias`, for matrices.
    pub struct Affine {
        inputs { x: Float, weight: Float, bias: Option<Float> }
        output { Float }
    }
}

impl Primitive for Affine {
    fn outputs(op: &Affine<Shapes>) -> Meta {
        op.x.resized(1, op.weight.shape[1])
    }

    fn record<B: Execute, C: CheckpointStrategy>(op: Affine<Autodiff<B, C>>) -> FloatTensor<Autodiff<B, C>> {
        let mut node = Node::<B, C>::new();
        let (x, weight) = (node.parent(&op.x, true), node.parent(&op.weight, true));
        let bias = op.bias.as_ref().map(|bias| node.parent(bias, false));
        node.finish(op.inner().run(), move |upstream, pass| {
            pass.give(x, || {
                Affine::<B> { x: upstream.clone(), weight: B::float_transpose(pass.saved(weight)), bias: None }.run()
            });
            let bias = bias.filter(|&bias| pass.needs(bias));
            if pass.needs(weight) || bias.is_some() {
                let gradients = AffineGradient::<B> { with_bias: bias.is_some(), x: pass.saved(x), upstream }.run();
                pass.give(weight, || gradients.weight);
                if let Some((bias, gradient)) = bias.zip(gradients.bias) {
                    pass.give(bias, || gradient);
                }
            }
        })
    }
}

impl Steps for Affine {
    fn steps<B: Execute>(op: Affine<B>) -> FloatTensor<B> {
        let product = B::float_matmul(op.x, op.weight);
        op.bias.into_iter().fold(product, |product, bias| B::float_add(product, as_row::<B>(bias)))
    }
}
